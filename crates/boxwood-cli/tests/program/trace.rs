use crate::common::{Folder, SQUARE, npy, ray_file};
use boxwood::{Hit, Kernel, Ray};

const TRACE: &str = "trace square.bxw --rays rays.npy -o hits.npy";
const ON_CPU: &str = "trace square.bxw --rays rays.npy -o hits.npy --device cpu";

/// Straight down at the square, each from a height of its own. Every third one passes it by.
fn rays(count: usize) -> Vec<Ray> {
    let ray =
        |at: usize| Ray::new([[0.5, -0.75, 7.0][at % 3], -0.5, at as f32 + 1.0], [0.0, 0.0, -1.0]);
    (0..count).map(ray).collect()
}

#[track_caller]
fn assert_hits_are_right(folder: &Folder, count: usize) {
    let hits = folder.hits("hits.npy");
    assert_eq!(hits.len(), count);
    for (at, hit) in hits.into_iter().enumerate() {
        let Some(&(u, v)) = [(0.5, 0.25), (0.125, 0.125)].get(at % 3) else {
            assert_eq!(hit, Hit::MISS);
            continue;
        };
        assert_eq!((hit.triangle, hit.instance), (at as u32 % 3, 0), "ray {at}");
        let errors = [hit.t / (at as f32 + 1.0) - 1.0, hit.u - u, hit.v - v];
        assert!(errors.iter().all(|error| error.abs() < 1e-6), "ray {at}: {hit:?}");
    }
}

#[test]
fn the_cpu_and_every_kernel_give_the_right_hits() {
    let folder = Folder::with_square();
    folder.write("rays.npy", ray_file(&rays(100)));
    folder.run(ON_CPU).succeeds().saying("tracing on the CPU");
    assert_hits_are_right(&folder, 100);
    for kernel in Kernel::ALL {
        let run = folder.run(&format!("{TRACE} --device gpu --kernel {kernel}")).succeeds();
        run.saying("tracing on the GPU").saying(&format!("{kernel} kernel"));
        assert_hits_are_right(&folder, 100);
    }
}

#[test]
fn rays_that_can_hit_nothing_are_warned_of() {
    let folder = Folder::with_square();
    let mut rays = rays(9);
    let run = folder.write("rays.npy", ray_file(&rays)).run(ON_CPU).succeeds();
    assert!(!run.stderr.contains("warning"), "{run:#?}");

    rays[3].origin[0] = f32::NAN;
    rays[4].direction = [0.0; 3];
    rays[6] = rays[6].within(2.0, 1.0);
    rays[7] = rays[7].within(-2.0, -1.0);
    let run = folder.write("rays.npy", ray_file(&rays)).run(ON_CPU).succeeds();
    run.saying("warning: rays.npy: 4 rays with").saying("first in row 3");
}

#[test]
fn any_hit_need_not_be_the_closest_but_misses_nothing() {
    let folder = Folder::new();
    let layers = format!("{SQUARE}v -1 -1 0.001\nv 1 -1 0.001\nv 1 1 0.001\nf 5 6 7\n");
    folder.write("a.obj", layers).run("bake a.obj -o square.bxw").succeeds();
    folder.write("rays.npy", ray_file(&rays(3))).run(&format!("{ON_CPU} --any-hit")).succeeds();
    let triangles: Vec<_> = folder.hits("hits.npy").iter().map(|hit| hit.triangle).collect();
    assert!(matches!(triangles[..], [0 | 2, 1, u32::MAX]), "{triangles:?}");
}

#[test]
fn rays_are_read_in_both_widths_byte_orders_and_array_orders() {
    let folder = Folder::with_square();
    for descr in ["<f4", ">f4", "<f8", ">f8"] {
        for fortran in [false, true] {
            folder.write("rays.npy", encode(&rays(10), descr, fortran)).run(ON_CPU).succeeds();
            assert_hits_are_right(&folder, 10);
        }
    }
}

#[test]
fn hits_keep_their_order_across_batches() {
    let folder = Folder::with_square();
    let count = (1 << 20) + 5;
    for fortran in [false, true] {
        folder.write("rays.npy", encode(&rays(count), "<f4", fortran)).run(ON_CPU).succeeds();
        assert_hits_are_right(&folder, count);
    }
}

fn encode(rays: &[Ray], descr: &str, fortran: bool) -> Vec<u8> {
    let values: &[f32] = bytemuck::cast_slice(rays);
    let mut data = Vec::new();
    for at in 0..values.len() {
        let value = values[if fortran { at % rays.len() * 8 + at / rays.len() } else { at }];
        match descr {
            "<f4" => data.extend(value.to_le_bytes()),
            ">f4" => data.extend(value.to_be_bytes()),
            "<f8" => data.extend(f64::from(value).to_le_bytes()),
            _ => data.extend(f64::from(value).to_be_bytes()),
        }
    }
    npy(descr, fortran, &format!("({}, 8)", rays.len()), &data)
}

#[test]
fn rays_need_no_range_and_the_hits_keep_their_shape() {
    let folder = Folder::with_square();
    let rows: Vec<f32> =
        rays(6).iter().flat_map(|ray| [ray.origin, ray.direction].concat()).collect();
    let columns: Vec<f32> = (0..36).map(|at| rows[at % 6 * 6 + at / 6]).collect();
    for (shape, fortran, values, sides) in [
        ("(6, 6)", false, &rows[..], &[6][..]),
        ("(2, 1, 3, 6)", false, &rows, &[2, 1, 3]),
        ("(2, 3, 6)", true, &columns, &[2, 3]),
        ("(6,)", false, &rows[..6], &[]),
        ("(4, 0, 6)", false, &[], &[4, 0]),
    ] {
        folder.write("rays.npy", npy("<f4", fortran, shape, bytemuck::cast_slice(values)));
        folder.run(ON_CPU).succeeds();
        assert_hits_are_right(&folder, values.len() / 6);
        let header = npyz::NpyHeader::from_reader(&folder.read("hits.npy")[..]).unwrap();
        assert_eq!((header.shape(), header.order() == npyz::Order::Fortran), (sides, fortran));
    }
}

#[test]
fn swapped_columns_are_suspected_when_nearly_every_range_is_empty() {
    let folder = Folder::with_square();
    for (t_min, t_max) in [(f32::INFINITY, 0.0), (0.0, 0.0), (-1.0, 0.0)] {
        let mut rays: Vec<_> = rays(20).iter().map(|ray| ray.within(t_min, t_max)).collect();
        rays[0] = rays[0].within(0.0, 9.0);
        let run = folder.write("rays.npy", ray_file(&rays)).run(ON_CPU).succeeds();
        run.saying("19 of 20 rays have an empty range").saying("origin, t_min, direction, t_max");
    }
}

#[test]
fn no_rays_give_no_hits() {
    let folder = Folder::with_square();
    for device in ["cpu", "gpu"] {
        folder
            .write("rays.npy", ray_file(&[]))
            .run(&format!("{TRACE} --device {device}"))
            .succeeds();
        assert_eq!(folder.hits("hits.npy"), []);
    }
}

#[test]
fn a_broken_ray_file_is_explained_and_leaves_no_output() {
    let folder = Folder::with_square();
    let whole = ray_file(&rays(4));
    for (bytes, message) in [
        (&whole[..200], "byte 200: the file is cut short; with 4 rays it would end at byte 256"),
        (&whole[..40], "byte 40: the header is cut short"),
        (b"", "header: not an array"),
        (b"0,0,1,0,0,0,-1,inf\n", "header: not an array"),
        (&npy("<f4", false, "(4, 8", &[0; 128]), "header: not an array"),
        (&npy("<f4", false, "(6, 4)", &[0; 96]), "header: the shape is [6, 4]"),
        (&npy("<f4", false, "()", &[0; 4]), "header: the shape is []"),
        (&npy("<f4", false, "(4294967296, 4294967296, 0, 6)", &[]), "header: the shape"),
        (b"PK\x03\x04\x14\0\0\0", "header: this is an .npz archive"),
        (&npy("<f4", false, &"(".repeat(60), &[]), "header: not an array"),
        (b"\x93NUMPY\x02\0\0\0\0\xf0", "header: it has 4026531840 bytes"),
        (&npy("<f4", false, "(9223372036854775808, 8)", &[]), "byte 128: the file is cut short"),
        (&npy("<i4", false, "(4, 8)", &[0; 128]), "header: the type is '<i4'"),
        (&npy("<f8", true, "(1000000000000000000, 8)", &[]), "byte 128: the file is cut short"),
    ] {
        folder
            .write("rays.npy", bytes)
            .run(ON_CPU)
            .exits(1)
            .saying(&format!("rays.npy: {message}"));
        assert_eq!(folder.names(), ["rays.npy", "square.bxw", "square.obj"]);
    }
}

#[cfg(unix)]
#[test]
fn rays_can_come_from_a_pipe_and_its_early_end_is_noticed() {
    use crate::common::Run;
    use std::{io::Write, process::Stdio};

    let folder = Folder::with_square();
    let whole = ray_file(&rays(4));
    let feed = |bytes: &[u8]| {
        let mut command = folder.command(&ON_CPU.replace("rays.npy", "/dev/stdin"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(bytes).unwrap();
        Run::from(child.wait_with_output().unwrap())
    };
    feed(&whole[..200]).exits(1).saying("byte 200: the file is cut short");
    assert_eq!(folder.names(), ["square.bxw", "square.obj"]);
    feed(&whole).succeeds();
    assert_hits_are_right(&folder, 4);
}

#[test]
fn a_kernel_must_exist_and_be_for_a_gpu() {
    let folder = Folder::new();
    folder.run(&format!("{ON_CPU} --kernel wide")).exits(2).saying("--kernel");
    folder.run(&format!("{TRACE} --kernel narrow")).exits(2).saying("stackless");
}
