//! The `npy` target.

#![cfg_attr(fuzzing, no_main)]

boxwood_fuzz::target!(npy);
