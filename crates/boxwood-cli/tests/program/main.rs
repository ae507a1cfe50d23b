//! The program, run as its users run it.

mod bake;
mod bench;
mod collected;
mod common;
mod compact;
mod demo;
mod devices;
mod distance;
mod inspect;
mod manual;
mod output;
mod recenter;
mod render;
mod trace;
#[cfg(feature = "view")]
mod view;
