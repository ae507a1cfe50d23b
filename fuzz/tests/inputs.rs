//! Every target passes on its seeds, and on each input that once made it fail.

fn replay(target: &str, check: fn(&[u8])) {
    let files: Vec<_> = std::fs::read_dir(format!("inputs/{target}")).unwrap().collect();
    assert!(!files.is_empty());
    for path in files.into_iter().map(|file| file.unwrap().path()) {
        println!("{}", path.display());
        check(&std::fs::read(path).unwrap());
    }
}

macro_rules! replay {
    ($($target:ident),*) => {$(
        #[test]
        fn $target() {
            replay(stringify!($target), boxwood_fuzz::$target);
        }
    )*};
}

replay!(blob, builder, compact, gltf, meshopt, npy, obj, ply, stl);
