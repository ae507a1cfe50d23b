/* Opens a Boxwood blob (.bxw), and traces rays through it. C99, one header, no allocation.
 *
 * Call bxw_open once, and then bxw_closest_hit for each ray; docs/readers.md has an example.
 * docs/format.md describes the bytes.
 * Licensed under MIT or Apache-2.0, at your option. */

#ifndef BOXWOOD_H
#define BOXWOOD_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "boxwood.h must see NaN and infinity: compile it without -ffast-math"
#endif
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "blobs are little-endian and are read in place"
#endif

#define BXW_FORMAT_VERSION 1u
#define BXW_NONE 0xffffffffu
#define BXW_ALL 0xffffffffu
#define BXW_MAX_DEPTH 64u

/* New statuses go at the end, so that the values stay the same. */
typedef enum {
    BXW_OK,
    BXW_NOT_A_BLOB,
    BXW_TRUNCATED,
    BXW_TOO_LONG,
    BXW_NEWER_VERSION,
    BXW_CHECKSUM,
    BXW_UNKNOWN_SECTION,
    BXW_BAD_SECTION,
    BXW_INVALID,
    BXW_MISALIGNED,
    /* The blob did not open, has no geometry, or has custom primitives. */
    BXW_UNTRACEABLE,
    /* This reader opens only plain blobs. */
    BXW_COMPACT
} bxw_status;

typedef struct { float origin[3], t_min, direction[3], t_max; } bxw_ray;
/* A ray in the world's own coordinates, which may be far from the origin. */
typedef struct { double origin[3], t_min, direction[3], t_max; } bxw_world_ray;
/* u and v are barycentric coordinates. A miss has an infinite t, and BXW_NONE as its triangle and instance. */
typedef struct { float t, u, v; uint32_t triangle, instance; } bxw_hit;

typedef struct { float min[3]; uint32_t index; float max[3]; uint32_t count; } bxw_node;
typedef struct { uint32_t first, count; } bxw_span;
typedef struct { bxw_span nodes, order; uint32_t depth, max_leaf; } bxw_tree;
typedef struct { bxw_tree top; float min[3], max[3]; uint32_t flags, geometry_checksums[2]; } bxw_scene;
typedef struct {
    bxw_tree tree;
    bxw_span parts, triangles, positions;
    uint32_t primitives, unhittable, flags, reserved;
} bxw_mesh;
typedef struct { bxw_span primitives; uint32_t instance, flags; float transform[4][3]; } bxw_part;
typedef struct { uint32_t mesh, instance, mask, flags; float to_mesh[3][4], to_world[4][3]; } bxw_placement;
typedef struct { uint32_t number, placement, part; } bxw_instance;

/* The sections, which point into the caller's bytes. */
typedef struct {
    const bxw_scene *scene;
    const bxw_node *nodes;
    const uint32_t *order;
    const float (*positions)[3];
    const uint32_t (*triangles)[3];
    const bxw_mesh *meshes;
    const bxw_part *parts;
    const bxw_placement *placements;
    const bxw_instance *instances;
    /* In a far scene, a pivot for each mesh and a residual for each placement. Either array may be empty. */
    const float (*pivots)[3], (*residuals)[3];
    size_t node_count, slot_count, position_count, triangle_count;
    size_t mesh_count, part_count, placement_count, instance_count, pivot_count, residual_count;
    /* The blob's origin in the world. A bxw_ray is relative to it. */
    double origin[3];
    int is_flat, has_geometry, has_custom;
    /* Why opening failed. */
    const char *problem;
    const unsigned char *file_;
} bxw_blob;

static inline const char *bxw_status_name(bxw_status status) {
    static const char *const names[] = {
        "ok", "not-a-blob", "truncated", "too-long", "newer-version", "checksum",
        "unknown-section", "bad-section", "invalid", "misaligned", "untraceable", "compact"};
    return names[status];
}

/* Names that end in an underscore are private. */

#define BXW_REQUIRE_(holds, status, why) do { if (!(holds)) { blob->problem = (why); return (status); } } while (0)
#define BXW_CHECK_(holds, why) BXW_REQUIRE_(holds, BXW_INVALID, why)
#define BXW_TRY_(call) do { bxw_status status_ = (call); if (status_ != BXW_OK) return status_; } while (0)

static inline uint64_t bxw_number_(const unsigned char *at, size_t bytes) {
    uint64_t value = 0;
    memcpy(&value, at, bytes);
    return value;
}

static inline uint32_t bxw_crc_(const unsigned char *bytes, size_t size) {
    uint32_t table[256], crc = BXW_ALL;
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) table[byte] = (table[byte] >> 1) ^ (table[byte] & 1 ? 0xedb88320u : 0);
    }
    for (size_t at = 0; at < size; at++) crc = (crc >> 8) ^ table[(crc ^ bytes[at]) & 0xff];
    return ~crc;
}

static inline int bxw_is_box_(const float min[3], const float max[3]) {
    int valid = 1;
    for (int k = 0; k < 3; k++) valid &= isfinite(min[k]) && isfinite(max[k]) && min[k] <= max[k];
    return valid;
}

static inline int bxw_is_identity_(const float transform[4][3]) {
    int same = 1;
    for (int at = 0; at < 12; at++) same &= transform[at / 3][at % 3] == (at % 4 == 0 ? 1.0f : 0.0f);
    return same;
}

static inline int bxw_are_offsets_(const float (*offsets)[3], size_t count, size_t records) {
    int valid = count == 0 || count == records;
    for (size_t at = 0; at < 3 * count; at++) valid &= isfinite(offsets[at / 3][at % 3]) != 0;
    return valid;
}

static inline bxw_status bxw_read_table_(bxw_blob *blob, const unsigned char *bytes, size_t size) {
    static const char tags[] = "SCENORIGNODEORDRPOSNTRISMESHPARTPLACINSTDESCPIVTRESD";
    static const size_t strides[13] = {60, 24, 32, 4, 12, 12, 64, 64, 112, 12, 1, 12, 12};
    const void *bodies[13] = {0};
    size_t counts[13] = {0};
    uint64_t sections = bxw_number_(bytes + 24, 8), end = 32 + 24 * sections;
    BXW_REQUIRE_(sections <= (size - 32) / 24, BXW_TRUNCATED, "the table of sections runs past the end");
    for (const unsigned char *entry = bytes + 32; entry < bytes + 32 + 24 * sections; entry += 24) {
        uint64_t offset = bxw_number_(entry + 8, 8), length = bxw_number_(entry + 16, 8);
        size_t kind = 0;
        BXW_REQUIRE_(offset % 256 == 0 && offset >= end, BXW_BAD_SECTION, "a section is misaligned, or overlaps another");
        BXW_REQUIRE_(offset <= size && length <= size - offset, BXW_BAD_SECTION, "a section runs past the end");
        end = offset + length;
        while (kind < 13 && memcmp(entry, tags + 4 * kind, 4) != 0) kind++;
        BXW_REQUIRE_(memcmp(entry, "CMPT", 4) != 0 || !(entry[4] & 1), BXW_COMPACT, "it is a compact blob; make it plain with `boxwood convert`");
        BXW_REQUIRE_(kind < 13 || !(entry[4] & 1), BXW_UNKNOWN_SECTION, "a required section is unknown; update boxwood.h");
        if (kind == 13) continue;
        BXW_REQUIRE_(!bodies[kind], BXW_BAD_SECTION, "a section appears twice");
        BXW_REQUIRE_(kind < 2 ? length == strides[kind] : length % strides[kind] == 0, BXW_BAD_SECTION, "a section is not whole records");
        bodies[kind] = bytes + offset;
        counts[kind] = (size_t)length / strides[kind];
    }
    BXW_REQUIRE_(bodies[0], BXW_BAD_SECTION, "the scene record is missing");
    if (bodies[1]) memcpy(blob->origin, bodies[1], sizeof blob->origin);
    for (int k = 0; k < 3; k++) BXW_REQUIRE_(isfinite(blob->origin[k]), BXW_BAD_SECTION, "the origin is not finite");
    blob->scene = (const bxw_scene *)bodies[0];
    blob->nodes = (const bxw_node *)bodies[2], blob->node_count = counts[2];
    blob->order = (const uint32_t *)bodies[3], blob->slot_count = counts[3];
    blob->positions = (const float (*)[3])(uintptr_t)bodies[4], blob->position_count = counts[4];
    blob->triangles = (const uint32_t (*)[3])(uintptr_t)bodies[5], blob->triangle_count = counts[5];
    blob->meshes = (const bxw_mesh *)bodies[6], blob->mesh_count = counts[6];
    blob->parts = (const bxw_part *)bodies[7], blob->part_count = counts[7];
    blob->placements = (const bxw_placement *)bodies[8], blob->placement_count = counts[8];
    blob->instances = (const bxw_instance *)bodies[9], blob->instance_count = counts[9];
    blob->pivots = (const float (*)[3])(uintptr_t)bodies[11], blob->pivot_count = counts[11];
    blob->residuals = (const float (*)[3])(uintptr_t)bodies[12], blob->residual_count = counts[12];
    int are_whole = bxw_are_offsets_(blob->pivots, counts[11], counts[6]) && bxw_are_offsets_(blob->residuals, counts[12], counts[8]);
    BXW_REQUIRE_(are_whole, BXW_BAD_SECTION, "the pivots or the residuals are not one finite vector for each record");
    return BXW_OK;
}

/* Whether `span` starts at `*next` and ends within 32 bits. Advances `*next` past it. */
static inline int bxw_follows_(bxw_span span, uint64_t *next) {
    int follows = span.first == *next;
    *next += span.count;
    return follows && *next <= BXW_ALL;
}

static inline bxw_status bxw_check_spans_(bxw_blob *blob) {
    uint64_t nodes = 0, slots = 0, parts = 0, triangles = 0, positions = 0;
    int holds = 1;
    for (size_t index = 0; index < blob->mesh_count; index++) {
        const bxw_mesh *mesh = &blob->meshes[index];
        holds = holds && bxw_follows_(mesh->tree.nodes, &nodes) && bxw_follows_(mesh->tree.order, &slots) && bxw_follows_(mesh->parts, &parts);
        if (!(blob->scene->flags & 1)) holds = holds && bxw_follows_(mesh->triangles, &triangles) && bxw_follows_(mesh->positions, &positions);
    }
    holds = holds && bxw_follows_(blob->scene->top.nodes, &nodes) && bxw_follows_(blob->scene->top.order, &slots);
    holds = holds && nodes == blob->node_count && slots == blob->slot_count && parts == blob->part_count;
    BXW_CHECK_(holds && triangles == blob->triangle_count && positions == blob->position_count, "spans do not fill their section in turn");
    return BXW_OK;
}

static inline bxw_status bxw_check_tree_(bxw_blob *blob, const bxw_tree *tree, uint64_t primitives) {
    /* A stack with an entry for each left child on the path from the root: its right sibling's index, and their
     * depth. */
    uint32_t ends[BXW_MAX_DEPTH + 1] = {0}, depths[BXW_MAX_DEPTH + 1] = {0}, top = 0, depth = 0, deepest = 0, largest = 0;
    uint64_t slots = 0;
    ends[0] = tree->nodes.count;
    for (uint32_t index = 0; index < tree->nodes.count; index++) {
        const bxw_node *node = &blob->nodes[tree->nodes.first + index];
        BXW_CHECK_(bxw_is_box_(node->min, node->max), "a box is not finite, or is inside out");
        if (node->count == 0) {
            BXW_CHECK_(index + 1 < node->index && node->index < ends[top] && depth < BXW_MAX_DEPTH, "a tree is not in preorder, or is too deep");
            ends[++top] = node->index, depths[top] = ++depth;
            continue;
        }
        BXW_CHECK_(index + 1 == ends[top] && node->index == slots && node->count <= 255, "a leaf is out of turn, or too large");
        slots += node->count;
        deepest = depth > deepest ? depth : deepest, largest = node->count > largest ? node->count : largest;
        depth = depths[top], top -= top > 0;
    }
    BXW_CHECK_(slots == tree->order.count && deepest == tree->depth && largest == tree->max_leaf, "a tree is not as its record says");
    for (uint32_t slot = 0; slot < slots; slot++) BXW_CHECK_(blob->order[tree->order.first + slot] < primitives, "a slot is out of range");
    return BXW_OK;
}

static inline bxw_status bxw_check_mesh_(bxw_blob *blob, const bxw_mesh *mesh) {
    uint64_t primitives = 0;
    BXW_CHECK_(mesh->flags < 8 && mesh->reserved == 0, "a mesh has unknown flags");
    BXW_CHECK_(mesh->primitives < 0x80000000u && mesh->unhittable <= mesh->primitives, "a mesh's counts are out of range");
    BXW_CHECK_(mesh->triangles.count == (mesh->flags & 2 ? 0 : mesh->primitives), "a mesh's triangles are not its primitives");
    for (uint32_t index = 0; index < mesh->triangles.count && !(blob->scene->flags & 1); index++) {
        const uint32_t *corners = blob->triangles[mesh->triangles.first + index], count = mesh->positions.count;
        BXW_CHECK_(corners[0] < count && corners[1] < count && corners[2] < count, "a vertex number is out of range");
    }
    for (uint32_t index = 0; index < mesh->parts.count; index++) {
        const bxw_part *part = &blob->parts[mesh->parts.first + index];
        BXW_CHECK_(part->flags < 4 && bxw_follows_(part->primitives, &primitives), "a part has unknown flags, or is out of turn");
    }
    BXW_CHECK_(primitives == mesh->primitives, "a mesh's parts do not cover it");
    blob->has_custom |= (mesh->flags & 2) != 0;
    return bxw_check_tree_(blob, &mesh->tree, primitives);
}

static inline bxw_status bxw_check_scene_(bxw_blob *blob) {
    const bxw_scene *scene = blob->scene;
    uint64_t instances = 0;
    int is_empty = 1;
    for (size_t index = 0; index < blob->placement_count; index++) {
        const bxw_placement *placement = &blob->placements[index];
        BXW_CHECK_(placement->flags < 2 && placement->mesh < blob->mesh_count, "a placement has unknown flags, or no mesh");
        instances += blob->meshes[placement->mesh].parts.count;
    }
    BXW_CHECK_(instances == blob->instance_count, "the instances are not the placed parts");
    for (size_t index = 0; index < blob->instance_count; index++) {
        const bxw_instance *own = &blob->instances[index];
        BXW_CHECK_(own->number != BXW_NONE && (index == 0 || own[-1].number < own->number), "instance numbers do not rise");
        BXW_CHECK_(own->placement < blob->placement_count, "an instance has no placement");
        const bxw_placement *placement = &blob->placements[own->placement];
        bxw_span parts = blob->meshes[placement->mesh].parts;
        BXW_CHECK_(own->part - parts.first < parts.count, "an instance has no part");
        BXW_CHECK_(own->number == (uint64_t)placement->instance + blob->parts[own->part].instance, "an instance has the wrong number");
    }
    blob->is_flat = blob->placement_count == 1 && blob->placements[0].mask == BXW_ALL && bxw_is_identity_(blob->placements[0].to_world);
    for (int k = 0; k < 3; k++) is_empty &= scene->min[k] == INFINITY && scene->max[k] == -INFINITY;
    BXW_CHECK_(scene->flags < 2 && (is_empty || bxw_is_box_(scene->min, scene->max)), "the scene has unknown flags, or bad bounds");
    BXW_CHECK_(scene->top.max_leaf < 2 && !(blob->is_flat && scene->top.nodes.count), "the top level has the wrong shape");
    return bxw_check_tree_(blob, &scene->top, blob->placement_count);
}

/* Validates and opens a blob of `size` bytes, which must start at a multiple of 4 in memory and outlive `blob`. */
static inline bxw_status bxw_open(bxw_blob *blob, const void *data, size_t size) {
    const unsigned char *bytes = (const unsigned char *)data;
    memset(blob, 0, sizeof *blob);
    BXW_REQUIRE_(size == 0 || memcmp(bytes, "\x89" "BXW\r\n\x1a\n", size < 8 ? size : 8) == 0, BXW_NOT_A_BLOB, "it does not start with the 8 magic bytes");
    BXW_REQUIRE_(size >= 32, BXW_TRUNCATED, "the header is cut short");
    BXW_REQUIRE_((uintptr_t)bytes % 4 == 0, BXW_MISALIGNED, "the bytes do not start at a multiple of 4 in memory");
    BXW_REQUIRE_(bxw_number_(bytes + 8, 4) <= BXW_FORMAT_VERSION, BXW_NEWER_VERSION, "the format is newer; update boxwood.h");
    BXW_CHECK_(bxw_number_(bytes + 8, 4) > 0, "there is no format version 0");
    BXW_REQUIRE_(size >= bxw_number_(bytes + 16, 8), BXW_TRUNCATED, "it is shorter than its header says");
    BXW_REQUIRE_(size == bxw_number_(bytes + 16, 8), BXW_TOO_LONG, "it is longer than its header says");
    BXW_REQUIRE_(bxw_crc_(bytes + 16, size - 16) == bxw_number_(bytes + 12, 4), BXW_CHECKSUM, "it is damaged");
    BXW_TRY_(bxw_read_table_(blob, bytes, size));
    BXW_TRY_(bxw_check_spans_(blob));
    for (size_t index = 0; index < blob->mesh_count; index++) BXW_TRY_(bxw_check_mesh_(blob, &blob->meshes[index]));
    BXW_TRY_(bxw_check_scene_(blob));
    /* These are set last, so that a blob that was refused cannot be traced. */
    blob->has_geometry = !(blob->scene->flags & 1);
    blob->file_ = bytes;
    return BXW_OK;
}

/* The first section with this tag of four bytes, such as an application's own, or NULL. */
static inline const void *bxw_section(const bxw_blob *blob, const char *tag, size_t *size) {
    uint64_t sections = blob->file_ ? bxw_number_(blob->file_ + 24, 8) : 0;
    for (size_t index = 0; index < sections; index++) {
        const unsigned char *entry = blob->file_ + 32 + 24 * index;
        if (memcmp(entry, tag, 4) != 0) continue;
        *size = (size_t)bxw_number_(entry + 16, 8);
        return blob->file_ + bxw_number_(entry + 8, 8);
    }
    *size = 0;
    return NULL;
}

/* The unit roundoff of float, and a generous bound on the relative error of a few operations in double. */
#define BXW_ROUNDOFF_ (1.0 / 16777216.0)
#define BXW_PRECISION_ (4 * BXW_ROUNDOFF_ * BXW_ROUNDOFF_)

/* A ray in world space or in a mesh's space. No product overflows a double, so the ray needs no scaling. Rounding in an
 * object's transform may open a crack between it and its neighbours. So on each axis the ray may be off by `error` at
 * its origin, by `drift` more for each unit of t, and by `slack` anywhere in the mesh. */
typedef struct { double origin[3], direction[3], error[3], drift[3], slack[3]; } bxw_line_;
/* The state of one traversal. `t_max` shrinks to each hit, or to just past a near miss. */
typedef struct { const bxw_blob *blob; double t_min, t_max; uint32_t mask; bxw_hit *hit; } bxw_search_;

/* The slab test: the t at which the ray enters the node's box, or infinity on a miss. The box is grown by more than any
 * rounding error. */
static inline double bxw_entry_(const bxw_search_ *search, const bxw_line_ *line, const bxw_node *node) {
    double entry = search->t_min, leave = search->t_max, reach = 0;
    for (int k = 0; k < 3; k++) reach += fabs(node->min[k] - line->origin[k]) + fabs(node->max[k] - line->origin[k]);
    for (int k = 0; k < 3; k++) {
        double margin = 1e-12 * reach + line->slack[k] + 4 * BXW_ROUNDOFF_ * (fabs((double)node->min[k]) + fabs((double)node->max[k]));
        double low = node->min[k] - line->origin[k] - margin, high = node->max[k] - line->origin[k] + margin, step = line->direction[k];
        if (step == 0) {
            if (low > 0 || high < 0) return INFINITY;
            continue;
        }
        double first = (step > 0 ? low : high) / step, last = (step > 0 ? high : low) / step;
        entry = first > entry ? first : entry, leave = last < leave ? last : leave;
    }
    return entry <= leave ? entry : INFINITY;
}

static inline double bxw_largest_(double a, double b, double c) { return fmax(fabs(a), fmax(fabs(b), fabs(c))); }

/* A triangle seen along a ray, as in the watertight test of Woop, Benthin and Wald (2013). */
typedef struct {
    const float *corners[3];
    /* The axes, permuted so that the ray's dominant axis is last. */
    int axes[3];
    /* For each corner: its sheared x and y, its t, and the edge function of the opposite edge (twice a signed area). */
    double x[3], y[3], t[3], areas[3];
    /* The ray's slopes, and bounds on the errors in x and y and in each edge function. */
    double slope[2], error[2], area_error;
} bxw_sheared_;

static inline void bxw_shear_(bxw_sheared_ *seen, const bxw_line_ *line) {
    const double *step = line->direction;
    int c = fabs(step[0]) >= fmax(fabs(step[1]), fabs(step[2])) ? 0 : fabs(step[1]) >= fabs(step[2]) ? 1 : 2;
    int a = (c + 1) % 3, b = (c + 2) % 3;
    seen->axes[0] = a, seen->axes[1] = b, seen->axes[2] = c;
    seen->slope[0] = step[a] / step[c], seen->slope[1] = step[b] / step[c];
    for (int i = 0; i < 3; i++) {
        seen->t[i] = (seen->corners[i][c] - line->origin[c]) / step[c];
        seen->x[i] = seen->corners[i][a] - line->origin[a] - seen->t[i] * step[a];
        seen->y[i] = seen->corners[i][b] - line->origin[b] - seen->t[i] * step[b];
    }
    for (int i = 0; i < 3; i++) seen->areas[i] = seen->x[(i + 1) % 3] * seen->y[(i + 2) % 3] - seen->y[(i + 1) % 3] * seen->x[(i + 2) % 3];
    double reach = bxw_largest_(seen->t[0], seen->t[1], seen->t[2]);
    double wide = bxw_largest_(seen->x[0], seen->x[1], seen->x[2]), high = bxw_largest_(seen->y[0], seen->y[1], seen->y[2]);
    seen->error[0] = BXW_PRECISION_ * (fabs(step[a]) * reach + wide), seen->error[1] = BXW_PRECISION_ * (fabs(step[b]) * reach + high);
    seen->area_error = 2 * (seen->error[0] * high + seen->error[1] * wide);
}

/* Whether the three edge functions can agree in sign, if the ray may move by `slack` on each axis. */
static inline int bxw_touches_(const bxw_sheared_ *seen, const double slack[3]) {
    int above = 0, below = 0;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        double run = seen->x[k] - seen->x[j], rise = seen->y[k] - seen->y[j];
        double tolerance = (fabs(seen->y[j]) + fabs(seen->y[k])) * seen->error[0] + (fabs(seen->x[j]) + fabs(seen->x[k])) * seen->error[1]
                         + fabs(rise) * slack[0] + fabs(run) * slack[1] + fabs(run * seen->slope[1] - rise * seen->slope[0]) * slack[2];
        above |= seen->areas[i] > tolerance, below |= seen->areas[i] < -tolerance;
    }
    return !(above && below);
}

static inline double bxw_plane_t_(const bxw_sheared_ *seen, const bxw_line_ *line) {
    const float *a = seen->corners[0], *b = seen->corners[1], *c = seen->corners[2];
    double distance = 0, approach = 0;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        double normal = ((double)b[j] - a[j]) * ((double)c[k] - a[k]) - ((double)b[k] - a[k]) * ((double)c[j] - a[j]);
        distance += normal * (a[i] - line->origin[i]), approach += normal * line->direction[i];
    }
    return distance / approach;
}

/* Sets `weights` to the barycentrics of the point on the triangle's edges that is nearest to the ray, and returns its
 * distance. */
static inline double bxw_nearest_on_outline_(const bxw_sheared_ *seen, double weights[3]) {
    double nearest = INFINITY;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        double run = seen->x[j] - seen->x[i], rise = seen->y[j] - seen->y[i];
        double along = fmin(fmax(-(seen->x[i] * run + seen->y[i] * rise) / (run * run + rise * rise), 0), 1);
        double gap = fmax(fabs(seen->x[i] + along * run), fabs(seen->y[i] + along * rise));
        if (gap < nearest) nearest = gap, weights[i] = 1 - along, weights[j] = along, weights[(i + 2) % 3] = 0;
    }
    return nearest;
}

/* Tests one triangle, and keeps the hit if it is the closest. A ray that misses by no more than placing or merging may
 * have moved the triangle is a near miss, which counts unless a true hit follows within `tie_range` in t. */
static inline void bxw_test_(bxw_search_ *search, const bxw_line_ *line, const bxw_placement *placement, uint32_t primitive) {
    const bxw_blob *blob = search->blob;
    const bxw_mesh *mesh = &blob->meshes[placement->mesh];
    const double no_slack[3] = {0, 0, 0};
    double slack[3], merging[3], weights[3] = {1, 0, 0}, total = 0, tie_range = 0;
    bxw_sheared_ seen;
    for (int i = 0; i < 3; i++) seen.corners[i] = blob->positions[mesh->positions.first + blob->triangles[mesh->triangles.first + primitive][i]];
    bxw_shear_(&seen, line);
    for (int i = 0; i < 3; i++) {
        int k = seen.axes[i];
        merging[i] = 2 * BXW_ROUNDOFF_ * bxw_largest_(seen.corners[0][k], seen.corners[1][k], seen.corners[2][k]);
        slack[i] = line->slack[k] + merging[i];
    }
    double area = seen.areas[0] + seen.areas[1] + seen.areas[2];
    if (!bxw_touches_(&seen, slack) || !(4 * fabs(area) > seen.area_error)) return;

    const bxw_part *part = &blob->parts[mesh->parts.first];
    for (uint32_t count = mesh->parts.count; count > 1; count -= count / 2) part += part[count / 2].primitives.first <= primitive ? count / 2 : 0;
    double t = bxw_plane_t_(&seen, line);
    if (!(t >= search->t_min)) return;
    /* A sliver's barycentrics and plane are unreliable, so a sliver takes its depth from its edges, as a near miss
     * does. */
    if (bxw_touches_(&seen, no_slack) && fabs(area) > 2048 * seen.area_error) {
        for (int i = 0; i < 3; i++) weights[i] = fmax(seen.areas[i] / area, 0);
    } else {
        double distance = fmin(t, bxw_largest_(seen.t[0], seen.t[1], seen.t[2])), width = 0;
        for (int i = 0; i < 3; i++) slack[i] = line->error[seen.axes[i]] + line->drift[seen.axes[i]] * distance + (bxw_is_identity_(part->transform) ? 0 : merging[i]);
        for (int i = 0; i < 2; i++) width += 2 * (seen.error[i] + slack[i] + fabs(seen.slope[i]) * slack[2]);
        if (!bxw_touches_(&seen, slack) || bxw_nearest_on_outline_(&seen, weights) > width) return;
        double outline_t = weights[0] * seen.t[0] + weights[1] * seen.t[1] + weights[2] * seen.t[2];
        if (outline_t < search->t_min) return;
        tie_range = 8 * bxw_largest_(slack[0], slack[1], slack[2]) / fabs(line->direction[seen.axes[2]]);
        t = fmin(fmax(t, outline_t - tie_range), outline_t + tie_range);
    }
    if (!((search->hit->triangle == BXW_NONE ? t : t + tie_range) <= search->t_max) || !isfinite(t)) return;

    for (int i = 0; i < 3; i++) total += weights[i];
    bxw_hit hit = {(float)fabs(t), (float)(weights[1] / total), (float)(weights[2] / total), primitive - part->primitives.first, placement->instance + part->instance};
    *search->hit = hit, search->t_max = fmin(search->t_max, t + tie_range);
}

static inline void bxw_enter_(bxw_search_ *search, const bxw_line_ *world, const bxw_placement *placement);

/* Traverses a placement's BLAS, or the TLAS if `placement` is NULL, nearer child first. */
static inline void bxw_walk_(bxw_search_ *search, const bxw_line_ *line, const bxw_tree *tree, const bxw_placement *placement) {
    const bxw_blob *blob = search->blob;
    uint32_t stack[BXW_MAX_DEPTH + 1] = {0}, top = tree->nodes.count > 0;
    while (top > 0) {
        const bxw_node *nodes = &blob->nodes[tree->nodes.first], *node = &nodes[stack[--top]];
        for (uint32_t slot = node->index; slot < node->index + node->count; slot++) {
            uint32_t number = blob->order[tree->order.first + slot];
            if (placement) bxw_test_(search, line, placement, number);
            else bxw_enter_(search, line, &blob->placements[number]);
        }
        if (node->count > 0) continue;
        uint32_t children[2] = {stack[top] + 1, node->index};
        double entries[2] = {bxw_entry_(search, line, &nodes[children[0]]), bxw_entry_(search, line, &nodes[children[1]])};
        int nearer = entries[1] < entries[0];
        if (entries[!nearer] < INFINITY) stack[top++] = children[!nearer];
        if (entries[nearer] < INFINITY) stack[top++] = children[nearer];
    }
}

/* Transforms the ray into a placement's mesh, bounds the errors of that, and traverses the BLAS. */
static inline void bxw_enter_(bxw_search_ *search, const bxw_line_ *world, const bxw_placement *placement) {
    const bxw_blob *blob = search->blob;
    const bxw_tree *tree = &blob->meshes[placement->mesh].tree;
    double placing[3] = {0, 0, 0}, radius = 0;
    bxw_line_ line;
    if (!(placement->mask & search->mask) || tree->nodes.count == 0) return;
    memset(&line, 0, sizeof line);
    for (int k = 0; k < 3; k++) {
        double translation = (double)placement->to_mesh[k][3] + (blob->residual_count ? blob->residuals[placement - blob->placements][k] : 0);
        /* A far scene's translations are as precise as if they were relative to its centre. */
        double middle = blob->residual_count || blob->pivot_count ? ((double)blob->scene->min[k] + blob->scene->max[k]) / 2 : 0;
        for (int row = 0; row < 3; row++) {
            double factor = placement->to_mesh[row][k], term = factor * (world->origin[k] - translation);
            line.origin[row] += term, line.direction[row] += factor * world->direction[k];
            int is_exact = fabs(factor) == 1 && placement->to_mesh[row][(k + 1) % 3] == 0 && placement->to_mesh[row][(k + 2) % 3] == 0;
            line.error[row] += is_exact ? 0 : 8 * BXW_ROUNDOFF_ * fabs(term);
            line.drift[row] += 8 * BXW_ROUNDOFF_ * fabs(factor * world->direction[k]);
            placing[row] += 2 * BXW_ROUNDOFF_ * fabs(factor * (translation - middle));
        }
        radius = bxw_largest_(radius, blob->nodes[tree->nodes.first].min[k], blob->nodes[tree->nodes.first].max[k]);
    }
    double far_side = (bxw_largest_(line.origin[0], line.origin[1], line.origin[2]) + radius) / bxw_largest_(line.direction[0], line.direction[1], line.direction[2]);
    for (int k = 0; k < 3; k++) {
        line.error[k] += blob->scene->top.nodes.count > 1 ? fmin(placing[k], radius / 1024) : 0;
        line.slack[k] = line.error[k] + line.drift[k] * far_side;
    }
    bxw_walk_(search, &line, tree, placement);
}

/* Traces a ray that is relative to the blob's origin. */
static inline bxw_status bxw_trace_(const bxw_blob *blob, const bxw_world_ray *ray, uint32_t mask, bxw_hit *hit) {
    const bxw_hit miss = {INFINITY, 0, 0, BXW_NONE, BXW_NONE};
    bxw_search_ search = {blob, ray->t_min < 0 ? 0 : ray->t_min, ray->t_max, mask, hit};
    bxw_line_ line;
    int is_finite = 1, moves = 0;
    *hit = miss;
    if (!blob->has_geometry || blob->has_custom) return BXW_UNTRACEABLE;
    memset(&line, 0, sizeof line);
    for (int k = 0; k < 3; k++) {
        line.origin[k] = ray->origin[k], line.direction[k] = ray->direction[k];
        is_finite &= fabs(ray->origin[k]) <= FLT_MAX && fabs(ray->direction[k]) <= FLT_MAX, moves |= fabs(ray->direction[k]) >= FLT_MIN;
    }
    if (!is_finite || !moves || !mask || !(search.t_min <= search.t_max)) return BXW_OK;
    if (blob->is_flat) bxw_walk_(&search, &line, &blob->meshes[blob->placements->mesh].tree, blob->placements);
    else bxw_walk_(&search, &line, &blob->scene->top, NULL);
    return BXW_OK;
}

/* Finds the closest hit on the objects whose mask shares a bit with `mask`, in a blob that opened. */
static inline bxw_status bxw_closest_hit(const bxw_blob *blob, const bxw_ray *ray, uint32_t mask, bxw_hit *hit) {
    bxw_world_ray wide = {{0, 0, 0}, ray->t_min, {0, 0, 0}, ray->t_max};
    for (int k = 0; k < 3; k++) wide.origin[k] = ray->origin[k], wide.direction[k] = ray->direction[k];
    return bxw_trace_(blob, &wide, mask, hit);
}

/* As bxw_closest_hit, for a ray in world coordinates. It keeps its precision in a far scene, recentred or not. */
static inline bxw_status bxw_closest_hit_world(const bxw_blob *blob, const bxw_world_ray *ray, uint32_t mask, bxw_hit *hit) {
    bxw_world_ray local = *ray;
    for (int k = 0; k < 3; k++) local.origin[k] -= blob->origin[k];
    return bxw_trace_(blob, &local, mask, hit);
}

#endif
