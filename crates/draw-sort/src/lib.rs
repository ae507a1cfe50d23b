#![doc = include_str!("../README.md")]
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
