//! Every draw runs once, in order, with the state that it asked for, and no call is wasted.

use crate::lists::{layouts, random_draw};
use crate::model::{Drawn, Model, State};
use draw_sort::{
    Batching, Count, Counters, Draw, DrawList, Encoder, Error, Group, Layout, Mesh, Recorder, Rule,
    Settings,
};
use fastrand::Rng;
use std::ops::Range;

/// Each mesh's vertex buffers, and its index buffer with its base vertex.
type Shape = (&'static [u32], Option<(u32, i32)>);
const SHAPES: [Shape; 6] = [
    (&[0, 1], Some((0, 0))),
    (&[0, 1], Some((0, -7))),
    (&[0, 2, 3], Some((1, 5))),
    (&[1], None),
    (&[1], None),
    (&[], None),
];

fn meshes() -> Vec<Mesh> {
    let mesh = |(at, (buffers, indices)): (u32, Shape)| match indices {
        Some((buffer, base)) => Mesh::indexed(buffers, buffer, at..3 * at + 3, base),
        None => Mesh::unindexed(buffers, at..3 * at + 3),
    };
    (0..).zip(SHAPES).map(mesh).collect()
}

#[track_caller]
fn assert_ran_as_asked(
    draw: &Draw,
    Drawn { state, range, base_vertex, instance }: &Drawn,
    recorder: &Recorder,
) {
    let settings = &recorder.settings;
    let (buffers, indices) = SHAPES[draw.mesh as usize];
    let group = |slot: u32| state.groups.get(&slot).map(|(group, _)| *group);
    assert_eq!((state.pipeline, state.custom), (Some(draw.pipeline), Some(draw.custom)));
    assert_eq!(*range, draw.mesh..3 * draw.mesh + 3);
    assert_eq!(base_vertex.map(|base| (state.index_buffer.unwrap(), base)), indices);
    assert!(
        (0..).zip(buffers).all(|(slot, buffer)| state.vertex_buffers.get(&slot) == Some(buffer))
    );
    assert!(settings.frame_slot.is_none_or(|slot| group(slot) == Some(Group::Frame)));
    assert!(draw.material.is_none_or(|material| group(settings.material_slot) == Some(Group::Material(material))));
    let objects = group(settings.object_slot.unwrap());
    match settings.batching {
        Batching::None => {
            assert_eq!((objects, *instance), (Some(Group::Object(draw.object * 256)), 0))
        }
        _ => assert_eq!(
            (objects, recorder.instances()[*instance as usize]),
            (Some(Group::Instances), draw.object)
        ),
    }
}

#[test]
fn every_draw_runs_once_with_its_state_under_both_rules() {
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let mut settings = Settings::from(
            [Batching::None, Batching::Instanced, Batching::Indirect][seed as usize % 3],
        );
        let mut slots = [0, 1, 2, 3];
        rng.shuffle(&mut slots);
        settings.frame_slot = rng.bool().then_some(slots[0]);
        settings.material_slot = slots[1];
        settings.object_slot = Some(slots[2]);
        let group_layouts = (seed % 2 == 0)
            .then(|| (0..4).map(|_| (0..4).map(|_| rng.u32(..6) / 5).collect()).collect());
        settings.rule = group_layouts.clone().map_or(Rule::WebGpu, Rule::LayoutPrefix);
        let mut recorder = Recorder::new(settings);
        let mut model = Model::new(group_layouts, rng.bool());

        let mut list = DrawList::new(layouts());
        for object in 0..rng.u32(..400) {
            list.push(random_draw(rng, object).with_custom(rng.u32(..9) / 8)).unwrap();
        }
        let sorted = list.sort();
        for pass in 0..5 {
            let mut draws = sorted.pass(pass);
            let first = rng.usize(..40);
            let second = rng.usize(..40);
            model.state = State::default();
            recorder.record(&mut model, &meshes(), draws.by_ref().take(first)).unwrap();
            recorder.resume(&mut model, &meshes(), draws.by_ref().take(second)).unwrap();
            // As a bundle would.
            model.state = State::default();
            recorder.forget_state();
            recorder.resume(&mut model, &meshes(), draws).unwrap();
        }

        let drawn = model.execute(&recorder);
        assert_eq!(drawn.len(), sorted.iter().count(), "seed {seed}");
        sorted
            .iter()
            .zip(&drawn)
            .for_each(|(draw, drawn)| assert_ran_as_asked(draw, drawn, &recorder));
        let counters @ &Counters { draws, .. } = recorder.counters();
        let sets = [
            counters.pipelines,
            counters.frame_groups,
            counters.material_groups,
            counters.vertex_buffers,
            counters.index_buffers,
            counters.object_groups,
            counters.custom,
        ];
        assert_eq!(sets.iter().map(|count| count.made).sum::<u64>(), model.sets);
        assert_eq!(
            (draws.made, draws.made + draws.saved),
            (model.draw_calls(), drawn.len() as u64)
        );
    }
}

/// 2,000 objects in scene order, with 50 materials, 10 pipelines and two meshes that share buffers.
fn record_scene(settings: impl Into<Settings>) -> Counters {
    let mut list = DrawList::new([Layout::OPAQUE]);
    let mut recorder = Recorder::new(settings);
    for object in 0..2000 {
        let material = object * 7 % 50;
        list.push(
            Draw::new(material % 10, material, object / 1000, object).at_depth(object as f32),
        )
        .unwrap();
    }
    recorder.record(&mut Model::new(None, true), &meshes(), list.sort().pass(0)).unwrap();
    *recorder.counters()
}

#[test]
fn each_state_is_set_once() {
    let made = |batching| {
        let c = record_scene(batching);
        assert_eq!((c.vertex_buffers, c.index_buffers.made), (Count { made: 2, saved: 3998 }, 1));
        [c.frame_groups, c.pipelines, c.material_groups, c.object_groups, c.draws]
            .map(|count| count.made)
    };
    assert_eq!(made(Batching::None), [1, 10, 50, 2000, 2000]);
    assert_eq!(made(Batching::Instanced), [1, 10, 50, 1, 100]);
    assert_eq!(made(Batching::Indirect), [1, 10, 50, 1, 50]);
}

#[test]
fn groups_survive_up_to_the_first_layout_that_differs() {
    let mut settings = Settings::from(Batching::Instanced);
    // The materials' layout changes once, halfway through the pipelines.
    settings.rule = Rule::LayoutPrefix((0..10).map(|pipeline| vec![0, pipeline / 5, 0]).collect());
    let counters = record_scene(settings);
    assert_eq!((counters.frame_groups.made, counters.object_groups.made), (1, 2));
}

#[test]
fn numbers_outside_their_tables_are_named() {
    let record = |draw| Recorder::default().record(&mut Model::default(), &meshes(), &[draw]);
    assert_eq!(
        record(Draw::new(0, 0, 6, 0)),
        Err(Error::NotInTable { table: "mesh", index: 6, length: 6 })
    );
    assert_eq!(
        record(Draw::new(0, 0, 0, 1 << 24)),
        Err(Error::OffsetTooLarge { object: 1 << 24, stride: 256 })
    );
}

#[test]
fn two_groups_in_one_slot_are_refused() {
    let mut recorder = Recorder::default();
    recorder.settings.object_slot = Some(1);
    let mut record = |draw| recorder.record(&mut Model::default(), &meshes(), &[draw]);
    assert_eq!(record(Draw::new(0, 0, 0, 0)), Err(Error::SharedSlot { slot: 1 }));
    // As in a shadow pass, which has no use for the material's slot.
    assert_eq!(record(Draw::new(0, None, 0, 0)), Ok(()));
}

#[test]
fn slots_may_change_in_the_middle_of_a_pass() {
    let mut recorder = Recorder::default();
    let mut model = Model::default();
    let lit = Draw::new(0, 3, 0, 0);
    let plain = Draw::new(1, None, 0, 1);
    for (draw, object_slot) in [(lit, 2), (plain, 1), (lit, 2)] {
        recorder.settings.object_slot = Some(object_slot);
        recorder.resume(&mut model, &meshes(), &[draw]).unwrap();
        assert_ran_as_asked(&draw, model.execute(&recorder).last().unwrap(), &recorder);
    }
}

#[test]
#[allow(clippy::reversed_empty_ranges, reason = "it is the bad input")]
fn a_backward_range_is_empty() {
    assert_eq!(Mesh::unindexed(&[0], 5..2), Mesh::unindexed(&[0], 5..5));
    assert_eq!(Mesh::indexed(&[0], 0, 5..2, 0), Mesh::indexed(&[0], 0, 5..5, 0));
}

/// Accepts every call.
struct Sink;

impl Encoder for Sink {
    fn set_pipeline(&mut self, _: u32) -> Result<(), Error> {
        Ok(())
    }
    fn set_group(&mut self, _: u32, _: Group) -> Result<(), Error> {
        Ok(())
    }
    fn set_vertex_buffer(&mut self, _: u32, _: u32) -> Result<(), Error> {
        Ok(())
    }
    fn set_index_buffer(&mut self, _: u32) -> Result<(), Error> {
        Ok(())
    }
    fn draw(&mut self, _: Range<u32>, _: Range<u32>) {}
    fn draw_indexed(&mut self, _: Range<u32>, _: i32, _: Range<u32>) {}
    fn multi_draw(&mut self, _: bool, _: u64, _: u32) -> bool {
        true
    }
}

#[test]
fn a_warm_recorder_allocates_nothing_however_draws_merge() {
    let meshes = meshes();
    let [one_run, no_runs] =
        [1, 2].map(|kinds| Vec::from_iter((0..500).map(|at| Draw::new(0, 0, at % kinds, at))));
    for batching in [Batching::None, Batching::Instanced, Batching::Indirect] {
        let mut recorder = Recorder::new(batching);
        let mut frame = |draws: &[Draw]| {
            recorder.begin_frame();
            recorder.record(&mut Sink, &meshes, draws).unwrap();
        };
        frame(&one_run);
        assert_eq!(allocation_counter::measure(|| frame(&no_runs)).count_total, 0, "{batching:?}");
    }
}
