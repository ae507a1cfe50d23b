//! Watertight ray queries on the CPU, straight on a Boxwood blob
