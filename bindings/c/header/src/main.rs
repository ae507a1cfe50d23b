//! Writes `include/boxwood_c.h` from the library's source. The header is committed, so users need not run this.

const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../include/boxwood_c.h");

fn generate() -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let folder = env!("CARGO_MANIFEST_DIR");
    let config = cbindgen::Config::from_file(format!("{folder}/cbindgen.toml"))?;
    let builder = cbindgen::Builder::new().with_config(config);
    let mut text = Vec::new();
    builder.with_src(format!("{folder}/../src/lib.rs")).generate()?.write(&mut text);
    Ok(text)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(std::fs::write(HEADER, generate()?)?)
}

#[test]
fn the_header_is_up_to_date() {
    assert!(std::fs::read(HEADER).unwrap() == generate().unwrap(), "run this package's program");
}
