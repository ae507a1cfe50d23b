//! Every query on the CPU, and every conversion for the GPU.

use bvh_format::gpu::{Layout, Limits, Packed};
use bvh_format::{Aabb, Blob, Face, Hit, Ray, RayQuery};
use bvh_query::{CpuTracer, Region};

/// A few rays that go through the scene, along an axis and across.
pub(crate) fn rays(blob: &Blob<'_>) -> Vec<Ray> {
    let roots = blob.meshes().filter_map(|mesh| mesh.tree().bounds()).take(1);
    let through = |Aabb { min, max }| {
        let middle = [0, 1, 2].map(|k| min[k] / 2.0 + max[k] / 2.0);
        let diagonal = [0, 1, 2].map(|k| max[k] / 2.0 - min[k] / 2.0);
        [Ray::new(min, diagonal), Ray::new(middle, [0.0, -1.0, 0.0])]
    };
    let fixed = Ray::new([0.1, 0.2, 0.3], [0.5, 0.4, -0.7]);
    blob.bounds().into_iter().chain(roots).flat_map(through).chain([fixed]).collect()
}

/// Runs every query and conversion. None may panic, or return an instance or a triangle that does
/// not exist.
pub(crate) fn run_all_queries(blob: &Blob<'_>) {
    for layout in [Layout::Wide, Layout::Binary, Layout::Escape] {
        for binding_bytes in [1 << 10, 1 << 27] {
            let mut limits = Limits::default();
            limits.binding_bytes = binding_bytes;
            let Ok(packed) = Packed::new(blob, layout, limits) else { continue };
            for buffer in packed.buffers() {
                assert!(buffer.size <= binding_bytes);
                let fits = |(at, bytes): &(u64, &[u8])| at + bytes.len() as u64 <= buffer.size;
                assert!(buffer.writes.iter().all(fits));
            }
        }
    }

    let Ok(plain) = CpuTracer::with_intersector(blob, |_, _, _| Some([1.0, 0.0, 0.0])) else {
        return assert!(!blob.has_geometry());
    };
    let exists = |instance, triangle| {
        assert!(triangle < blob.instance(instance).unwrap().triangle_count());
    };
    let check = |hit: Hit| {
        exists(hit.instance, hit.triangle);
        _ = (blob.position(&hit), blob.normal(&hit), blob.spawn_origin(&hit, [1.0; 3]));
    };
    let prepared = plain.clone().prepared();
    let rays = rays(blob);
    for ray in &rays {
        for cpu in [&plain, &prepared] {
            let queries = [RayQuery::CLOSEST, RayQuery::ANY.with_culling(Face::Back).with_mask(1)];
            queries.into_iter().filter_map(|query| cpu.hit(ray, query)).for_each(check);
            cpu.closest_point(ray.origin).inspect(|near| exists(near.instance, near.triangle));
            cpu.instances_around(ray.origin).into_iter().for_each(|one| exists(one, 0));
            cpu.winding_number(ray.origin);
        }
    }
    let work = plain.work(&rays, RayQuery::CLOSEST);
    assert!(work.iter().all(|ray| u64::from(ray.triangles) <= blob.max_tests()));
    let ray = rays[rays.len() / 2];
    plain.all_hits(&ray, RayQuery::CLOSEST).into_iter().for_each(check);
    let cube = Aabb::new([-1.0; 3], [1.0; 3]);
    let identity = [0, 1, 2, 3].map(|row| [0, 1, 2, 3].map(|k| f32::from(k == row)));
    for region in [cube.into(), Region::sphere(ray.origin, 1.0), Region::frustum(identity)] {
        plain.triangles_in(region).into_iter().for_each(|(one, triangle)| exists(one, triangle));
        plain.instances_in(region);
    }
}
