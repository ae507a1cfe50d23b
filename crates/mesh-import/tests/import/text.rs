//! The ways in which editors and systems save the same text.

use crate::common::{mesh, refusal, scene};
use crate::{gltf_sample::Sample, obj, ply, stl};

const SAMPLES: [(&str, &str); 3] =
    [("a.obj", obj::SQUARE), ("a.ply", ply::ASCII), ("a.stl", stl::ASCII)];

#[test]
fn untidy_text_reads_like_clean_text() {
    for (name, clean) in SAMPLES {
        for untidy in [
            format!("\u{feff}{clean}"),
            format!("{clean}\x1a"),
            clean.trim_end().to_owned(),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace('\n', " \n\n  "),
            clean.replace('\n', " # in C:\\meshes\\\n"),
            clean.replace(' ', "\t"),
            clean.replace(" 0", " \\\r\n 0"),
            clean.replace("1.5", "+15E-001"),
        ] {
            assert_eq!(mesh(name, &untidy), mesh(name, clean), "{untidy:?}");
        }
    }
}

#[test]
fn utf_16_with_a_byte_order_mark_reads_like_utf_8() {
    let gltf = Sample::triangle().gltf();
    for (name, text) in [("a.obj", obj::SQUARE), ("a.stl", stl::ASCII), ("a.gltf", &gltf)] {
        let marked = format!("\u{feff}{text}");
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(mesh(name, wide), mesh(name, text));
    }
}

#[test]
fn latin_1_names_and_comments_leave_the_geometry_alone() {
    for (name, clean) in SAMPLES {
        let text = clean.replace("square", "carré").replace("top", "côté");
        let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
        let found = mesh(name, latin);
        let wanted = mesh(name, clean);
        assert_eq!((found.positions, found.triangles), (wanted.positions, wanted.triangles));
    }
}

#[test]
fn lines_are_counted_whatever_ends_them() {
    assert!(refusal("a.obj", "#\r\n#\r#\nv 0 \\\n0 x").starts_with("a.obj:5: "));
}

#[test]
fn quoted_text_is_escaped_and_short() {
    let message = refusal("a.obj", format!("v \x1b[2J{}", "é".repeat(10_000)));
    assert!(message.len() < 150 && message.contains(r"\u{1b}[2J"), "{message}");
}

#[test]
fn a_name_that_ends_in_a_backslash_swallows_nothing() {
    for statement in ["g", "o", "usemtl", "mtllib", "s", "usemap"] {
        for name in [&b"C:\\models\\"[..], b"\x95\\", b"left \\", b"\\"] {
            for end in ["\n", "\r\n", " \n  "] {
                let line = [statement.as_bytes(), b" ", name, end.as_bytes()].concat();
                let text = [&line[..], b"v 0 0 0\n", &line, b"f 1 1 1\n"].concat();
                assert_eq!(scene("a.obj", text).meshes[0].triangles.len(), 1, "{line:?}");
            }
        }
    }
    let text = stl::ASCII.replacen("top", "C:\\parts\\", 1);
    assert_eq!(mesh("a.stl", text).groups[0].name, "C:\\parts\\");
}

#[test]
fn a_list_of_names_may_still_be_continued() {
    assert_eq!(mesh("a.obj", "v 0 0 0\ng left \\\narm\nf 1 1 1\n").groups[0].name, "left arm");
}
