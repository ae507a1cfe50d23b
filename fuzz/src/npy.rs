//! Fuzzes boxwood-cli's reader of `.npy` files of rays or points.

#[path = "../../crates/boxwood-cli/src/files/npy/header.rs"]
mod header;
#[path = "../../crates/boxwood-cli/src/files/npy/rows.rs"]
mod rows;

use rows::{Row, RowReader, Shape};
use std::io::Write;

/// A `.npy` file must be refused, or give as many rows as its header says.
pub fn npy(bytes: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    read::<boxwood::Ray>(file.path());
    read::<[f32; 3]>(file.path());
}

fn read<T: Row>(path: &std::path::Path) {
    if let Ok(reader) = RowReader::<T>::open(path) {
        let promised = reader.row_count();
        let Shape { sides, is_fortran } = reader.shape();
        assert_eq!(sides.iter().fold(1, |count: u64, &side| count.wrapping_mul(side)), promised);
        assert!(!is_fortran || sides.len() > 1);
        assert!(T::FORMS.iter().any(|form| form.1 == reader.row()));
        let batches = reader.counting_from([1.0; 3]).map(|rows| rows.unwrap().len() as u64);
        assert_eq!(batches.sum::<u64>(), promised);
    }
}
