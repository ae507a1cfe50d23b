//! The retained-mode draw list, which is kept from frame to frame and sorted incrementally.

mod changes;
mod view;

use crate::error::entry;
use crate::pass::{MAX_DRAWS, make_room};
use crate::radix::Sorter;
use crate::{Draw, Error, Layout, Sorted};
use alloc::vec::Vec;
use view::ViewList;

/// A generational handle to an object of one [`RetainedList`]. Once that object is removed, the
/// handle never names another.
///
/// In another list it may name any object, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    slot: u32,
    generation: u32,
}

/// Names a view of one [`RetainedList`], such as a camera or a shadow map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View(u32);

/// Objects that stay until they are removed, each with a draw in any of several views.
///
/// [`Self::sort`] does work only for draws whose keys have changed. While the number of draws
/// holds steady, a frame allocates nothing.
///
/// ```
/// use draw_sort::{Draw, Layout, RetainedList};
///
/// let mut list = RetainedList::new();
/// let camera = list.add_view([Layout::OPAQUE, Layout::TRANSPARENT]);
/// let shadow = list.add_view([Layout::DEPTH_ONLY]);
/// let crate_ = list.insert(camera, Draw::new(0, 7, 3, 0).at_depth(4.0))?;
/// list.set(crate_, shadow, Draw::new(1, None, 3, 0).at_depth(30.0))?;
///
/// // It leaves the camera's sight, and still casts a shadow.
/// list.set_visible(crate_, camera, false)?;
/// let sorted = list.sort();
/// assert_eq!(sorted.view(camera).iter().count(), 0);
/// assert_eq!(sorted.view(shadow).iter().count(), 1);
/// # Ok::<(), draw_sort::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RetainedList {
    views: Vec<ViewList>,
    /// For each slot, a count that is odd while it holds an object. So no handle names a free slot.
    generations: Vec<u32>,
    free: Vec<u32>,
    objects: usize,
    sorter: Sorter,
}

impl RetainedList {
    /// A list with no views.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an empty view with a pass for each layout, numbered from 0.
    pub fn add_view(&mut self, layouts: impl IntoIterator<Item = impl Into<Layout>>) -> View {
        self.views.push(ViewList::new(layouts));
        View(self.views.len() as u32 - 1)
    }

    /// Adds an object with a draw in one view. [`Self::set`] puts it in others.
    pub fn insert(&mut self, view: View, draw: Draw) -> Result<Handle, Error> {
        if self.free.is_empty() {
            if self.generations.len() == MAX_DRAWS {
                return Err(Error::TooManyDraws);
            }
            self.generations.push(0);
            make_room(&mut self.free, self.generations.capacity());
            self.free.push(self.generations.len() as u32 - 1);
        }
        let slot = self.free[self.free.len() - 1];
        entry("view", &self.views, view.0)?;
        self.views[view.0 as usize].set(slot, draw)?;
        self.free.pop();
        self.objects += 1;
        self.generations[slot as usize] += 1;
        Ok(Handle { slot, generation: self.generations[slot as usize] })
    }

    /// Replaces an object's draw in a view, or gives it one.
    ///
    /// A hidden draw stays hidden. The draw keeps its place among ties, unless it changes pass.
    #[inline]
    pub fn set(&mut self, handle: Handle, view: View, draw: Draw) -> Result<(), Error> {
        self.view_mut(handle, view)?.set(handle.slot, draw)
    }

    /// Changes only the depth. An opaque draw's depth may be left stale, at no cost but some overdraw.
    #[inline]
    pub fn set_depth(&mut self, handle: Handle, view: View, depth: f32) -> Result<(), Error> {
        self.set(handle, view, self.get(handle, view)?.at_depth(depth))
    }

    /// Hides or shows an object in a view, as culling does. That needs no sorting.
    #[inline]
    pub fn set_visible(&mut self, handle: Handle, view: View, visible: bool) -> Result<(), Error> {
        let found = self.view_mut(handle, view)?.set_hidden(handle.slot, !visible);
        found.ok_or(Error::NotInView { handle, view })
    }

    /// An object's draw in a view.
    #[inline]
    pub fn get(&self, handle: Handle, view: View) -> Result<&Draw, Error> {
        self.check(handle)?;
        entry("view", &self.views, view.0)?
            .get(handle.slot)
            .ok_or(Error::NotInView { handle, view })
    }

    /// Takes an object out of one view. Its handle stays good.
    pub fn remove_from(&mut self, handle: Handle, view: View) -> Result<(), Error> {
        self.view_mut(handle, view)?.remove(handle.slot).ok_or(Error::NotInView { handle, view })
    }

    /// Takes an object out of every view. Its handle becomes stale.
    pub fn remove(&mut self, handle: Handle) -> Result<(), Error> {
        self.check(handle)?;
        for view in &mut self.views {
            view.remove(handle.slot);
        }
        self.objects -= 1;
        self.generations[handle.slot as usize] = handle.generation.wrapping_add(1);
        // A slot whose generations have run out is not used again.
        if handle.generation < u32::MAX {
            self.free.push(handle.slot);
        }
        Ok(())
    }

    /// The number of objects, hidden ones too.
    pub fn len(&self) -> usize {
        self.objects
    }

    /// Whether the list has no objects.
    pub fn is_empty(&self) -> bool {
        self.objects == 0
    }

    /// Sorts every view.
    pub fn sort(&mut self) -> SortedViews<'_> {
        let slots = self.generations.capacity();
        let resorted = self.views.iter_mut().map(|view| view.sort(&mut self.sorter, slots)).sum();
        SortedViews { views: &self.views, resorted }
    }

    #[inline]
    fn check(&self, handle: Handle) -> Result<(), Error> {
        let current = self.generations.get(handle.slot as usize) == Some(&handle.generation);
        current.then_some(()).ok_or(Error::StaleHandle(handle))
    }

    #[inline]
    fn view_mut(&mut self, handle: Handle, view: View) -> Result<&mut ViewList, Error> {
        self.check(handle)?;
        entry("view", &self.views, view.0)?;
        Ok(&mut self.views[view.0 as usize])
    }
}

/// The sorted views of a [`RetainedList`].
#[derive(Clone, Copy, Debug)]
pub struct SortedViews<'a> {
    views: &'a [ViewList],
    resorted: usize,
}

impl<'a> SortedViews<'a> {
    /// One view's passes.
    pub fn view(&self, view: View) -> Sorted<'a> {
        self.views.get(view.0 as usize).map_or(Sorted(&[]), ViewList::sorted)
    }

    /// How many draws this sort had to place: 0 if no key had changed.
    pub fn resorted(&self) -> usize {
        self.resorted
    }
}
