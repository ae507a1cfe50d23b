//! What the npm package calls, once it has checked its arguments. A reference or a box is an address to JavaScript.
//!
//! | File | Job |
//! |---|---|
//! | `abi` | messages, errors and progress |
//! | `scene` | opens, builds, edits and saves a scene |
//! | `queries` | rays, points and shape casts |
//! | `gpu` | the buffers, the WGSL and the updates for WebGPU |

mod abi;
mod gpu;
mod queries;
mod scene;
