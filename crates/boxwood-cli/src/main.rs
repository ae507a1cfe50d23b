//! The boxwood program: bake, inspect, trace and render bounding volume hierarchies
fn main() {}
