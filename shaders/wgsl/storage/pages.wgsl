// A scene too large for two bindings: its nodes and then its data, cut into pages.

@group(BXW_GROUP) @binding(BXW_BINDING + 1u) var<storage> bxw_page_0: array<vec4u>;
@group(BXW_GROUP) @binding(BXW_BINDING + 2u) var<storage> bxw_page_1: array<vec4u>;
@group(BXW_GROUP) @binding(BXW_BINDING + 3u) var<storage> bxw_page_2: array<vec4u>;
@group(BXW_GROUP) @binding(BXW_BINDING + 4u) var<storage> bxw_page_3: array<vec4u>;

fn bxw_load_node(address: u32) -> vec4u {
    let page = address >> bxw_scene.page_bits;
    let at = address - (page << bxw_scene.page_bits);
    switch page {
        case 0u: { return bxw_page_0[at]; }
        case 1u: { return bxw_page_1[at]; }
        case 2u: { return bxw_page_2[at]; }
        default: { return bxw_late_page(page, at); }
    }
}

fn bxw_load_node_word(address: u32, lane: u32) -> u32 {
    return bxw_load_node(address)[lane];
}

fn bxw_load(address: u32) -> vec4u {
    return bxw_load_node(bxw_scene.data_start + address);
}

fn bxw_load_word(address: u32, lane: u32) -> u32 {
    return bxw_load(address)[lane];
}
