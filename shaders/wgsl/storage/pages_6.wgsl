@group(BXW_GROUP) @binding(BXW_BINDING + 5u) var<storage> bxw_page_4: array<vec4u>;
@group(BXW_GROUP) @binding(BXW_BINDING + 6u) var<storage> bxw_page_5: array<vec4u>;

// The last three of six pages.
fn bxw_late_page(page: u32, at: u32) -> vec4u {
    switch page {
        case 3u: { return bxw_page_3[at]; }
        case 4u: { return bxw_page_4[at]; }
        default: { return bxw_page_5[at]; }
    }
}
