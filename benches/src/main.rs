//! Boxwood measured against its peers
fn main() {}
