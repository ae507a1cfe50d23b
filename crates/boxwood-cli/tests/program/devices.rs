use crate::common::Folder;

const RENDER: &str = "render square.bxw -o out.png --size 8x8";

#[test]
fn the_first_adapter_listed_is_the_one_used() {
    let folder = Folder::with_square();
    let listed = folder.run("devices").succeeds().stdout;
    folder.run(&format!("{RENDER} --device gpu")).succeeds().saying(listed.lines().next().unwrap());
}

#[test]
fn auto_takes_only_a_hardware_gpu() {
    let folder = Folder::with_square();
    let listed = folder.run("devices").succeeds().stdout;
    let hardware = listed.lines().any(|adapter| !adapter.contains("software"));
    folder.run(RENDER).succeeds().saying(if hardware { "on the GPU" } else { "on the CPU" });
}

#[test]
fn with_no_adapter_auto_takes_the_cpu_and_gpu_fails() {
    let folder = Folder::with_square();
    folder.run_without_gpu("devices").exits(1).saying("no adapter");
    folder.run_without_gpu(&format!("{RENDER} --device gpu")).exits(1).saying("no adapter");
    folder.run_without_gpu(RENDER).succeeds().saying("tracing on the CPU");
}

/// `BOXWOOD_HARDWARE_RAYS` says that the adapter has ray queries.
#[test]
fn hardware_rays_draw_the_kernels_picture_or_are_refused() {
    let folder = Folder::with_square();
    folder.run(&format!("{RENDER} --hardware-rays --device cpu")).exits(2);
    folder.run_without_gpu(&format!("{RENDER} --hardware-rays")).exits(1).saying("no adapter");
    folder.run(&format!("{RENDER} --hardware-rays --mode heat")).exits(2).saying("box tests");
    let adapters = boxwood::Gpu::adapters();
    let is_served =
        adapters[0].features().contains(boxwood::wgpu::Features::EXPERIMENTAL_RAY_QUERY);
    assert!(is_served || std::env::var_os("BOXWOOD_HARDWARE_RAYS").is_none());
    if !is_served {
        folder.run(&format!("{RENDER} --hardware-rays")).exits(1).saying("needs ray queries");
        return;
    }
    let view = cfg!(feature = "view").then_some("view --screenshot out.png --size 64x64");
    for command in [RENDER].into_iter().chain(view) {
        folder.run(command).succeeds();
        let expected = folder.image("out.png");
        let run = folder.run(&format!("{command} --hardware-rays")).succeeds();
        assert!(
            !run.stderr.contains("no effect")
                && folder.image("out.png").difference(&expected) < 0.5
        );
    }
    folder.run(&format!("{RENDER} --hardware-rays")).succeeds().saying("hardware rays");
}
