//! The examples' WGSL, which no compiler sees until they run.

use boxwood::format::gpu::{Limits, Packed};
use boxwood::{Builder, Geometry};
use boxwood_shaders::{Kernel, Shader};
use naga::valid::{Capabilities, ValidationFlags, Validator};

#[test]
fn every_example_shader_is_valid() {
    let blob = Builder::default().build(Geometry::default()).unwrap();
    let packed = Packed::with_solids(&blob, Limits::default()).unwrap();
    let shader = Shader::new(Kernel::Wide, packed.shape()).unwrap().with_group(1);
    for (name, shader, own) in [
        (
            "cloth",
            shader,
            concat!(
                include_str!("../examples/cloth.wgsl"),
                include_str!("../examples/common/daylight.wgsl")
            ),
        ),
        ("foliage", shader.with_filter(), include_str!("../examples/foliage.wgsl")),
        ("particles", shader, include_str!("../examples/particles.wgsl")),
        ("path_tracer", shader, include_str!("../examples/path_tracer.wgsl")),
        ("raw_webgpu", shader, include_str!("../examples/raw_webgpu.wgsl")),
        ("streaming", shader, include_str!("../examples/streaming.wgsl")),
        ("spheres", shader.with_intersector(), include_str!("../examples/spheres.wgsl")),
    ] {
        let source = [own, include_str!("../examples/common/canvas.wgsl"), &shader.library()];
        let source = source.concat();
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&source)));
        Validator::new(ValidationFlags::all(), Capabilities::default())
            .validate(&module)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&source)));
    }
}
