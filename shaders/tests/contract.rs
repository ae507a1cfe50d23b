//! The WGSL's structs, constants and entry points are those that Rust defines, as naga reads them.

use boxwood_shaders::batch::{self, Query, RayCost};
use boxwood_shaders::{DYNAMIC, Error, Kernel, Shader, grouping};
use bvh_format::gpu::contract::dynamic::{self, Job, Step};
use bvh_format::gpu::contract::wide::{self, TrianglePair, WideNode};
use bvh_format::gpu::contract::{
    BOX_MARGIN, ESCAPE_COUNT_BITS, SceneUniform, SolidRecord, vec4s_of,
};
use bvh_format::gpu::dynamic::{Contents, Planner};
use bvh_format::gpu::{EscapeNode, Packed, Shape};
use bvh_format::records::*;
use bvh_format::solid::{Cap, FaceFlags, SolidNode};
use bvh_format::{Blob, Hit, Node, Ray};
use naga::{Expression, Literal, Module, TypeInner};
use std::collections::BTreeMap;
use std::mem::offset_of;

/// Each field's name and offset, and the size of the whole.
type Fields = (Vec<(String, usize)>, usize);

macro_rules! fields {
    ($ty:ty: $($field:ident),+) => {
        (vec![$((stringify!($field).to_owned(), offset_of!($ty, $field))),+], size_of::<$ty>())
    };
}

fn parse(wgsl: &str) -> Module {
    naga::front::wgsl::parse_str(wgsl).unwrap_or_else(|e| panic!("{}", e.emit_to_string(wgsl)))
}

fn structs(module: &Module) -> BTreeMap<&str, Fields> {
    let mut all = BTreeMap::new();
    for (_, ty) in module.types.iter() {
        if let (Some(name), TypeInner::Struct { members, span }) = (&ty.name, &ty.inner) {
            let fields = members.iter().map(|at| (at.name.clone().unwrap(), at.offset as usize));
            all.insert(name.as_str(), (fields.collect(), *span as usize));
        }
    }
    all
}

/// The bits of each scalar constant.
fn constants(module: &Module) -> BTreeMap<&str, u32> {
    let mut all = BTreeMap::new();
    for (_, constant) in module.constants.iter() {
        let bits = match module.global_expressions[constant.init] {
            Expression::Literal(Literal::U32(value)) => value,
            Expression::Literal(Literal::F32(value)) => value.to_bits(),
            _ => continue,
        };
        all.insert(constant.name.as_deref().unwrap(), bits);
    }
    all
}

/// Each entry point's workgroup size.
fn entry_points(module: &Module) -> BTreeMap<&str, u32> {
    module.entry_points.iter().map(|entry| (&*entry.name, entry.workgroup_size[0])).collect()
}

fn wide_shape() -> Shape {
    Planner::new(Contents::new(), 0, Default::default()).unwrap().1.shape()
}

fn offsets((fields, size): &Fields) -> (Vec<usize>, usize) {
    (fields.iter().map(|(_, offset)| *offset).collect(), *size)
}

/// For a WGSL struct that holds only the first vec4 of a record.
fn first_vec4((fields, _): Fields) -> Fields {
    (fields, 16)
}

#[test]
fn the_scene_and_its_records_match() {
    let module = parse(include_str!("../wgsl/storage/contract.wgsl"));
    let scene = fields!(SceneUniform: top_nodes, top_node_count, top_order, order, positions,
        triangles, meshes, parts, placements, instances, instance_count, spawn_scale, entries, pairs,
        page_bits, data_start, vertex_rounding, zero, solids, padding);
    let mesh = fields!(MeshRecord: tree, parts, triangles, positions, primitives, unhittable,
        flags, reserved);
    let expected = BTreeMap::from([
        ("BxwScene", scene),
        ("BxwNode", fields!(Node: min, index, max, count)),
        ("BxwSpan", fields!(Span: first, count)),
        ("BxwTreeRecord", fields!(TreeRecord: nodes, order, depth, max_leaf)),
        ("BxwMeshRecord", mesh),
        ("BxwPlacement", first_vec4(fields!(PlacementRecord: mesh, instance, mask, flags))),
        ("BxwPart", first_vec4(fields!(PartRecord: primitives, instance, flags))),
        ("BxwInstance", fields!(InstanceRecord: number, placement, part)),
    ]);
    assert_eq!(structs(&module), expected);
    let escape = fields!(EscapeNode: min, escape, max, slots);
    assert_eq!(offsets(&expected["BxwNode"]), offsets(&escape));

    let vec4s = |bytes: usize| bytes as u32 / 16;
    let expected = BTreeMap::from([
        ("BXW_NODE_VEC4S", vec4s_of::<Node>()),
        ("BXW_ESCAPE_COUNT_BITS", ESCAPE_COUNT_BITS),
        ("BXW_BOX_MARGIN", BOX_MARGIN.to_bits()),
        ("BXW_MESH_VEC4S", vec4s_of::<MeshRecord>()),
        ("BXW_MESH_CUSTOM", MeshRecord::CUSTOM),
        ("BXW_MESH_DEFORMABLE", MeshRecord::DEFORMABLE),
        ("BXW_PLACEMENT_VEC4S", vec4s_of::<PlacementRecord>()),
        ("BXW_PLACEMENT_TO_MESH", vec4s(offset_of!(PlacementRecord, to_mesh))),
        ("BXW_PLACEMENT_TO_WORLD", vec4s(offset_of!(PlacementRecord, to_world))),
        ("BXW_PART_VEC4S", vec4s_of::<PartRecord>()),
        ("BXW_PART_TRANSFORM", vec4s(offset_of!(PartRecord, transform))),
        ("BXW_OPAQUE", PartRecord::OPAQUE),
        ("BXW_MIRRORED", PartRecord::MIRRORED),
        ("BXW_INSTANCE_WORDS", size_of::<InstanceRecord>() as u32 / 4),
        ("BXW_WIDE_NODE_VEC4S", vec4s_of::<WideNode>()),
        ("BXW_WIDE_NODE_CHILDREN", vec4s(offset_of!(WideNode, children))),
        ("BXW_PAIR_VEC4S", vec4s_of::<TrianglePair>()),
        ("BXW_LINK_INDEX_BITS", wide::LINK_INDEX_BITS),
        ("BXW_PLACEMENT", wide::PLACEMENT),
        ("BXW_LEAF", wide::LEAF),
        ("BXW_NO_CHILD", wide::NO_CHILD),
        ("BXW_EMPTY_PLANE", wide::EMPTY_PLANE.to_bits()),
        ("BXW_PENDING_BITS", wide::PENDING_BITS),
        ("BXW_ROTATION_BITS", wide::ROTATION_BITS),
        ("BXW_LAST_IN_LEAF", wide::LAST_IN_LEAF),
        ("BXW_MESH_RADIUS_WORD", wide::MESH_RADIUS_WORD),
    ]);
    assert_eq!(constants(&module), expected);
    assert_eq!(expected["BXW_OPAQUE"], PlacementRecord::OPAQUE);
}

#[test]
fn the_dynamic_passes_match() {
    let module = parse(include_str!("../wgsl/passes/dynamic/contract.wgsl"));
    let step = fields!(Step: meshes, placements, entries, pairs, job, leaf_count, count, source,
        destination, level, max_height, first_inner);
    let job = fields!(Job: root, levels, first_entry, entry_count, corners, items, part,
        triangle_count, vertex_offset, vertex_stride, vertex_count, index_offset, pivot, index_bits);
    assert_eq!(structs(&module), BTreeMap::from([("Step", step), ("Job", job)]));
    let expected = BTreeMap::from([
        ("LANES", dynamic::LANES),
        ("SORT_BLOCK", dynamic::SORT_BLOCK),
        ("DIGIT_BITS", dynamic::DIGIT_BITS),
        ("SEARCH_RADIUS", dynamic::SEARCH_RADIUS),
        ("CLUSTER_RATIO", dynamic::CLUSTER_RATIO),
        ("BINARY_NODE_VEC4S", dynamic::BINARY_NODE_VEC4S),
        ("HEIGHT_BITS", dynamic::HEIGHT_BITS),
        ("LIST_COUNT", dynamic::LIST_COUNT),
        ("LISTS", dynamic::LISTS),
        ("COPY_TO_NODES", dynamic::COPY_TO_NODES),
        ("COPY_ZEROS", dynamic::COPY_ZEROS),
        ("JOB_VEC4S", vec4s_of::<Job>()),
    ]);
    assert_eq!(constants(&module), expected);
    let passes = dynamic::Pass::ALL.iter().map(|pass| (pass.entry_point(), dynamic::LANES));
    assert_eq!(entry_points(&parse(DYNAMIC)), passes.collect());
}

#[test]
fn the_batch_passes_match() {
    let shader = Shader::new(Kernel::Wide, wide_shape()).unwrap();
    let module = parse(&(shader.batch() + batch::GROUPED));
    let found = structs(&module);
    assert_eq!(found["BxwRay"], fields!(Ray: origin, t_min, direction, t_max));
    assert_eq!(offsets(&found["BxwRayBits"]), offsets(&fields!(Ray: origin, direction)));
    assert_eq!(found["BxwHit"], fields!(Hit: t, u, v, triangle, instance));
    assert_eq!(found["BxwStoredHit"], found["BxwHit"]);
    assert_eq!(found["BxwQuery"], fields!(Query: flags, mask, radius, padding));
    assert_eq!(
        structs(&parse(&shader.with_counters().batch()))["BxwRayCost"],
        fields!(RayCost: is_cut_short, boxes, primitives, steps, invocation)
    );

    let found = constants(&module);
    assert_eq!(found["BXW_CULL_BACK"], Query::CULL_BACK);
    assert_eq!(found["BXW_CULL_FRONT"], Query::CULL_FRONT);
    assert_eq!(found["BXW_NONE"], Hit::MISS.triangle);
    assert_eq!(found["BXW_INFINITY"], Hit::MISS.t.to_bits());

    let names = [false, true].map(|any| [false, true].map(|by| batch::entry_point(any, by)));
    let expected = names.as_flattened().iter().map(|&name| (name, shader.lanes()));
    assert_eq!(entry_points(&module), expected.collect());
    let overrides = module.overrides.iter().filter_map(|(_, each)| each.name.as_deref());
    assert_eq!(Vec::from_iter(overrides), [batch::MAY_BE_CUT_SHORT, batch::MAY_CULL]);
}

#[test]
fn the_solids_and_the_point_passes_match() {
    let module = parse(include_str!("../wgsl/points/contract.wgsl"));
    let mut found = structs(&module);
    let record =
        fields!(SolidRecord: min, seam_width, max, node_count, nodes, caps, faces, is_split);
    assert_eq!(found["BxwSolidRecord"], record);
    let (mut node, start) = found.remove("BxwSolidBox").unwrap();
    let (series, rest) = found.remove("BxwSolidSeries").unwrap();
    node.extend(series.into_iter().map(|(name, offset)| (name, start + offset)));
    let expected = fields!(SolidNode: center, reach, half_size, size, dipole, area, moment_x, first,
        moment_y, count, moment_z, owner);
    assert_eq!((node, start + rest), expected);
    let expected = BTreeMap::from([
        ("BXW_SOLID_VEC4S", vec4s_of::<SolidRecord>()),
        ("BXW_SOLID_NODE_VEC4S", vec4s_of::<SolidNode>()),
        ("BXW_CAP_VEC4S", vec4s_of::<Cap>()),
        ("BXW_FACE_COUNTS", FaceFlags::COUNTS.into()),
        ("BXW_FACE_FLIPPED", FaceFlags::FLIPPED.into()),
        ("BXW_FACE_CLOSED", FaceFlags::CLOSED.into()),
        ("BXW_FACE_SEAM_SHIFT", FaceFlags::SEAM_SHIFT),
    ]);
    assert_eq!(constants(&module), expected);

    let shape = Packed::with_solids(&Blob::default(), Default::default()).unwrap().shape();
    let shader = Shader::new(Kernel::Wide, shape).unwrap();
    let expected = [false, true].map(|signed| (batch::point_entry_point(signed), shader.lanes()));
    assert_eq!(entry_points(&parse(&shader.point_batch().unwrap())), expected.into());
}

#[test]
fn the_grouping_passes_match() {
    let module = parse(grouping::WGSL);
    assert_eq!(constants(&module)["MAX_BIN_BITS"], grouping::MAX_BIN_BITS);
    assert_eq!(constants(&module)["BINS_PER_LANE"], grouping::BINS_PER_LANE);
    let passes = grouping::Pass::ALL.iter().map(|pass| (pass.entry_point(), grouping::LANES));
    assert_eq!(entry_points(&module), passes.collect());
}

#[test]
fn a_kernel_refuses_another_layout() {
    assert_eq!(Shader::new(Kernel::Ordered, wide_shape()), Err(Error::Layout(Kernel::Ordered)));
}
