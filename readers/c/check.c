/* Usage: check BLOB [HITS [world]]
 *
 * Prints the status of opening a blob. Then traces the rays of a file in the form of the
 * conformance set's, and exits 1 unless every hit is as the file says. With `world`, each ray
 * is a bxw_world_ray, and each record is padded to 88 bytes. */

#include "boxwood.h"

#include <stdio.h>
#include <stdlib.h>

#define ANY_TRIANGLE 0xfffffffeu

typedef struct { bxw_ray ray; bxw_hit hit; } record;
typedef struct { bxw_world_ray ray; bxw_hit hit; } world_record;

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *bytes = length >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length + 1) : NULL;
    *size = (size_t)length;
    if (!bytes || fread(bytes, 1, *size, file) != *size || fclose(file) != 0) {
        perror(path);
        exit(2);
    }
    return bytes;
}

static int agrees(const bxw_hit *hit, const bxw_hit *expected) {
    if (expected->triangle == BXW_NONE) return memcmp(hit, expected, sizeof *hit) == 0;
    if (!(fabsf(hit->t - expected->t) <= 1e-4f * expected->t)) return 0;
    return expected->triangle == ANY_TRIANGLE
        || (hit->triangle == expected->triangle && hit->instance == expected->instance
            && fabsf(hit->u - expected->u) < 1e-3f && fabsf(hit->v - expected->v) < 1e-3f);
}

int main(int count, char **arguments) {
    size_t size = 0, hits_size = 0, wrong = 0;
    if (count < 2) return 2;
    void *bytes = read_file(arguments[1], &size);
    void *records = count > 2 ? read_file(arguments[2], &hits_size) : NULL;
    const record *local = (const record *)records;
    const world_record *world = count > 3 ? (const world_record *)records : NULL;
    bxw_blob blob;
    bxw_status status = bxw_open(&blob, bytes, size);
    puts(bxw_status_name(status));
    for (size_t index = 0; index < hits_size / (world ? sizeof *world : sizeof *local); index++) {
        bxw_hit hit = {0, 0, 0, 0, 0};
        bxw_status traced = world ? bxw_closest_hit_world(&blob, &world[index].ray, BXW_ALL, &hit) : bxw_closest_hit(&blob, &local[index].ray, BXW_ALL, &hit);
        if (traced == BXW_OK && agrees(&hit, world ? &world[index].hit : &local[index].hit)) continue;
        printf("ray %zu hit triangle %u of instance %u at %g\n", index, hit.triangle, hit.instance, hit.t);
        wrong++;
    }
    free(records);
    free(bytes);
    return wrong > 0;
}
