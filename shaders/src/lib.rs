//! Boxwood's ray tracing kernels as WGSL text, for any WebGPU implementation
