// Runs one entry point of `shader.metal` on the CPU, once for each invocation. The test defines CALL.
// Usage: PROGRAM COUNT FILE...   The last file is written back, as the shader leaves it.

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "metal_stdlib"
// As on a GPU, the optimizer gets the whole shader as one function.
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#include "shader.metal"
#pragma clang attribute pop

// Stands for a binding of any type.
struct Buffer {
    void *bytes;
    size_t size;
    template <class T> operator T &() const { return *static_cast<T *>(bytes); }
};

static Buffer zeros(size_t size) { return {memset(aligned_alloc(64, size / 64 * 64 + 64), 0, size), size}; }

static Buffer load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) exit(1);
    Buffer buffer = zeros(ftell(file));
    rewind(file);
    if (fread(buffer.bytes, 1, buffer.size, file) != buffer.size || fclose(file) != 0) exit(1);
    return buffer;
}

// Linking with -ffast-math also flushes denormal numbers to zero, as GPUs do.
int main(int count, char **arguments) {
    Buffer files[8], lengths = zeros(64), workgroup = zeros(1 << 16);
    for (int at = 2; at < count; at++) files[at - 2] = load(arguments[at]);
    // Every array seems long enough.
    memset(lengths.bytes, 0x7f, lengths.size);
    for (unsigned invocation = 0; invocation < strtoul(arguments[1], nullptr, 10); invocation++) CALL;

    FILE *file = fopen(arguments[count - 1], "wb");
    const Buffer &last = files[count - 3];
    return !file || fwrite(last.bytes, 1, last.size, file) != last.size || fclose(file) != 0;
}
