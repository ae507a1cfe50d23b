//! The example needs no file once it is built.

#[test]
fn it_traces_the_blob_that_it_carries() {
    let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_embedded"));
    let output = program.current_dir(std::env::temp_dir()).output().unwrap();
    assert_eq!(output.stdout, b"halfway to its edge, the pyramid is 1.00 high\n");
}
