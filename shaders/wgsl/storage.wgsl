// A scene whose nodes and other data each fit one binding.

@group(BXW_GROUP) @binding(1) var<storage> bxw_nodes: array<vec4u>;
@group(BXW_GROUP) @binding(2) var<storage> bxw_data: array<vec4u>;

fn bxw_node_quad(address: u32) -> vec4u {
    return bxw_nodes[address];
}

fn bxw_node_lane(address: u32, lane: u32) -> u32 {
    return bxw_nodes[address][lane];
}

fn bxw_quad(address: u32) -> vec4u {
    return bxw_data[address];
}

fn bxw_lane_of(address: u32, lane: u32) -> u32 {
    return bxw_data[address][lane];
}
