//! The agents whose libraries are curated. No other module names a host or knows its files.

mod agent;
mod agents;
mod collections;
mod homes;
mod hook_settings;
mod installed;
mod installer;
mod kind;
mod listing;
mod load;
mod logs;
mod machine;
mod paths;
mod plugin;
mod prompt;
mod protocol;
mod recorder;
mod references;
mod router;
mod settings;
pub mod shell;
mod update;
mod view;

pub use agent::Host;
pub use collections::{Collections, is_not_installed};
pub use homes::{HomeSearch, UnreadAgent};
pub use hook_settings::HookSettings;
pub use installed::InstalledAgent;
pub use installer::{SHARED, manifests_in};
pub use kind::HostKind;
pub use listing::{Budget, Flaw, Listing, Switch};
pub use load::{Bookmark, Bookmarks, Load};
pub use machine::{
    Detected, detect, detect_in, environment, installs, open, open_all, plugins, projects_around, reads_both,
    recognise, usual_root,
};
pub use plugin::Plugin;
pub use prompt::users_words;
pub use protocol::{HookEvent, NewSkill};
pub use recorder::Recorder;
pub use references::{
    Reference, References, SkillMentions, Target, UnreadableFile, in_timers, is_program, is_script,
    mentions_in_skill, names_in_settings, names_in_skill,
};
pub use router::{Router, hook_command, mcp_server};
pub use settings::{rebased, replacement};
pub use update::HostUpdate;
pub use view::{HostRecord, View};
