//! Finding the paths that a text names, and the skills that they lie in.

mod input;
mod locator;
mod scanner;
mod spelling;

pub use input::{COMMAND_KEYS, FOLDER_KEYS, scan_code, scan_input};
pub use locator::{Locator, Place};
pub use scanner::{Access, Mention, Scanner};
