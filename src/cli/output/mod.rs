//! The one way to print. Results go to stdout and all else to stderr, and no text from a skill can
//! drive the terminal.

mod printer;
mod text;

pub use printer::Output;
pub use text::Text;
