//! The agents whose libraries are curated. No other module names a host or knows its files.

mod agent;
mod agents;
mod hook_settings;
mod installer;
mod kind;
mod listing;
mod load;
mod logs;
mod machine;
mod protocol;
mod settings;
pub mod shell;
mod update;
mod view;

pub use agent::Host;
pub use hook_settings::HookSettings;
pub use kind::HostKind;
pub use listing::{Flaw, Listing};
pub use load::{Bookmark, Bookmarks, Load};
pub use logs::Log;
pub use machine::{
    all_logs, detect, environment, may_load_archive, open, open_all, reads_both, recognise, usual_root,
};
pub use protocol::HookEvent;
pub use update::HostUpdate;
pub use view::{HostRecord, View};
