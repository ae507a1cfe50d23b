//! The `compact` target.

#![cfg_attr(fuzzing, no_main)]

boxwood_fuzz::target!(compact);
