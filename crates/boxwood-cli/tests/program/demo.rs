use crate::common::Folder;

#[test]
fn the_demo_leaves_a_sound_blob_and_a_green_picture_with_no_gpu() {
    let folder = Folder::new();
    let run = folder.run_without_gpu("demo -o new/garden --size 96x42 --samples 1").succeeds();
    assert!(run.stdout.contains("the CPU"), "{run:#?}");
    assert!(folder.inspect("new/garden/demo.bxw")["triangles"].as_u64() > Some(1_000_000));

    let pixels = folder.image("new/garden/demo.png").pixels;
    let green = pixels.iter().filter(|[red, green, blue]| green > red && green > blue);
    assert!(green.count() > pixels.len() / 3);
}
