// Every call of the library, with right and wrong arguments. It is C11, and runs under the sanitizers.
#include <boxwood_c.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                  \
    do {                                                                                  \
        if (!(condition)) {                                                               \
            fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, boxwood_last_error()); \
            exit(1);                                                                      \
        }                                                                                 \
    } while (0)
#define OK(call) CHECK((call) == BOXWOOD_OK)
#define NEAR(a, b) CHECK(fabs((a) - (b)) < 1e-4)
#define FAILS(call, status, word) CHECK((call) == (status) && strstr(boxwood_last_error(), word))

enum { MANY = 5000, THREADS = 4 };

// The scene is two cubes of side 2, far from the origin: object 0 at EAST, NORTH, 0, and object 1 five below it.
static const double EAST = 500000.125, NORTH = 5400000.3;
static const uint16_t FACES[12][4] = {{0, 1, 3}, {0, 3, 2}, {4, 6, 7}, {4, 7, 5}, {0, 4, 5}, {0, 5, 1},
                                      {2, 3, 7}, {2, 7, 6}, {0, 2, 6}, {0, 6, 4}, {1, 5, 7}, {1, 7, 3}};

typedef struct {
    char tag;
    float position[3];
    float uv[2];
} vertex;

static boxwood_mesh cube(vertex corners[8], float half) {
    for (int i = 0; i < 8; i++)
        for (int k = 0; k < 3; k++) corners[i].position[k] = i >> (2 - k) & 1 ? half : -half;
    return (boxwood_mesh){{corners[0].position, 8, sizeof(vertex), BOXWOOD_FLOAT},
                          {FACES, 12, sizeof FACES[0], BOXWOOD_UINT16}};
}

static boxwood_scene *two_cubes(void) {
    vertex corners[8];
    boxwood_mesh mesh = cube(corners, 1);
    double upper[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, EAST, NORTH, 0, 1};
    double lower[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, EAST, NORTH, -5, 1};
    boxwood_object objects[] = {{0, upper}, {0, lower}};
    boxwood_scene *scene;
    OK(boxwood_build(&mesh, 1, objects, 2, BOXWOOD_BEST, &scene));
    return scene;
}

static boxwood_ray down_at(double x) {
    return (boxwood_ray){{EAST + x, NORTH + 0.25, 9}, {0, 0, -1}, 0, INFINITY};
}

static boxwood_hit drop(const boxwood_scene *scene, uint32_t flags, uint32_t mask) {
    boxwood_ray ray = down_at(0.5);
    boxwood_hit hit;
    OK(boxwood_trace(scene, &ray, 1, flags, mask, &hit));
    return hit;
}

static void *trace_many(void *scene) {
    boxwood_ray *rays = malloc(MANY * sizeof *rays);
    boxwood_hit *hits = malloc(MANY * sizeof *hits);
    CHECK(rays && hits);
    for (int i = 0; i < MANY; i++) rays[i] = down_at(2.0 * (i + 0.5) / MANY);
    rays[0].origin[0] = NAN;
    OK(boxwood_trace(scene, rays, MANY, 0, BOXWOOD_ALL, hits));
    for (int i = 0; i < MANY; i++) {
        bool meets = i > 0 && i < MANY / 2;
        CHECK(meets ? hits[i].t == 8 : isinf(hits[i].t) && hits[i].triangle == BOXWOOD_NONE);
    }
    bool inside;
    OK(boxwood_contains(scene, (double[]){EAST, NORTH, 0}, 1, BOXWOOD_ALL, &inside));
    CHECK(inside);
    FAILS(boxwood_trace(scene, NULL, 1, 0, 0, hits), BOXWOOD_BAD_ARGUMENT, "rays");
    free(rays);
    free(hits);
    return NULL;
}

static void queries(boxwood_scene *scene) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, trace_many, scene));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));

    CHECK(drop(scene, BOXWOOD_CULL_BACK, BOXWOOD_ALL).t == 8);
    CHECK(drop(scene, BOXWOOD_CULL_FRONT, BOXWOOD_ALL).t == 10);
    CHECK(isfinite(drop(scene, BOXWOOD_ANY_HIT, BOXWOOD_ALL).t) && isinf(drop(scene, 0, 0).t));

    boxwood_ray from_afar[2] = {down_at(0.5), {{EAST + 0.5 + 3e8, NORTH, 1 + 4e8}, {-3, 0, -4}, 0, INFINITY}};
    boxwood_hit landed[2];
    OK(boxwood_trace(scene, from_afar, 2, 0, BOXWOOD_ALL, landed));
    CHECK(landed[0].t == 8 && landed[1].t == 1e8f && landed[1].instance == 0);

    boxwood_hit hit = drop(scene, 0, BOXWOOD_ALL);
    boxwood_surface surface;
    OK(boxwood_hit_surface(scene, &hit, &surface));
    NEAR(surface.position[0], EAST + 0.5);
    NEAR(surface.position[1], NORTH + 0.25);
    CHECK(surface.normal[2] == 1 && surface.front_origin[2] > 1 && surface.back_origin[2] < 1);

    double points[2][3] = {{EAST, NORTH + 0.75, 0}, {EAST + 4, NORTH, -5}};
    boxwood_hit closest[2];
    OK(boxwood_closest(scene, points[0], 2, INFINITY, BOXWOOD_SIGNED, BOXWOOD_ALL, closest));
    NEAR(closest[0].t, -0.25);
    NEAR(closest[1].t, 3);
    OK(boxwood_closest(scene, points[0], 2, 1, 0, BOXWOOD_ALL, closest));
    CHECK(closest[0].t > 0 && closest[0].instance == 0 && closest[1].instance == BOXWOOD_NONE);
    FAILS(boxwood_hit_surface(scene, &closest[1], &surface), BOXWOOD_BAD_ARGUMENT, "miss");

    boxwood_shape capsule = {{EAST, NORTH, 4}, {EAST, NORTH, 6}, 0.5, {0, 0, -10}};
    boxwood_contact contact;
    OK(boxwood_cast(scene, &capsule, 1, BOXWOOD_ALL, &contact));
    NEAR(contact.t, 0.25);
    NEAR(contact.position[1], NORTH);
    CHECK(contact.instance == 0);
}

static void edits(boxwood_scene *scene) {
    OK(boxwood_set_mask(scene, 0, 1));
    CHECK(drop(scene, 0, 2).t == 13 && drop(scene, 0, 2).instance == 1);
    double raised[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, EAST, NORTH, 4, 1};
    OK(boxwood_set_transform(scene, 1, raised));
    double read[16];
    OK(boxwood_get_transform(scene, 1, read));
    for (int i = 0; i < 16; i++) NEAR(read[i], raised[i]);
    vertex corners[8];
    boxwood_mesh larger = cube(corners, 2);
    OK(boxwood_refit(scene, 1, &larger.vertices));
    CHECK(drop(scene, 0, BOXWOOD_ALL).t == 3);

    boxwood_info info;
    OK(boxwood_describe(scene, &info));
    CHECK(info.object_count == 2 && info.triangle_count == 24);
    NEAR(info.min[2], -1);
    NEAR(info.max[1], NORTH + 2);
    raised[3] = 1;
    FAILS(boxwood_set_transform(scene, 1, raised), BOXWOOD_BAD_ARGUMENT, "column");
    FAILS(boxwood_set_mask(scene, 77, 0), BOXWOOD_BAD_ARGUMENT, "77");
}

static void files(const boxwood_scene *scene, bool compact) {
    static char bytes[1 << 16];
    boxwood_scene *twin;
    OK(boxwood_save(scene, "saved.bxw", compact));
    OK(boxwood_load("saved.bxw", &twin));
    CHECK(drop(twin, 0, BOXWOOD_ALL).t == 3);
    boxwood_free(twin);

    FILE *file = fopen("saved.bxw", "rb");
    CHECK(file);
    size_t size = fread(bytes + 1, 1, sizeof bytes - 1, file);
    fclose(file);
    OK(boxwood_open(bytes + 1, size, &twin));
    memset(bytes + size / 2, 7, 4);
    CHECK(drop(twin, 0, BOXWOOD_ALL).t == 3);
    boxwood_free(twin);
    FAILS(boxwood_open(bytes + 1, size, &twin), BOXWOOD_BAD_BLOB, "checksum");
    CHECK(twin == NULL);
    FAILS(boxwood_load("absent.bxw", &twin), BOXWOOD_IO_ERROR, "absent.bxw");
    FAILS(boxwood_save(scene, "absent/a.bxw", compact), BOXWOOD_IO_ERROR, "absent");
}

static void bad_meshes(void) {
    vertex corners[8];
    boxwood_mesh mesh = cube(corners, 1);
    boxwood_scene *scene;
    FAILS(boxwood_build_mesh(&mesh, 9, &scene), BOXWOOD_BAD_ARGUMENT, "quality");
    FAILS(boxwood_build(&mesh, 1, &(boxwood_object){3, NULL}, 1, 0, &scene), BOXWOOD_BAD_ARGUMENT, "mesh 3");
    FAILS(boxwood_build_mesh(&mesh, 0, NULL), BOXWOOD_BAD_ARGUMENT, "NULL");
    mesh.vertices.count = 7;
    FAILS(boxwood_build_mesh(&mesh, 0, &scene), BOXWOOD_BAD_ARGUMENT, "vertex 7");
    mesh.vertices.stride = 8;
    FAILS(boxwood_build_mesh(&mesh, 0, &scene), BOXWOOD_BAD_ARGUMENT, "stride");
    FAILS(boxwood_trace(NULL, NULL, 0, 0, 0, NULL), BOXWOOD_BAD_ARGUMENT, "scene");
    boxwood_free(NULL);
    boxwood_gpu_free(NULL);
}

// Writes the WGSL, the origin and each buffer to a file, for the test that runs them.
static void pack(const boxwood_scene *scene) {
    boxwood_gpu_scene *packed;
    FAILS(boxwood_gpu_pack(scene, &(boxwood_gpu_options){.binding_bytes = 64}, &packed), BOXWOOD_TOO_LARGE, "");
    OK(boxwood_gpu_pack(scene, &(boxwood_gpu_options){.group = 1, .solids = true}, &packed));
    boxwood_buffer more[] = {{packed->wgsl, strlen(packed->wgsl)}, {packed->origin, sizeof packed->origin}};
    for (size_t i = 0; i < 2 + packed->buffer_count; i++) {
        boxwood_buffer each = i < 2 ? more[i] : packed->buffers[i - 2];
        char name[32];
        snprintf(name, sizeof name, "packed-%zu", i);
        FILE *file = fopen(name, "wb");
        CHECK(file && fwrite(each.data, each.size, 1, file) == 1 && !fclose(file));
    }
    boxwood_gpu_free(packed);
}

int main(int count, char **arguments) {
    boxwood_scene *scene = two_cubes();
    queries(scene);
    edits(scene);
    files(scene, false);
    files(scene, true);
    pack(scene);
    boxwood_free(scene);
    bad_meshes();

    CHECK(count == 2);
    OK(boxwood_load(arguments[1], &scene));
    CHECK(!strcmp(boxwood_name(scene, 1), "mirrored") && !*boxwood_name(scene, 99));
    boxwood_free(scene);
    return 0;
}
