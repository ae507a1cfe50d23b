//! Build a bounding volume hierarchy once, ship it as a file, and trace it on any GPU
