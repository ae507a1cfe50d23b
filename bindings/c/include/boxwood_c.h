/* Boxwood for C and C++: builds BVHs, and answers rays, points and shape casts. docs/c.md is the manual.
 *
 * - Calls that can fail return a boxwood_status, and boxwood_last_error() then says why.
 * - Any number of threads may use a `const boxwood_scene *` at once. A call that takes a scene
 *   without `const` must have it to itself.
 * - Points are in the world's own coordinates, as doubles. No pointer that you give is kept.
 * - A pointer must lead to as many items as the call says. NULL is an error, unless that is none. */

#ifndef BOXWOOD_C_H
#define BOXWOOD_C_H

/* Generated from bindings/c/src by `cargo run -p boxwood-c-header`. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A coordinate is a `float`.
#define BOXWOOD_FLOAT 0

// A coordinate is a `double`.
#define BOXWOOD_DOUBLE 1

// An index is a `uint32_t`.
#define BOXWOOD_UINT32 0

// An index is a `uint16_t`.
#define BOXWOOD_UINT16 2

// A build for most uses.
#define BOXWOOD_BALANCED 0

// A quicker build, for slower queries.
#define BOXWOOD_FAST 1

// A slower build, for quicker queries.
#define BOXWOOD_BEST 2

// The mask that sees every object.
#define BOXWOOD_ALL 4294967295

// The triangle and the instance of a miss.
#define BOXWOOD_NONE 4294967295

// A flag for rays: stop at the first hit found, as a shadow ray may.
#define BOXWOOD_ANY_HIT 1

// A flag for rays: pass through triangles that are seen from behind.
#define BOXWOOD_CULL_BACK 2

// A flag for rays: pass through triangles that are seen from the front.
#define BOXWOOD_CULL_FRONT 4

// A flag for points: the distance is negative inside a solid.
#define BOXWOOD_SIGNED 8

// What became of a call.
typedef enum boxwood_status {
  // It worked.
  BOXWOOD_OK = 0,
  // An argument is NULL, out of range, or does not suit the scene.
  BOXWOOD_BAD_ARGUMENT = 1,
  // The bytes are not a valid blob of triangles.
  BOXWOOD_BAD_BLOB = 2,
  // A file cannot be read or written.
  BOXWOOD_IO_ERROR = 3,
  // The scene does not fit the GPU's limits.
  BOXWOOD_TOO_LARGE = 4,
  // Boxwood failed inside, which is a bug.
  BOXWOOD_INTERNAL_ERROR = 5,
} boxwood_status;

// Meshes and the objects that place them, ready for queries.
typedef struct boxwood_scene boxwood_scene;

// Positions, which may lie within larger vertices.
typedef struct boxwood_vertices {
  // The first position's x, which y and z follow.
  const void *data;
  // The number of vertices.
  size_t count;
  // The bytes from one vertex to the next, or 0 if the positions are packed.
  size_t stride;
  // BOXWOOD_FLOAT or BOXWOOD_DOUBLE.
  uint32_t format;
} boxwood_vertices;

// Three indices for each triangle. From the front, its corners run anticlockwise.
typedef struct boxwood_triangles {
  // The first index, or NULL if each three vertices are a triangle.
  const void *data;
  // The number of triangles. With no indices it may be 0, for all the vertices.
  size_t count;
  // The bytes from one triangle to the next, or 0 if they are packed.
  size_t stride;
  // BOXWOOD_UINT32 or BOXWOOD_UINT16.
  uint32_t format;
} boxwood_triangles;

// A triangle mesh.
typedef struct boxwood_mesh {
  // Its vertices.
  struct boxwood_vertices vertices;
  // Its triangles.
  struct boxwood_triangles triangles;
} boxwood_mesh;

// A mesh, placed in the world.
typedef struct boxwood_object {
  // An index into the meshes.
  size_t mesh;
  // 16 doubles, column by column as in OpenGL and glTF, from the mesh to the world. NULL leaves it unmoved.
  const double *transform;
} boxwood_object;

// What a scene holds.
typedef struct boxwood_info {
  // The least corner of its box. In an empty scene it is above the greatest.
  double min[3];
  // The greatest corner.
  double max[3];
  // The number of objects. They count from 0, unless a blob came with other numbers.
  uint64_t object_count;
  // The number of triangles, with each object's counted.
  uint64_t triangle_count;
} boxwood_info;

// The points `origin + t * direction`, from `t_min` to `t_max`. A ray with a NaN or a zero direction misses.
typedef struct boxwood_ray {
  // Where `t` is 0.
  double origin[3];
  // It may have any length.
  float direction[3];
  // The least `t` that counts. Below 0 it is 0.
  float t_min;
  // The greatest `t` that counts. It may be INFINITY.
  float t_max;
} boxwood_ray;

// Where a ray met a triangle, or which is closest to a point.
typedef struct boxwood_hit {
  // How far along the ray, or the distance from the point. Infinite for a miss.
  float t;
  // The barycentric weight of the triangle's second corner.
  float u;
  // The barycentric weight of its third corner.
  float v;
  // The triangle within the object's own mesh, or BOXWOOD_NONE.
  uint32_t triangle;
  // The object, or BOXWOOD_NONE.
  uint32_t instance;
} boxwood_hit;

// The scene's surface at a hit.
typedef struct boxwood_surface {
  // The point on the triangle.
  double position[3];
  // The triangle's unit normal, out of its front face.
  double normal[3];
  // Where a ray that leaves by the front can start, so that it needs no `t_min`.
  double front_origin[3];
  // The same for the back.
  double back_origin[3];
} boxwood_surface;

// A capsule that moves in a straight line. With both ends in one place it is a sphere.
typedef struct boxwood_shape {
  // The centre of one cap.
  double a[3];
  // The centre of the other.
  double b[3];
  // Its radius.
  double radius;
  // The whole of its step.
  double motion[3];
} boxwood_shape;

// Where a shape first touches the scene.
typedef struct boxwood_contact {
  // The share of the motion that is free, from 0 to 1. Infinite for a miss.
  double t;
  // The point of the scene that is touched.
  double position[3];
  // The unit direction from there to the shape.
  double normal[3];
  // How deep the shape starts in what it touches.
  double depth;
  // The triangle within the object's own mesh, or BOXWOOD_NONE.
  uint32_t triangle;
  // The object, or BOXWOOD_NONE.
  uint32_t instance;
} boxwood_contact;

// How a scene is packed for a GPU. All zeros is the default.
typedef struct boxwood_gpu_options {
  // The bind group that the scene takes.
  uint32_t group;
  // The storage buffers that it may take, from 2. With 0 that is 6, which leaves two of WebGPU's usual eight.
  uint32_t storage_buffers;
  // The device's largest storage binding, or 0 for WebGPU's usual 128 MiB.
  uint64_t binding_bytes;
  // Whether the WGSL has inside tests and signed distances.
  bool solids;
  // Whether the WGSL asks your `fn bxw_filter(hit: BxwHit) -> bool` about each hit.
  bool filter;
} boxwood_gpu_options;

// The contents of a buffer.
typedef struct boxwood_buffer {
  // Its bytes.
  const void *data;
  // Their number, which is a multiple of 4.
  size_t size;
} boxwood_buffer;

// A scene as a GPU needs it. Do not store it: the bytes change with the kernels.
typedef struct boxwood_gpu_scene {
  // The bindings, and functions such as `bxw_closest_hit`, to put before your own WGSL.
  const char *wgsl;
  // One for each binding, from 0. The first is a uniform buffer, and the others are read-only storage.
  const struct boxwood_buffer *buffers;
  // Their number.
  size_t buffer_count;
  // The point of the world that the shader's coordinates count from. It is 0 unless the scene is far away.
  double origin[3];
} boxwood_gpu_scene;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why the last call that failed on this thread did so, as UTF-8. The text lasts until the next such failure.
const char *boxwood_last_error(void);

// Builds a scene of one mesh, which is object 0, on all cores. `quality` is BOXWOOD_BALANCED, BOXWOOD_FAST or
// BOXWOOD_BEST. A triangle with a corner that is not finite is never hit.
enum boxwood_status boxwood_build_mesh(const struct boxwood_mesh *mesh,
                                       uint32_t quality,
                                       struct boxwood_scene **scene);

// As boxwood_build_mesh, for objects that place meshes. An object's index is the `instance` that its hits name.
enum boxwood_status boxwood_build(const struct boxwood_mesh *meshes,
                                  size_t mesh_count,
                                  const struct boxwood_object *objects,
                                  size_t object_count,
                                  uint32_t quality,
                                  struct boxwood_scene **scene);

// Checks and opens the bytes of a `.bxw` blob, plain or compact. They may have any alignment.
enum boxwood_status boxwood_open(const void *bytes, size_t size, struct boxwood_scene **scene);

// As boxwood_open, for a file. A path is UTF-8.
enum boxwood_status boxwood_load(const char *path, struct boxwood_scene **scene);

// Writes the scene as it now is to a `.bxw` file, which appears whole or not at all. A compact one is about
// a tenth of the size, and loses nothing.
enum boxwood_status boxwood_save(const struct boxwood_scene *scene,
                                 const char *path,
                                 bool compact);

// Frees a scene. NULL is allowed.
void boxwood_free(struct boxwood_scene *scene);

// An object's name as UTF-8, which lasts as long as the scene. It is empty if there is none.
const char *boxwood_name(const struct boxwood_scene *scene, uint32_t instance);

// Describes a scene. After an edit, this takes a pass over it.
enum boxwood_status boxwood_describe(const struct boxwood_scene *scene, struct boxwood_info *info);

// Writes an object's 16 doubles, as boxwood_set_transform takes them.
enum boxwood_status boxwood_get_transform(const struct boxwood_scene *scene,
                                          uint32_t instance,
                                          double *transform);

// Places an object, with a matrix as in boxwood_object. If a bake merged it with others, the first such call
// builds a tree for each of them.
enum boxwood_status boxwood_set_transform(struct boxwood_scene *scene,
                                          uint32_t instance,
                                          const double *transform);

// Shows an object only to queries whose mask shares a bit with `mask`. 0 hides it.
enum boxwood_status boxwood_set_mask(struct boxwood_scene *scene, uint32_t instance, uint32_t mask);

// Gives one object as many new vertices, in its mesh's own coordinates.
enum boxwood_status boxwood_refit(struct boxwood_scene *scene,
                                  uint32_t instance,
                                  const struct boxwood_vertices *vertices);

// Finds a hit for each ray: the closest, if `flags` is 0. Only objects that share a bit with `mask` are seen.
enum boxwood_status boxwood_trace(const struct boxwood_scene *scene,
                                  const struct boxwood_ray *rays,
                                  size_t count,
                                  uint32_t flags,
                                  uint32_t mask,
                                  struct boxwood_hit *hits);

// Gives the surface at a hit of a ray or a point. A miss is an error.
enum boxwood_status boxwood_hit_surface(const struct boxwood_scene *scene,
                                        const struct boxwood_hit *hit,
                                        struct boxwood_surface *surface);

// For each point, of three doubles, finds the closest triangle within `radius`, which may be INFINITY. The hit's
// `t` is the distance. `flags` is 0 or BOXWOOD_SIGNED, and then a miss has a sign too.
enum boxwood_status boxwood_closest(const struct boxwood_scene *scene,
                                    const double *points,
                                    size_t count,
                                    double radius,
                                    uint32_t flags,
                                    uint32_t mask,
                                    struct boxwood_hit *hits);

// Says whether each point, of three doubles, is inside a solid, even one with holes or flipped faces.
enum boxwood_status boxwood_contains(const struct boxwood_scene *scene,
                                     const double *points,
                                     size_t count,
                                     uint32_t mask,
                                     bool *inside);

// Finds each shape's first contact. A touch counts only if the motion goes deeper, so a resting shape can slide or leave.
enum boxwood_status boxwood_cast(const struct boxwood_scene *scene,
                                 const struct boxwood_shape *shapes,
                                 size_t count,
                                 uint32_t mask,
                                 struct boxwood_contact *contacts);

// Packs the scene as it now is. `options` may be NULL. The result does not need the scene.
enum boxwood_status boxwood_gpu_pack(const struct boxwood_scene *scene,
                                     const struct boxwood_gpu_options *options,
                                     struct boxwood_gpu_scene **packed);

// Frees what boxwood_gpu_pack gave. NULL is allowed.
void boxwood_gpu_free(struct boxwood_gpu_scene *packed);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BOXWOOD_C_H */
