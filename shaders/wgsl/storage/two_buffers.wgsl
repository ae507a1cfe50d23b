// A scene whose nodes and other data each fit one binding. `pages.wgsl` has the same four
// loads for a larger scene. An address counts vec4s.

@group(BXW_GROUP) @binding(BXW_BINDING + 1u) var<storage> bxw_nodes: array<vec4u>;
@group(BXW_GROUP) @binding(BXW_BINDING + 2u) var<storage> bxw_data: array<vec4u>;

fn bxw_load_node(address: u32) -> vec4u {
    return bxw_nodes[address];
}

fn bxw_load_node_word(address: u32, lane: u32) -> u32 {
    return bxw_nodes[address][lane];
}

fn bxw_load(address: u32) -> vec4u {
    return bxw_data[address];
}

fn bxw_load_word(address: u32, lane: u32) -> u32 {
    return bxw_data[address][lane];
}
