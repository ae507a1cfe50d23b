//! Sorts a renderer's draws, and records them with as few state changes as it can.
//!
//! A [`Draw`] is a few numbers that index your own tables. Put draws in a [`DrawList`] each frame,
//! or once in a [`RetainedList`]. Each pass is sorted by the keys of its own [`Layout`]. Walk the
//! result yourself, or let a [`Recorder`] make the calls on any [`Encoder`].
//!
//! ```
//! use draw_sort::{Draw, DrawList, Layout};
//!
//! let mut list = DrawList::new([Layout::OPAQUE, Layout::TRANSPARENT]);
//! let (pipeline, stone, glass, cube) = (0, 0, 1, 0);
//! list.push(Draw::new(pipeline, glass, cube, 0).in_pass(1).at_depth(2.0))?;
//! list.push(Draw::new(pipeline, glass, cube, 1).in_pass(1).at_depth(9.0))?;
//! list.push(Draw::new(pipeline, stone, cube, 2).at_depth(5.0))?;
//!
//! let objects: Vec<u32> = list.sort().iter().map(|draw| draw.object).collect();
//! assert_eq!(objects, [2, 1, 0]);
//! # Ok::<(), draw_sort::Error>(())
//! ```

#![no_std]

extern crate alloc;

#[cfg(feature = "wgpu")]
mod adapter;
mod draw;
mod error;
mod layout;
mod list;
mod pass;
mod radix;
mod record;
mod retained;

#[cfg(feature = "wgpu")]
pub use adapter::{WgpuEncoder, WgpuTables};
pub use draw::Draw;
pub use error::Error;
pub use layout::{Decoded, Field, Key, Layout};
pub use list::DrawList;
pub use pass::{Draws, Sorted};
pub use record::{Batching, Count, Counters, Encoder, Group, Mesh, Recorder, Rule, Settings};
pub use retained::{Handle, RetainedList, SortedViews, View};
#[cfg(feature = "wgpu")]
pub use wgpu;
