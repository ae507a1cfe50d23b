//! A model of a GPU's state, which notes the state that each draw runs with.

use draw_sort::{Encoder, Error, Group, Recorder};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct State {
    pub(crate) pipeline: Option<u32>,
    /// With the pipeline that each was set for.
    pub(crate) groups: BTreeMap<u32, (Group, u32)>,
    pub(crate) vertex_buffers: BTreeMap<u32, u32>,
    pub(crate) index_buffer: Option<u32>,
    pub(crate) custom: Option<u32>,
}

/// One instance that was drawn.
#[derive(Debug)]
pub(crate) struct Drawn {
    pub(crate) state: State,
    pub(crate) range: Range<u32>,
    /// Only an indexed draw has one.
    pub(crate) base_vertex: Option<i32>,
    pub(crate) instance: u32,
}

enum Call {
    Direct(Range<u32>, Option<i32>, Range<u32>),
    Indirect { indexed: bool, offset: u64, count: u32 },
}

#[derive(Default)]
pub(crate) struct Model {
    /// Each pipeline's group layouts, under Vulkan's rule.
    pub(crate) layouts: Option<Vec<Vec<u32>>>,
    pub(crate) has_multi_draw: bool,
    pub(crate) state: State,
    /// The calls that set something.
    pub(crate) sets: u64,
    calls: Vec<(State, Call)>,
}

impl Model {
    pub(crate) fn new(layouts: Option<Vec<Vec<u32>>>, has_multi_draw: bool) -> Self {
        Self { layouts, has_multi_draw, ..Self::default() }
    }

    pub(crate) fn draw_calls(&self) -> u64 {
        self.calls.len() as u64
    }

    /// Runs the calls, with the recorder's commands in the indirect buffer.
    pub(crate) fn execute(&self, recorder: &Recorder) -> Vec<Drawn> {
        let mut drawn = Vec::new();
        for (state, call) in &self.calls {
            let mut draw = |range: Range<u32>, base_vertex, instances: Range<u32>| {
                drawn.extend(instances.map(|instance| Drawn {
                    state: state.clone(),
                    range: range.clone(),
                    base_vertex,
                    instance,
                }));
            };
            match *call {
                Call::Direct(ref range, base_vertex, ref instances) => {
                    draw(range.clone(), base_vertex, instances.clone())
                }
                Call::Indirect { indexed, offset, count } => {
                    let words: &[u32] =
                        bytemuck::cast_slice(&recorder.commands()[offset as usize..]);
                    for command in words.chunks(if indexed { 5 } else { 4 }).take(count as usize) {
                        let first = command[command.len() - 1];
                        draw(
                            command[2]..command[2] + command[0],
                            indexed.then_some(command[3] as i32),
                            first..first + command[1],
                        );
                    }
                }
            }
        }
        drawn
    }

    fn note<T>(&mut self, set: impl FnOnce(&mut State) -> T) -> Result<(), Error> {
        self.sets += 1;
        set(&mut self.state);
        Ok(())
    }
}

impl Encoder for Model {
    fn set_pipeline(&mut self, pipeline: u32) -> Result<(), Error> {
        if let Some(layouts) = &self.layouts {
            let prefix =
                |pipeline: u32, slot: u32| layouts[pipeline as usize].get(..=slot as usize);
            self.state
                .groups
                .retain(|&slot, (_, set_for)| prefix(*set_for, slot) == prefix(pipeline, slot));
        }
        self.note(|state| state.pipeline = Some(pipeline))
    }

    fn set_group(&mut self, slot: u32, group: Group) -> Result<(), Error> {
        self.note(|state| {
            state.groups.insert(slot, (group, state.pipeline.expect("a pipeline comes first")))
        })
    }

    fn set_vertex_buffer(&mut self, slot: u32, buffer: u32) -> Result<(), Error> {
        self.note(|state| state.vertex_buffers.insert(slot, buffer))
    }

    fn set_index_buffer(&mut self, buffer: u32) -> Result<(), Error> {
        self.note(|state| state.index_buffer = Some(buffer))
    }

    fn set_custom(&mut self, custom: u32) {
        self.note(|state| state.custom = Some(custom)).unwrap();
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.calls.push((self.state.clone(), Call::Direct(vertices, None, instances)));
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.calls.push((self.state.clone(), Call::Direct(indices, Some(base_vertex), instances)));
    }

    fn multi_draw(&mut self, indexed: bool, offset: u64, count: u32) -> bool {
        if self.has_multi_draw {
            self.calls.push((self.state.clone(), Call::Indirect { indexed, offset, count }));
        }
        self.has_multi_draw
    }
}
