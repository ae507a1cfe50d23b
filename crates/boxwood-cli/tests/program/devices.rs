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
