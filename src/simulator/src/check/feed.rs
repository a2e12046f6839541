//! How a checker's findings reach a panel.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

/// A record that a checker writes and a panel shows. In a run with no page, nobody opens it, and
/// nothing is written.
#[doc(hidden)]
pub struct Feed<T>(Rc<RefCell<Option<T>>>);

impl<T> Feed<T> {
    /// Begins the record, and gives the panel its end.
    #[must_use]
    pub fn open(&self, empty: T) -> Self {
        self.0.replace(Some(empty));
        self.clone()
    }

    /// The record, if a panel has opened it.
    pub fn get(&self) -> Option<RefMut<'_, T>> {
        RefMut::filter_map(self.0.borrow_mut(), Option::as_mut).ok()
    }
}

impl<T> Default for Feed<T> {
    fn default() -> Self {
        Self(Rc::default())
    }
}

impl<T> Clone for Feed<T> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}
