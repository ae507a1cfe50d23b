//! What `import` promises, checked through files.

mod collected;
mod common;
