// Stands in where the user's shader has no hit filter.
fn bxw_filter(hit: BxwHit) -> bool {
    return true;
}
