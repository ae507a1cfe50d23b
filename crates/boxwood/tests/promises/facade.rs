//! What the facade adds for front ends: loading by path, warnings, one error, and the automatic tracer.

use boxwood::{
    AutoTracer, Builder, Error, Geometry, Hit, Processor, Ray, RayQuery, Warning, WorldRay, format,
    wgpu,
};
use std::fs;

/// A square on a map grid, 2 cm wide and 0.25 up, and a triangle without area.
const FAR_SQUARE: &str = "v 500000.01 5400000.01 0.25\nv 500000.03 5400000.01 0.25\n\
    v 500000.03 5400000.03 0.25\nv 500000.01 5400000.03 0.25\nf 1 2 3 4\nf 1 1 2\n";

#[test]
fn a_mesh_and_its_blob_load_alike_and_take_world_rays_on_any_processor() -> Result<(), Error> {
    let folder = tempfile::tempdir()?;
    let mesh = folder.path().join("square.obj");
    fs::write(&mesh, FAR_SQUARE)?;
    let baked = boxwood::load(&mesh)?;
    assert_eq!(baked.warnings, [Warning::Unhittable { count: 1 }]);
    assert_eq!(baked.scene.unwrap().meshes.len(), 1);

    // A blob is known by its first bytes too.
    let saved = folder.path().join("square.data");
    baked.blob.save(&saved)?;
    let loaded = boxwood::load(&saved)?;
    assert!(loaded.scene.is_none() && loaded.warnings.is_empty());
    assert_eq!(loaded.blob.to_bytes(), baked.blob.to_bytes());

    let down = |y: f64| WorldRay::new([500_000.02, 5_400_000.0 + y, 2.25], [0.0, 0.0, -1.0]);
    let rays = [down(0.011), down(0.029), down(0.009), down(0.031), down(0.02).within(0.0, 1.9)];
    for processor in [Processor::Auto, Processor::Gpu, Processor::Cpu] {
        let tracer = AutoTracer::with_options(loaded.blob.clone(), processor)?;
        let hits = tracer.trace(&rays, RayQuery::CLOSEST)?;
        assert_eq!([hits[0].t, hits[1].t], [2.0; 2], "{processor:?}");
        assert_eq!(hits[2..], [Hit::MISS; 3], "{processor:?}");
        let point = tracer.blob().to_world(tracer.blob().position(&hits[0]).unwrap());
        assert!((point[1] - 5_400_000.011).abs() < 1e-6, "{point:?}");

        // A ray in `f32` counts from the world's origin too. Its own steps here are 3 cm and 50 cm.
        let slanted = Ray::new([500_000.0, 5_400_000.0, 1.25], [0.02, 0.02, -1.0]);
        assert_eq!(tracer.trace(&[slanted], RayQuery::CLOSEST)?[0].t, 1.0, "{processor:?}");

        let is_on_gpu = tracer.gpu().is_some();
        assert!(processor == Processor::Auto || is_on_gpu == (processor == Processor::Gpu));
        assert_eq!(tracer.fallback_reason().is_some(), processor == Processor::Auto && !is_on_gpu);
    }
    Ok(())
}

#[test]
fn an_error_in_loading_names_the_file_once() {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in
        [("cut.bxw", "\u{89}B"), ("bad.obj", "f 1 2 3\n"), ("what.txt", ""), ("bare", "")]
    {
        let path = folder.path().join(name);
        let missing = boxwood::load(&path).unwrap_err();
        assert!(matches!(&missing, Error::File { cause, .. } if matches!(**cause, Error::Io(_))));
        fs::write(&path, contents).unwrap();
        for error in [missing, boxwood::load(&path).unwrap_err()] {
            assert_eq!(error.to_string().matches(name).count(), 1, "{error}");
        }
    }
}

#[test]
fn warnings_about_another_scenes_blob_do_not_panic() -> Result<(), Error> {
    let options = Default::default();
    let scene = boxwood::import::import_bytes("a.obj", FAR_SQUARE.as_bytes(), &options, |_| None)?;
    let other = Builder::default().build(Geometry::unindexed(&[[0.0; 3]; 30])?)?;
    assert!(boxwood::bake_warnings(&scene, &other).contains(&Warning::Unhittable { count: 10 }));
    Ok(())
}

#[test]
fn a_blob_without_geometry_is_refused_and_a_lost_device_is_an_error() -> Result<(), Error> {
    let corners = [[-1.0, -1.0, 2.0], [1.0, -1.0, 2.0], [0.0, 1.0, 2.0]];
    let blob = Builder::default().build(Geometry::unindexed(&corners)?)?;
    let bare = AutoTracer::new(blob.clone().without_geometry());
    assert!(matches!(bare, Err(Error::Blob(format::Error::NoGeometry))));

    let tracer = AutoTracer::with_options(blob, Processor::Gpu)?;
    let rays = [WorldRay::new([0.0; 3], [0.0, 0.0, 1.0])];
    assert!(tracer.trace(&rays, RayQuery::CLOSEST)?[0].is_hit());
    let device = &tracer.gpu().unwrap().device;
    device.destroy();
    // A real loss is announced at once, and this one only in a poll.
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    let error = tracer.trace(&rays, RayQuery::CLOSEST).unwrap_err();
    assert!(matches!(error, Error::Device { .. }) && error.to_string().contains("lost"), "{error}");
    Ok(())
}
