// The last of four pages.
fn bxw_late_page(page: u32, at: u32) -> vec4u {
    return bxw_page_3[at];
}
