//! Reading use out of the hosts' transcripts and databases: each row once, and in bounded memory.

mod delta;
mod folder;
mod lines;
mod log;
mod rows;
mod table;

pub use delta::LogDelta;
pub use log::{Format, Log};
pub use rows::{Rows, blocks, texts};
pub use table::{Table, has_table, open_database, select};
