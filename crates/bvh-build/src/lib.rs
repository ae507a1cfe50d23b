//! Builds bounding volume hierarchies with a depth cap, the same on every machine
