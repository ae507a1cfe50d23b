//! The bytes that Rust and WGSL must agree on.

use crate::support::meshes;
use boxwood::format::Node;
use boxwood::format::gpu::{self, Layout, Packed};
use boxwood::{Hit, Kernel, Ray};
use boxwood_shaders::{Error, Shader};
use fastrand::Rng;
use std::mem::offset_of;

fn packed_shape(layout: Layout) -> (Vec<u32>, usize) {
    let mesh = meshes::soup(&mut Rng::with_seed(1), 10);
    let blob = mesh.build();
    let packed = Packed::new(&blob, layout, Default::default()).unwrap();
    (packed.shape().to_vec(), packed.uniform().len())
}

#[test]
fn structs_have_the_same_offsets_in_wgsl() {
    let (shape, uniform) = packed_shape(Layout::Binary);
    let module =
        naga::front::wgsl::parse_str(&Shader::new(Kernel::Ordered, &shape).unwrap().batch())
            .unwrap();
    let layout = |name: &str| {
        let (_, found) =
            module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
        let naga::TypeInner::Struct { members, span } = &found.inner else {
            panic!("{name} is no struct")
        };
        (members.iter().map(|member| member.offset as usize).collect::<Vec<_>>(), *span as usize)
    };
    macro_rules! offsets {
        ($ty:ty: $($field:ident),+) => { (vec![$(offset_of!($ty, $field)),+], size_of::<$ty>()) };
    }
    assert_eq!(layout("BxwRay"), offsets!(Ray: origin, t_min, direction, t_max));
    assert_eq!(layout("BxwHit"), offsets!(Hit: t, u, v, triangle, instance));
    assert_eq!(layout("BxwNode"), offsets!(Node: min, index, max, count));
    assert_eq!(layout("BxwNode"), (vec![0, 12, 16, 28], 32));
    assert_eq!(layout("BxwScene").1, uniform);
}

#[test]
fn another_version_or_layout_is_an_error() {
    assert_eq!(gpu::VERSION, boxwood_shaders::VERSION);
    let (mut shape, _) = packed_shape(Layout::Wide);
    assert_eq!(Shader::new(Kernel::Ordered, &shape), Err(Error::Layout(Kernel::Ordered)));
    shape[0] += 1;
    assert_eq!(Shader::new(Kernel::Wide, &shape), Err(Error::Version(gpu::VERSION + 1)));
}

#[test]
fn an_escape_node_skips_its_subtree() {
    fn size(nodes: &[Node], at: usize) -> u32 {
        if nodes[at].is_leaf() {
            1
        } else {
            1 + size(nodes, at + 1) + size(nodes, nodes[at].index as usize)
        }
    }
    let mesh = meshes::soup(&mut Rng::with_seed(2), 300);
    let blob = mesh.build();
    let tree = blob.mesh(0).unwrap().tree();
    let expected = tree.nodes().iter().enumerate().map(|(at, node)| {
        let slots = if node.is_leaf() { node.index << 8 | node.count } else { 0 };
        let escape = at as u32 + size(tree.nodes(), at);
        gpu::EscapeNode { min: node.min, escape, max: node.max, slots }
    });
    assert_eq!(gpu::escape_nodes(tree).unwrap(), expected.collect::<Vec<_>>());
}
