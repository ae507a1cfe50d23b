//! Compiles the C reader, with the address sanitizer when the Rust code has it.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    println!("cargo::rerun-if-changed=src/c_reader.c");
    println!("cargo::rerun-if-changed=../readers/c/boxwood.h");
    let mut build = cc::Build::new();
    if std::env::var("CARGO_CFG_SANITIZE").is_ok_and(|kinds| kinds.contains("address")) {
        build.flag("-fsanitize=address");
    }
    build.include("../readers/c").file("src/c_reader.c").compile("c_reader");
}
