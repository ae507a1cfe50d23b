//! Bakes a mesh file, for `src/import.js`. It is a module of its own, so that an app that ships blobs does not load it.

#[path = "../../core/src/abi.rs"]
mod abi;

use abi::{Message, attempt, builder};
use boxwood::build::Merge;

/// Takes the quality, and then each file's name and bytes; the first is the mesh. Gives the blob, and then each warning.
#[unsafe(no_mangle)]
extern "C" fn bake(request: Box<Message>) -> Option<Box<Message>> {
    attempt(|| {
        let parts = request.parts();
        let files = parts[1..].as_chunks::<2>().0;
        // A dropped file has no folder.
        let linked = |path: &str| {
            let names = [path, path.rsplit(['/', '\\']).next()?];
            let found =
                names.iter().find_map(|name| files.iter().find(|[own, _]| *own == name.as_bytes()));
            Some(found?[1].to_vec())
        };
        let name = String::from_utf8_lossy(files[0][0]);
        let scene =
            boxwood::import::import_bytes(&*name, files[0][1], &Default::default(), linked)?;
        let blob = boxwood::bake(&scene, builder(parts[0][0], Merge::Unrepeated))?;
        let mut reply = Message::of(&[&blob.to_bytes()]);
        for warning in boxwood::bake_warnings(&scene, &blob).iter().map(ToString::to_string) {
            reply.push(warning.len()).copy_from_slice(warning.as_bytes());
        }
        Ok(reply)
    })
}
