//! `cargo xtask hardware-rays`: the GPU tests again, with the driver's ray queries in place of the kernels.

use crate::process::{Result, cargo, run};
use crate::tools::data;

/// The tests that trace rays, by the start of their names.
const TRACING: &str = "batches:: buffers:: cases::every_ray devices:: dynamic:: far:: flat:: frozen:: hardware:: hooks:: \
    instances:: large:: live:: one_model:: own_shader:: pairs:: random:: ray_rules:: refit:: shared_group:: \
    spawning:: splits:: watertight::";

/// What hardware rays do not promise, as `docs/hardware-rays.md` lists it. All of `seams::` is of the first kind.
const UP_TO_THE_DRIVER: [&str; 6] = [
    // Seams between objects, and outlines.
    "far_objects_keep_their_exact_places",
    "rays_along_the_faces_of_boxes",
    // Slivers.
    "no_ray_leaks_from_a_long_thin_tube",
    "short_rays_find_the_seam_between_long_strips",
    // Rays that start near a huge triangle.
    "the_distance_to_a_huge_floor_is_exact",
    "the_lift_from_a_wide_level_ground",
];

/// It fails on an adapter with no ray queries.
pub(crate) fn test() -> Result {
    let data = data()?;
    let mut test = cargo("test --workspace --all-features --test promises --test program --");
    test.args(data.as_ref().map(|_| "--include-ignored")).envs(data);
    test.args(TRACING.split_whitespace())
        .args(UP_TO_THE_DRIVER.iter().flat_map(|name| ["--skip", name]));
    run(test.env("BOXWOOD_HARDWARE_RAYS", "1").env("WGPU_BACKEND", "vulkan"))
}
