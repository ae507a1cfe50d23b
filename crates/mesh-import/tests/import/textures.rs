//! Base colour textures, and the coordinates at which they are sampled.

use mesh_import::{Filter, Sampler, Scene, Warning, Wrap};
use serde_json::{Value, json};

use crate::common::{Folder, mesh, options};
use crate::gltf_sample::Sample;

const UVS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];

fn material(texture: Value) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorTexture": texture } })
}

fn transformed(transform: Value) -> Value {
    json!({ "index": 0, "extensions": { "KHR_texture_transform": transform } })
}

fn with_textures(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) -> Scene {
    folder.import_with(name, bytes, &options(|it| it.textures = true)).unwrap()
}

#[test]
fn each_primitive_has_the_coordinates_of_its_own_material_over_shared_vertices() {
    let mut sample = Sample::triangle();
    let sets = [sample.floats(&UVS), sample.floats(&[[7.0; 2]; 3])];
    let attributes = json!({ "POSITION": 0, "TEXCOORD_0": sets[0], "TEXCOORD_1": sets[1] });
    let turn = std::f64::consts::FRAC_PI_2;
    let cases = [
        (material(transformed(json!({ "scale": [16, 2] }))), [[0.0, 0.0], [16.0, 0.0], [0.0, 2.0]]),
        (json!({}), UVS),
        // The extension's own example, which takes the lower left quarter of the image.
        (
            material(transformed(
                json!({ "offset": [0, 1], "rotation": turn, "scale": [0.5, 0.5] }),
            )),
            [[0.0, 1.0], [0.0, 0.5], [0.5, 1.0]],
        ),
        (material(json!({ "index": 0, "texCoord": 1 })), [[7.0; 2]; 3]),
        (material(transformed(json!({ "texCoord": 1, "offset": [1, 1] }))), [[8.0; 2]; 3]),
        (json!({ "normalTexture": transformed(json!({ "scale": [0, 0] })) }), [[0.0; 2]; 3]),
        (json!({ "occlusionTexture": { "index": 0, "texCoord": 1 } }), UVS),
    ];
    sample.json["materials"] = cases.iter().map(|case| case.0.clone()).collect();
    sample.json["meshes"][0]["primitives"] =
        (0..cases.len()).map(|at| json!({ "attributes": attributes, "material": at })).collect();
    let mesh = mesh("a.glb", sample.glb());
    assert_eq!((mesh.positions.len(), mesh.triangles.len()), (3, cases.len()));
    for (found, (material, wanted)) in mesh.corner_uvs().zip(cases) {
        let mut pairs = found.as_flattened().iter().zip(wanted.as_flattened());
        assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-6), "{material}: {found:?}");
    }
}

#[test]
fn images_come_on_request_once_each_from_a_view_a_uri_or_a_file() {
    let folder = Folder::new();
    let mut sample = Sample::triangle();
    folder.write("bark 1.webp", "file");
    sample.json["images"] = json!([
        { "uri": "unused.png" },
        { "bufferView": sample.view(b"view"), "mimeType": "image/png", "name": "leaf" },
        { "uri": "data:image/jpeg;base64,dXJp" },
        { "uri": "bark%201.webp" },
    ]);
    sample.json["samplers"] =
        json!([{ "wrapS": 33071, "wrapT": 33648, "magFilter": 9728, "minFilter": 9729 }]);
    sample.json["textures"] = json!([
        { "source": 1 },
        { "source": 2 },
        { "extensions": { "EXT_texture_webp": { "source": 3 } } },
        { "source": 1, "sampler": 0 },
    ]);
    sample.json["materials"] = (0..4).map(|index| material(json!({ "index": index }))).collect();
    let plain = folder.import("a.glb", sample.glb()).unwrap();
    assert!(plain.images.is_empty() && plain.materials[0].base_color_texture.is_none());

    let scene = with_textures(&folder, "a.glb", sample.glb());
    let images = scene.images.iter().map(|it| (&*it.name, it.mime_type.as_deref(), &*it.bytes));
    let wanted: [(_, _, &[u8]); 3] = [
        ("leaf", Some("image/png"), b"view"),
        ("", Some("image/jpeg"), b"uri"),
        ("bark 1.webp", None, b"file"),
    ];
    assert_eq!(images.collect::<Vec<_>>(), wanted);
    let textures: Vec<_> =
        scene.materials.iter().map(|it| it.base_color_texture.unwrap()).collect();
    assert_eq!(textures.iter().map(|it| it.image).collect::<Vec<_>>(), [0, 1, 2, 0]);
    assert_eq!(textures[0].sampler, Sampler::default());
    let Sampler { wrap, mag_filter, min_filter, mipmap_filter, .. } = textures[3].sampler;
    assert_eq!(wrap, [Wrap::ClampToEdge, Wrap::MirroredRepeat]);
    assert_eq!((mag_filter, min_filter, mipmap_filter), (Filter::Nearest, Filter::Linear, None));
}

#[test]
fn an_image_that_cannot_be_had_is_only_a_warning() {
    let folder = Folder::new();
    let mut sample = Sample::triangle();
    folder.write("private.png", "secret");
    sample.json["textures"] = json!([{ "source": 0 }]);
    sample.json["materials"] = json!([material(json!({ "index": 0 }))]);
    for (images, reason) in [
        (json!([{ "uri": "../private.png" }]), "allow_outside_links"),
        (json!([{ "uri": "gone.png" }]), "cannot read"),
        (json!([{ "uri": "remote:a.png" }]), "neither a data URI"),
        (json!([{ "bufferView": 9 }]), "bufferViews[9]"),
        (json!([{ "uri": 5 }]), "images[0]: invalid type"),
        (json!([]), "uses images[0]"),
    ] {
        sample.json["images"] = images;
        let scene = with_textures(&folder, "up/a.glb", sample.glb());
        assert!(scene.images.is_empty() && scene.materials[0].base_color_texture.is_none());
        assert!(scene.warnings[0].to_string().contains(reason), "{:?}", scene.warnings);
    }
}

#[test]
fn mtl_maps_count_from_their_library() {
    let folder = Folder::new();
    folder.write("looks/old bark.png", "bark");
    let library = "newmtl a\nmap_Kd -s 1 1 1 -blendu off -clamp on old bark.png\n\
                   newmtl b\nmap_Kd old bark.png\nnewmtl c\nmap_Kd -o 0.5 old bark.png\n";
    folder.write("looks/a.mtl", library);
    let text = "mtllib looks/a.mtl\nv 0 0 0\nusemtl a\nusemtl b\nusemtl c\nf 1 1 1\n";
    let scene = with_textures(&folder, "a.obj", text);
    assert_eq!(scene.images.iter().map(|it| &it.bytes).collect::<Vec<_>>(), [b"bark"]);
    let wraps = scene.materials.iter().map(|it| Some(it.base_color_texture?.sampler.wrap[0]));
    assert_eq!(wraps.collect::<Vec<_>>(), [Some(Wrap::ClampToEdge), Some(Wrap::Repeat), None]);
    assert!(matches!(scene.warnings[..], [Warning::Texture { .. }]));
}
