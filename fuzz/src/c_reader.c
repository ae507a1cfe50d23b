#include "boxwood.h"

/* Whether the bytes open. If they do, it traces the rays. */
int opens_in_c(const void *bytes, size_t size, const bxw_ray *rays, size_t count) {
    bxw_blob blob;
    bxw_hit hit;
    if (bxw_open(&blob, bytes, size) != BXW_OK) return 0;
    for (size_t index = 0; index < count; index++) bxw_closest_hit(&blob, &rays[index], BXW_ALL, &hit);
    return 1;
}
