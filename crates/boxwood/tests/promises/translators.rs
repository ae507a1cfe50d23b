//! Every shader gets through the translators that stand between WGSL and users' drivers.

use crate::support::meshes;
use boxwood::Kernel;
use boxwood::format::gpu::{Layout, Packed, Storage};
use boxwood_shaders::{DYNAMIC, Shader, batch, grouping};
use fastrand::Rng;
use naga::back::{glsl, hlsl, msl, pipeline_constants::process_overrides};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Block, Expression, Function, Module, Statement, TypeInner};

const HOOKS: &str = "fn bxw_filter(hit: BxwHit) -> bool { return bxw_normal(hit).y > 0.0; }
    fn bxw_intersect(ray: BxwRay, instance: u32, primitive: u32) -> vec3f { return ray.origin; }";

/// Modules that together hold every file of the library, under each setting of its switches.
fn modules() -> Vec<(String, String)> {
    let mesh = meshes::soup(&mut Rng::with_seed(1), 10);
    let blob = mesh.build();
    let mut all =
        vec![("dynamic".into(), DYNAMIC.into()), ("grouping".into(), grouping::WGSL.into())];
    let paged = [Storage::FourPages, Storage::SixPages].into_iter().cycle();
    for (&kernel, storage) in Kernel::ALL.iter().zip(paged) {
        let plain = Packed::new(&blob, kernel.layout(), Default::default()).unwrap().shape();
        let mut full = plain;
        full.storage = storage;
        full.is_instanced = true;
        full.is_indexed = true;
        full.has_custom = true;
        full.has_unhittable = true;
        let full = Shader::new(kernel, full).unwrap().with_filter().with_counters();
        let plain = Shader::new(kernel, plain).unwrap();
        all.push((
            format!("{kernel}"),
            plain.with_group(1).batch() + include_str!("own_shader.wgsl"),
        ));
        all.push((format!("{kernel}, full"), full.batch() + batch::GROUPED + HOOKS));
    }
    let shape = Packed::new(&blob, Kernel::Wide.layout(), Default::default()).unwrap().shape();
    all.push((
        "refilled".into(),
        Shader::new(Kernel::Wide, shape).unwrap().batch() + batch::REFILLED,
    ));
    let plain = Packed::with_solids(&blob, Default::default()).unwrap().shape();
    let mut full = plain;
    full.storage = Storage::SixPages;
    full.is_instanced = true;
    full.is_indexed = true;
    full.has_custom = true;
    for (name, shape) in [("points", plain), ("points, full", full)] {
        all.push((name.into(), Shader::new(Kernel::Wide, shape).unwrap().point_batch().unwrap()));
    }
    all
}

pub(crate) fn parse(name: &str, wgsl: &str) -> (Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(wgsl);
    let module = module.unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(wgsl)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module);
    (module, info.unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(wgsl))))
}

/// The module of one entry point alone, as a pipeline gets it.
pub(crate) fn specialize(
    (module, info): &(Module, ModuleInfo),
    entry: &naga::EntryPoint,
) -> (Module, ModuleInfo) {
    let (module, info) =
        process_overrides(module, info, Some((entry.stage, &entry.name)), &Default::default())
            .unwrap();
    (module.into_owned(), info.into_owned())
}

pub(crate) fn to_metal((module, info): &(Module, ModuleInfo)) -> String {
    let options = msl::Options {
        lang_version: (2, 1),
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    msl::write_string(module, info, &options, &Default::default()).unwrap().0
}

#[test]
fn every_entry_point_translates_to_msl_hlsl_and_glsl() {
    for (name, wgsl) in modules() {
        let whole = parse(&name, &wgsl);
        for entry in &whole.0.entry_points {
            let own @ (module, info) = &specialize(&whole, entry);
            let mut direct3d = String::new();
            let mut opengl = String::new();
            hlsl::Writer::new(&mut direct3d, &Default::default(), &Default::default())
                .write(module, info, None)
                .unwrap();
            let pipeline = glsl::PipelineOptions {
                shader_stage: entry.stage,
                entry_point: entry.name.clone(),
                multiview: None,
            };
            let options = glsl::Options::default();
            glsl::Writer::new(&mut opengl, module, info, &options, &pipeline, Default::default())
                .unwrap()
                .write()
                .unwrap();
            let metal = to_metal(own);
            let entry = &entry.name;
            assert!(
                metal.contains(entry) && direct3d.contains(entry) && opengl.contains("void main()"),
                "{name}, {entry}"
            );
        }
    }
}

/// The stores in `block` that pick a lane of a vector, or a column of a matrix, at run time.
fn indexed_stores(
    module: &Module,
    function: &Function,
    info: &naga::valid::FunctionInfo,
    block: &Block,
) -> usize {
    let is_indexed = |mut pointer| loop {
        match function.expressions[pointer] {
            Expression::AccessIndex { base, .. } => pointer = base,
            Expression::Access { base, .. } => {
                let target = info[base].ty.inner_with(&module.types).pointer_base_type().unwrap();
                if let TypeInner::Vector { .. } | TypeInner::Matrix { .. } =
                    target.inner_with(&module.types)
                {
                    return true;
                }
                pointer = base;
            }
            _ => return false,
        }
    };
    let count = |statement: &Statement| match statement {
        Statement::Store { pointer, .. } => usize::from(is_indexed(*pointer)),
        Statement::Block(inner) => indexed_stores(module, function, info, inner),
        Statement::If { accept, reject, .. } => {
            [accept, reject].map(|each| indexed_stores(module, function, info, each)).iter().sum()
        }
        Statement::Loop { body, continuing, .. } => {
            [body, continuing].map(|each| indexed_stores(module, function, info, each)).iter().sum()
        }
        Statement::Switch { cases, .. } => {
            cases.iter().map(|case| indexed_stores(module, function, info, &case.body)).sum()
        }
        _ => 0,
    };
    block.iter().map(count).sum()
}

fn functions_that_fxc_refuses(name: &str, wgsl: &str) -> Vec<String> {
    let (module, info) = &parse(name, wgsl);
    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entries = module
        .entry_points
        .iter()
        .enumerate()
        .map(|(at, entry)| (&entry.function, info.get_entry_point(at)));
    let refused = helpers
        .chain(entries)
        .filter(|(function, info)| indexed_stores(module, function, info, &function.body) > 0);
    refused.filter_map(|(function, _)| function.name.clone()).collect()
}

#[test]
fn nothing_stores_to_a_vector_by_a_run_time_index() {
    let example =
        "fn bad(at: u32) { var lanes: array<vec4u, 2>; if at < 4u { lanes[0][at] = 1u; } }";
    assert_eq!(functions_that_fxc_refuses("example", example), ["bad"]);
    for (name, wgsl) in modules() {
        assert_eq!(functions_that_fxc_refuses(&name, &wgsl), [""; 0], "{name}");
    }
}

/// The bits of every float that is left once constants are folded.
fn floats((module, _): &(Module, ModuleInfo)) -> Vec<u32> {
    let functions = module
        .functions
        .iter()
        .map(|(_, function)| function)
        .chain(module.entry_points.iter().map(|entry| &entry.function));
    let expressions = functions
        .flat_map(|function| function.expressions.iter())
        .chain(module.global_expressions.iter());
    let float = |(_, expression): (_, &Expression)| match expression {
        Expression::Literal(naga::Literal::F32(value)) => Some(value.to_bits()),
        _ => None,
    };
    let mut all: Vec<_> = expressions.filter_map(float).collect();
    all.sort_unstable();
    all
}

fn compose(modules: [(&str, &str); 2], strip: bool) -> String {
    let mut resolver = wesl::VirtualResolver::new();
    for (path, text) in modules {
        resolver.add_module(path.parse().unwrap(), text.into());
    }
    let mut compiler = wesl::Wesl::new("").set_custom_resolver(resolver);
    let composed = compiler.use_stripping(strip).compile(&modules[0].0.parse().unwrap());
    composed.unwrap_or_else(|error| panic!("{error}")).to_string()
}

#[test]
fn the_wesl_compiler_reads_every_number_as_wgpu_does() {
    for (name, wgsl) in modules() {
        let composed = compose([("package::main", &wgsl), ("package::unused", "")], false);
        assert_eq!(floats(&parse(&name, &composed)), floats(&parse(&name, &wgsl)), "{name}");
    }
}

#[test]
fn a_wesl_module_imports_the_library_and_gives_it_a_filter() {
    let user = "import package::boxwood::{BxwRay, BxwHit, BXW_FAR, bxw_closest_hit, bxw_spawn_origin};
        fn bxw_filter(hit: BxwHit) -> bool { return hit.u < 0.4375; }
        @fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(bxw_spawn_origin(bxw_closest_hit(BxwRay(at.xyz, 0.0, at.zyx, BXW_FAR)), at.xyz), 1.0);
        }";
    let mesh = meshes::soup(&mut Rng::with_seed(1), 10);
    let blob = mesh.build();
    let packed = Packed::new(&blob, Layout::Wide, Default::default()).unwrap();
    let shader =
        Shader::new(Kernel::Wide, packed.shape()).unwrap().with_filter().with_first_binding(100);
    let library = shader.wesl_module("package::main").unwrap();
    let composed = compose([("package::main", user), ("package::boxwood", &library)], true);
    let floats = floats(&parse("composed", &composed));
    assert!([f32::MAX, 0.4375].iter().all(|value| floats.contains(&value.to_bits())));
}
