//! Credentials in text: finding them, and hiding them in whatever is shown, stored or sent.

mod placeholder;
mod scan;
mod shapes;

pub use scan::{HIDDEN, Secret, hide, hide_except, hide_in_json, in_file, in_files};
