use crate::common::{Folder, ray_file};
use boxwood::Ray;
use boxwood::gpu::Choice;

#[test]
fn each_workload_has_a_row_for_every_choice_and_one_mark() {
    let table = Folder::with_square().run("bench square.bxw --size 20x12").succeeds().stdout;
    assert!(table.contains("240 camera rays") && table.contains("shuffled bounce rays"), "{table}");
    assert_eq!(table.matches("<- use this").count(), 3, "{table}");
    let rows = table.lines().filter_map(|row| row.split(' ').next()?.parse::<Choice>().ok());
    assert!(rows.eq((0..3).flat_map(|_| Choice::all())), "{table}");
}

#[test]
fn nothing_to_time_is_an_error_with_its_cause() {
    let folder = Folder::with_square();
    folder.write("none.npy", ray_file(&[]));
    folder.run("bench square.bxw --rays none.npy").exits(1).saying("none.npy: there are no rays");
    let away = "--size 8x8 --eye 0,0,50 --target 0,0,90";
    folder.run(&format!("bench square.bxw {away}")).exits(1).saying("the camera sees nothing");
    folder.write("one.npy", ray_file(&[Ray::new([0.0; 3], [1.0; 3])]));
    folder.run("bench square.bxw --rays one.npy --size 8x8").exits(2);
    folder.run_without_gpu("bench square.bxw").exits(1).saying("no adapter");
}
