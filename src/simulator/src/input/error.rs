//! The one error type for bad input.

use std::fmt;
use std::path::Path;

/// Bad input, with the file, the place in it and the cause.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::InputError;
///
/// let error = InputError::at_key("loss", "must be from 0 to 1").under("network");
/// let error = error.at_line(3).in_file("lossy.toml");
/// assert_eq!(error.to_string(), "lossy.toml: line 3: network.loss: must be from 0 to 1");
/// assert_eq!((error.file(), error.key()), (Some("lossy.toml"), Some("network.loss")));
///
/// let error = InputError::new("expected a number").at_column(2, 7);
/// assert_eq!((error.place(), error.cause()), (Some("line 2, column 7"), "expected a number"));
/// assert_eq!(error.at("the last row").to_string(), "the last row: expected a number");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    file: Option<String>,
    place: Option<String>,
    key: Option<String>,
    cause: String,
}

impl InputError {
    /// An error with a cause and, so far, no place.
    pub fn new(cause: impl Into<String>) -> Self {
        Self { file: None, place: None, key: None, cause: cause.into() }
    }

    /// An error in the value of a key, such as `network.loss` or `fault[1].peers`.
    pub fn at_key(key: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..Self::new(cause) }
    }

    /// Puts the key inside a table: `loss` under `network` becomes `network.loss`.
    #[must_use]
    pub fn under(mut self, table: &str) -> Self {
        self.key = Some(self.key.map_or_else(|| table.to_owned(), |key| format!("{table}.{key}")));
        self
    }

    /// Names the place, such as `line 3, column 7`.
    #[must_use]
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.place = Some(place.into());
        self
    }

    /// Names the line, counted from 1.
    #[must_use]
    pub fn at_line(self, line: usize) -> Self {
        self.at(format!("line {line}"))
    }

    /// Names the line and the column, both counted from 1.
    #[must_use]
    pub fn at_column(self, line: usize, column: usize) -> Self {
        self.at(format!("line {line}, column {column}"))
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.file.get_or_insert_with(|| file.as_ref().display().to_string());
        self
    }

    /// The file at fault, if known.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The place at fault, if known.
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    /// The key at fault, if known.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in [&self.file, &self.place, &self.key].into_iter().flatten() {
            write!(f, "{part}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for InputError {}
