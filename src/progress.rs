//! How slow work says how far it is.

/// Told what is being worked on, how much is done, and how much there is.
pub type Progress = Box<dyn Fn(&str, usize, usize) + Send + Sync>;
