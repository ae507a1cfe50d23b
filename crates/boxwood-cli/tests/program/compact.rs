use crate::common::{Folder, ray_file, row_of_triangles};
use boxwood::Ray;

fn with_both_forms() -> Folder {
    let folder = Folder::new();
    folder.write("row.obj", row_of_triangles(2000));
    folder.run("bake row.obj -o plain.bxw").succeeds();
    folder.run("bake row.obj -o compact.bxw --compact").succeeds();
    folder
}

#[test]
fn convert_goes_either_way_and_loses_nothing() {
    let folder = with_both_forms();
    folder.run("convert plain.bxw -o packed.bxw --compact").succeeds();
    folder.run("convert compact.bxw -o unpacked.bxw").succeeds();
    assert!(folder.read("packed.bxw") == folder.read("compact.bxw"));
    assert!(folder.read("unpacked.bxw") == folder.read("plain.bxw"));
    folder.run("convert plain.bxw -o plain.bxw --compact").exits(1).saying("also an input");
    folder.run("convert row.obj -o a.bxw").exits(1).saying("row.obj: not a Boxwood blob");
}

#[test]
fn inspect_differs_only_in_the_size_and_the_form() {
    let folder = with_both_forms();
    let mut expected = folder.inspect("plain.bxw");
    assert_eq!(expected["compact"], false);
    expected["compact"] = true.into();
    expected["bytes"] = folder.read("compact.bxw").len().into();
    assert_eq!(folder.inspect("compact.bxw"), expected);
    assert!(10 * folder.read("compact.bxw").len() < folder.read("plain.bxw").len());
}

#[test]
fn trace_and_render_give_the_same_files() {
    let folder = with_both_forms();
    let rays: Vec<_> =
        (0..99).map(|x| Ray::new([x as f32 * 0.3, 0.1, 1.0], [0.0, 0.0, -1.0])).collect();
    folder.write("rays.npy", ray_file(&rays));
    for form in ["plain", "compact"] {
        folder.run(&format!("trace {form}.bxw --rays rays.npy -o {form}.npy")).succeeds();
        folder.run(&format!("render {form}.bxw -o {form}.png --size 32x32")).succeeds();
    }
    assert!(folder.hits("compact.npy").iter().any(|hit| hit.is_hit()));
    assert!(folder.read("plain.npy") == folder.read("compact.npy"));
    assert!(folder.read("plain.png") == folder.read("compact.png"));
}
