//! Both lists against a stable sort of the same draws.

use draw_sort::{Draw, DrawList, Error, Handle, Layout, RetainedList, View};
use fastrand::Rng;

pub(crate) fn layouts() -> [Layout; 5] {
    [Layout::OPAQUE, Layout::TRANSPARENT, Layout::STATE.into(), Layout::ORDERED, Layout::SUBMISSION]
}

/// Few states and few depths, so that many keys tie.
pub(crate) fn random_draw(rng: &mut Rng, object: u32) -> Draw {
    let material = rng.u32(..5).checked_sub(1);
    let draw = Draw::new(rng.u32(..4), material, rng.u32(..6), object).with_order(rng.u32(..3));
    draw.in_pass(rng.u32(..8).saturating_sub(3)).at_depth(rng.i32(-5..40) as f32 * 0.7)
}

fn stable_sort(draws: impl Iterator<Item = Draw>) -> Vec<Draw> {
    let mut draws: Vec<_> = draws.collect();
    let layouts = layouts();
    draws.sort_by_cached_key(|draw| layouts[draw.pass as usize].key(draw).unwrap());
    draws
}

#[test]
fn a_frames_list_is_a_stable_sort() {
    let rng = &mut Rng::with_seed(1);
    let mut list = DrawList::new(layouts());
    for count in [0, 1, 50, 30_000, 2000, 0, 700] {
        let draws: Vec<_> = (0..count).map(|object| random_draw(rng, object)).collect();
        list.clear();
        for (index, draw) in draws.iter().enumerate() {
            list.push(*draw).unwrap();
            if index == 20 {
                list.sort();
            }
        }
        assert_eq!(list.len(), draws.len());
        assert!(list.sort().iter().eq(&stable_sort(draws.into_iter())), "{count} draws");
    }
}

/// A view as a plain vector, in the order in which draws joined their passes.
type Plain = Vec<(Handle, Draw, bool)>;

fn change_at_random(
    rng: &mut Rng,
    list: &mut RetainedList,
    views: &mut [(View, Plain); 2],
    insert: bool,
) {
    let which = rng.usize(..2);
    let object = rng.u32(..);
    let draw = random_draw(rng, object);
    let (view, plain) = &mut views[which];
    if insert || plain.is_empty() {
        return plain.push((list.insert(*view, draw).unwrap(), draw, true));
    }
    // Favour a few, so that some change twice in a frame.
    let at = if rng.bool() { rng.usize(..plain.len()) } else { rng.usize(..plain.len().min(2)) };
    let (handle, old, visible) = plain[at];
    match rng.u8(..8) {
        0 => {
            list.remove(handle).unwrap();
            views.iter_mut().for_each(|(_, plain)| plain.retain(|entry| entry.0 != handle));
        }
        1 => list.remove_from(plain.remove(at).0, *view).unwrap(),
        2 => {
            list.set_visible(handle, *view, !visible).unwrap();
            plain[at].2 = !visible;
        }
        3 | 4 => {
            list.set_depth(handle, *view, draw.depth).unwrap();
            plain[at].1 = old.at_depth(draw.depth);
        }
        _ => {
            let (view, plain) = &mut views[rng.usize(..2)];
            list.set(handle, *view, draw).unwrap();
            match plain.iter().position(|entry| entry.0 == handle) {
                Some(at) if plain[at].1.pass == draw.pass => plain[at].1 = draw,
                Some(at) => {
                    let visible = plain.remove(at).2;
                    plain.push((handle, draw, visible));
                }
                None => plain.push((handle, draw, true)),
            }
        }
    }
}

#[test]
fn a_retained_list_is_a_stable_sort_after_any_changes() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let mut list = RetainedList::new();
        let mut views = [(); 2].map(|()| (list.add_view(layouts()), Plain::new()));
        for frame in 0..150 {
            let changes = if frame == 0 { 1 << seed } else { rng.usize(..1 << (frame % 10)) };
            for _ in 0..changes {
                let insert = frame == 0 || rng.u8(..5) == 0;
                change_at_random(rng, &mut list, &mut views, insert);
            }
            let sorted = list.sort();
            for (view, plain) in &views {
                let expected =
                    stable_sort(plain.iter().filter(|entry| entry.2).map(|entry| entry.1));
                assert!(sorted.view(*view).iter().eq(&expected), "seed {seed}, frame {frame}");
            }
        }
    }
}

fn filled(count: u32) -> (RetainedList, View, Vec<Handle>) {
    let rng = &mut Rng::with_seed(2);
    let mut list = RetainedList::new();
    let view = list.add_view(layouts());
    let handles = (0..count)
        .map(|object| list.insert(view, random_draw(rng, object).in_pass(0)).unwrap())
        .collect();
    assert_eq!(list.sort().resorted(), count as usize);
    (list, view, handles)
}

#[test]
fn only_changed_keys_are_sorted_again() {
    let (mut list, view, handles) = filled(1000);
    assert_eq!(list.sort().resorted(), 0);
    list.set_depth(handles[0], view, 1000.0).unwrap();
    list.set(handles[1], view, Draw::new(9, 9, 9, 1)).unwrap();
    assert_eq!(list.sort().resorted(), 2);

    // None of these changes a key.
    list.set_depth(handles[0], view, 1001.0).unwrap();
    list.set_visible(handles[1], view, false).unwrap();
    list.remove(handles[2]).unwrap();
    assert_eq!(list.sort().resorted(), 0);
}

#[test]
fn a_stale_handle_is_refused_though_its_slot_is_used_again() {
    let (mut list, view, handles) = filled(1);
    list.remove(handles[0]).unwrap();
    let new = list.insert(view, Draw::new(1, 2, 3, 4)).unwrap();
    let stale = Err(Error::StaleHandle(handles[0]));
    assert_eq!(list.set(handles[0], view, Draw::default()), stale);
    assert_eq!(list.set_depth(handles[0], view, 1.0), stale);
    assert_eq!(list.set_visible(handles[0], view, false), stale);
    assert_eq!(list.remove(handles[0]), stale);

    let other = list.add_view(layouts());
    assert_eq!(list.set_depth(new, other, 1.0), Err(Error::NotInView { handle: new, view: other }));
    assert_eq!(list.set_depth(new, view, f32::NAN), Err(Error::NanDepth { object: 4 }));
    assert!(list.insert(view, Draw::new(1 << 12, 0, 0, 0)).is_err());
    assert_eq!(list.len(), 1);
    assert!(list.sort().view(view).iter().eq(&[Draw::new(1, 2, 3, 4)]));
}

#[test]
fn another_lists_handle_cannot_name_a_free_slot() {
    let (mut list, view, handles) = filled(1);
    list.remove(handles[0]).unwrap();
    let foreign = list.clone().insert(view, Draw::default()).unwrap();
    assert_eq!(list.set(foreign, view, Draw::default()), Err(Error::StaleHandle(foreign)));
    assert_eq!(list.remove(foreign), Err(Error::StaleHandle(foreign)));
}

#[test]
fn a_warm_frame_allocates_nothing() {
    let rng = &mut Rng::with_seed(3);
    let (mut retained, view, mut handles) = filled(3000);
    let mut list = DrawList::new(layouts());
    let mut frame = |number: u32| {
        list.clear();
        (0..3000)
            .for_each(|object| list.push(random_draw(rng, object).in_pass(object % 2)).unwrap());
        assert_eq!(list.sort().iter().count(), 3000);

        for handle in &mut handles[..20] {
            retained.remove(*handle).unwrap();
            *handle = retained.insert(view, random_draw(rng, 0).in_pass(0)).unwrap();
        }
        for handle in handles.iter().step_by(if number % 7 == 6 { 1 } else { 50 }) {
            retained.set_depth(*handle, view, rng.f32() * 99.0).unwrap();
        }
        assert_eq!(retained.sort().view(view).iter().count(), 3000);
    };
    frame(0);
    assert_eq!(allocation_counter::measure(|| (1..200).for_each(frame)).count_total, 0);
}
