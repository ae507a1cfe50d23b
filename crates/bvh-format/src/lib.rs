//! Bounding volume hierarchies as data: nodes, rays, GPU layouts and a validated file format
