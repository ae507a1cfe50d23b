//! Prints what mesh files hold: `cargo run -p mesh-import --example summary -- FILE...`

use std::process::ExitCode;

use mesh_import::Scene;

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args_os().skip(1) {
        match mesh_import::import(path) {
            Ok(scene) => print_summary(&scene),
            Err(error) => {
                eprintln!("error: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

fn print_summary(scene: &Scene) {
    let mut triangles = 0;
    let mut min = [f32::INFINITY; 3];
    let mut max = [f32::NEG_INFINITY; 3];
    for object in &scene.objects {
        let mesh = &scene.meshes[object.mesh];
        triangles += mesh.triangles.len();
        for &vertex in mesh.triangles.as_flattened() {
            let [x, y, z] = mesh.positions[vertex as usize];
            for axis in 0..3 {
                let row = object.transform.map(|column| column[axis]);
                let value = row[0] * x + row[1] * y + row[2] * z + row[3];
                min[axis] = min[axis].min(value);
                max[axis] = max[axis].max(value);
            }
        }
    }
    let meshes = scene.meshes.len();
    let objects = scene.objects.len();
    println!("{meshes} meshes, {objects} objects, {triangles} triangles from {min:?} to {max:?}");
    for warning in &scene.warnings {
        eprintln!("warning: {warning}");
    }
}
