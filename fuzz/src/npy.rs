//! Fuzzes boxwood-cli's reader of `.npy` files of rays.

#[path = "../../crates/boxwood-cli/src/files/npy/header.rs"]
mod header;
#[path = "../../crates/boxwood-cli/src/files/npy/rays.rs"]
mod rays;

use rays::{RayReader, Shape};
use std::io::Write;

/// A `.npy` file must be refused, or give as many rays as its header says.
pub fn npy(bytes: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    if let Ok(reader) = RayReader::open(file.path()) {
        let promised = reader.ray_count();
        let Shape { sides, is_fortran } = reader.shape();
        assert_eq!(sides.iter().fold(1, |count: u64, &side| count.wrapping_mul(side)), promised);
        assert!(!is_fortran || sides.len() > 1);
        assert!(reader.row().starts_with("origin"));
        let batches = reader.counting_from([1.0; 3]).map(|rays| rays.unwrap().len() as u64);
        assert_eq!(batches.sum::<u64>(), promised);
    }
}
