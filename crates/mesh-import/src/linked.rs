//! Files that a mesh file names: glTF buffers, OBJ material libraries and images.
//!
//! Those names are the file's choice and not the user's. So they must not lead out of its folder,
//! to a network share, or to a pipe or a device that might never end.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::budget::Budget;
use crate::error::{Cause, Fault, Result, quote};

/// Where linked files come from.
#[derive(Clone, Copy)]
pub(crate) enum Store<'a> {
    Folder(&'a Path),
    Caller(&'a dyn Fn(&str) -> Option<Vec<u8>>),
}

pub(crate) struct LinkedFiles<'a> {
    store: Store<'a>,
    allows_outside: bool,
    pub(crate) budget: &'a Budget,
    /// Each file is read once, however many names it goes by.
    loaded: RefCell<BTreeMap<PathBuf, Rc<Vec<u8>>>>,
    links: RefCell<BTreeSet<String>>,
}

impl<'a> LinkedFiles<'a> {
    pub(crate) fn new(store: Store<'a>, allows_outside: bool, budget: &'a Budget) -> Self {
        Self {
            store,
            allows_outside,
            budget,
            loaded: RefCell::default(),
            links: RefCell::default(),
        }
    }

    /// Records that the mesh file links to `name`, whether or not that file is ever read.
    pub(crate) fn record_link(&self, name: &str) {
        self.links.borrow_mut().insert(name.replace('\\', "/"));
    }

    /// The paths of the recorded links that are local files.
    pub(crate) fn into_paths(self) -> Vec<PathBuf> {
        let Store::Folder(folder) = self.store else { return Vec::new() };
        let names = self.links.into_inner().into_iter();
        names.filter(|name| !is_network_share(name)).map(|name| folder.join(name)).collect()
    }

    /// A file's bytes. Any after the first `needed` may be left out.
    pub(crate) fn read(&self, name: &str, needed: usize) -> Result<Rc<Vec<u8>>> {
        let name = name.replace('\\', "/");
        let path = self.resolve(&name)?;
        let length = match self.store {
            Store::Folder(_) => length_of(&path).map_err(unreadable(&name))?.min(needed as u64),
            Store::Caller(_) => 0,
        };
        let earlier = self.loaded.borrow().get(&path).cloned();
        if let Some(bytes) = earlier.as_ref().filter(|bytes| bytes.len() as u64 >= length) {
            return Ok(bytes.clone());
        }
        // A file that is wanted at a second length is read whole, so that it is never read a third time.
        let length = if earlier.is_some() { u64::MAX } else { length };
        let bytes = match self.store {
            Store::Folder(_) => read_start(&path, length),
            Store::Caller(find) => find(&name).ok_or(io::ErrorKind::NotFound.into()),
        };
        let bytes = Rc::new(bytes.map_err(unreadable(&name))?);
        self.budget.count_bytes_read(bytes.len());
        self.loaded.borrow_mut().insert(path, bytes.clone());
        Ok(bytes)
    }

    /// The canonical path of a linked file, or an error if the mesh file may not link to it.
    fn resolve(&self, name: &str) -> Result<PathBuf> {
        let outside = || Cause::OutsideFolder { name: name.to_owned() }.into();
        let simplified = normalize_inside_folder(name);
        let looks_allowed = self.allows_outside || simplified.is_some();
        let folder = match self.store {
            Store::Caller(_) if looks_allowed => return Ok(simplified.unwrap_or(name.into())),
            Store::Caller(_) => return Err(outside()),
            Store::Folder(folder) => Path::new(".").join(folder),
        };
        if is_network_share(name) {
            return Err(unreadable(name)(io::Error::other("not a local file")));
        }
        let folder = folder.canonicalize().map_err(unreadable(name))?;
        match folder.join(name).canonicalize() {
            Ok(path) if self.allows_outside || path.starts_with(&folder) => Ok(path),
            Err(error) if looks_allowed => Err(unreadable(name)(error)),
            // The error does not tell whether a file outside exists.
            _ => Err(outside()),
        }
    }
}

/// `name` without its `.` and `..`, unless it is absolute or climbs out of the folder.
fn normalize_inside_folder(name: &str) -> Option<PathBuf> {
    if matches!(name.as_bytes(), [b'/', ..] | [_, b':', ..]) {
        return None;
    }
    let mut steps = Vec::new();
    for step in name.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop()?,
            _ => steps.push(step),
        }
    }
    Some(steps.into_iter().collect())
}

fn is_network_share(name: &str) -> bool {
    name.starts_with("//")
}

fn length_of(path: &Path) -> io::Result<u64> {
    let metadata = fs::metadata(path)?;
    metadata.is_file().then_some(metadata.len()).ok_or(io::Error::other("not a regular file"))
}

fn read_start(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let length = length.min(length_of(path)?);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(name: &str) -> impl FnOnce(io::Error) -> Fault {
    move |error| {
        let message = format!("cannot read {}: {error}", quote(name));
        Cause::Io(io::Error::new(error.kind(), message)).into()
    }
}
