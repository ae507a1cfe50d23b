//! Keys order draws as their layouts say, decode, and refuse what does not fit.

use draw_sort::{Draw, DrawList, Error, Field, Layout};

const DEPTHS: [f32; 11] = [
    f32::NEG_INFINITY,
    f32::MIN,
    -3.0,
    -1e-40,
    0.0,
    1e-40,
    1.0,
    1.000_000_1,
    7e20,
    f32::MAX,
    f32::INFINITY,
];

fn at(depth: f32) -> Draw {
    Draw::new(0, 0, 0, 0).at_depth(depth)
}

#[test]
fn the_state_key_is_pass_4_pipeline_8_material_12_mesh_8() {
    assert_eq!(Layout::STATE.key(&Draw::new(0xbc, 0xdef, 0x12, 99).in_pass(0xa)), Ok(0xabcd_ef12));
    let key = Layout::from(Layout::STATE).key(&Draw::new(0xbc, 0xdef, 0x12, 99).in_pass(0xa));
    assert_eq!(key, Ok(0xabcd_ef12_0000_0000u64));
    let fields = [(Field::Mesh, 8)];
    assert_eq!(Layout::<u32>::new(&fields).map(Into::into), Layout::<u64>::new(&fields));
}

#[test]
fn depths_of_any_sign_and_size_sort_and_decode() {
    let keys = |layout: Layout| DEPTHS.map(|depth| layout.key(&at(depth)).unwrap());
    assert!(keys(Layout::DEPTH_ONLY).is_sorted_by(|a, b| a < b));
    assert!(keys(Layout::TRANSPARENT).is_sorted_by(|a, b| a > b));
    assert!(keys(Layout::OPAQUE).is_sorted());
    for layout in [Layout::DEPTH_ONLY, Layout::TRANSPARENT] {
        assert_eq!(keys(layout).map(|key| layout.decode(key).depth().unwrap()), DEPTHS);
        assert_eq!(layout.key(&at(-0.0)), layout.key(&at(0.0)));
    }
    for field in [Field::NearToFar, Field::FarToNear] {
        let coarse = Layout::<u32>::new(&[(field, 12)]).unwrap();
        let rounded = |depth| coarse.decode(coarse.key(&at(depth)).unwrap()).depth().unwrap();
        assert!(DEPTHS.iter().all(|&depth| rounded(depth) <= depth));
        assert_eq!(rounded(1.3), 1.25);
    }
}

#[test]
fn opaque_draws_go_by_state_and_transparent_ones_by_depth() {
    let near = Draw::new(0, 0, 0, 0).at_depth(5.0);
    let far = Draw::new(0, 0, 1, 1).at_depth(5.000_001);
    assert!(Layout::OPAQUE.key(&near.at_depth(1e9)).unwrap() < Layout::OPAQUE.key(&far).unwrap());
    assert!(Layout::TRANSPARENT.key(&far).unwrap() < Layout::TRANSPARENT.key(&near).unwrap());
}

#[test]
fn keys_print_their_fields_from_high_to_low() {
    let draw = Draw::new(3, 17, 250, 9).in_pass(1).at_depth(1.5).with_order(8).with_custom(2);
    let text = |layout: Layout| layout.decode(layout.key(&draw).unwrap()).to_string();
    assert_eq!(text(Layout::OPAQUE), "pass 1, pipeline 3, material 17, mesh 250, depth 1.5");
    assert_eq!(text(Layout::TRANSPARENT), "pass 1, depth 1.5, pipeline 3, material 17");
    assert_eq!(text(Layout::ORDERED), "pass 1, order 8, pipeline 3, material 17");
    assert_eq!(
        text(Layout::new(&[(Field::Mesh, 32), (Field::Custom, 32)]).unwrap()),
        "mesh 250, custom 2"
    );
    assert_eq!(Layout::STATE.decode(0x0012_3400).get(Field::Material), Some(0x234));
    assert_eq!(Layout::STATE.decode(0).get(Field::Order), None);
}

#[test]
fn bad_input_is_named() {
    let message = |error: Option<Error>| error.unwrap().to_string();
    assert!(Layout::STATE.key(&Draw::new(255, 4095, 255, 0).in_pass(15)).is_ok());
    assert_eq!(
        message(Layout::STATE.key(&Draw::new(0, 4096, 0, 0)).err()),
        "material 4096 does not fit the 12 bits that its layout gives it"
    );
    let wide = [(Field::FarToNear, 32), (Field::Pass, 1)];
    assert_eq!(
        message(Layout::<u32>::new(&wide).err()),
        "the layout's fields take 33 bits, and its key has 32"
    );
    assert_eq!(
        Layout::<u64>::new(&[(Field::Mesh, 0)]),
        Err(Error::FieldWidth { field: Field::Mesh, bits: 0 })
    );
    assert_eq!(Layout::<u64>::new(&[(Field::Mesh, 1); 2]), Err(Error::RepeatedField(Field::Mesh)));

    let mut list = DrawList::new([Layout::SUBMISSION]);
    assert_eq!(
        message(list.push(Draw::new(0, 0, 0, 7).at_depth(f32::NAN)).err()),
        "the depth of object 7 is NaN"
    );
    assert_eq!(message(list.push(at(0.0).in_pass(1)).err()), "there is no pass 1: the table has 1");
    assert!(list.is_empty());
}
