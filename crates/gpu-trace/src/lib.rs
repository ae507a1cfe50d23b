//! Watertight ray tracing in compute shaders, on your own wgpu device
