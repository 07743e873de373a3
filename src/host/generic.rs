//! Any folder of skills. Use is known from `curator record`, and from any host that reads one by path.

use super::Host;
use crate::library::Layout;

pub struct Generic;

/// What the other hosts' layouts start from.
pub const LAYOUT: Layout = Layout {
    skips: |name| {
        name.starts_with('.') || ["node_modules", "venv", "site-packages", "__pycache__"].contains(&name)
    },
    // A SKILL.md in one of these is an example or a template.
    skips_in_skill: |name| ["references", "templates", "assets", "scripts"].contains(&name),
    external: Vec::new(),
    deepest: usize::MAX,
    install_marks: &[],
};

impl Host for Generic {
    fn layout(&self) -> Layout {
        LAYOUT
    }
}
