//! Any folder of skills. Use is known only from `curator record`.

use super::Host;
use crate::library::Layout;

pub struct Generic;

impl Host for Generic {
    fn layout(&self) -> Layout {
        Layout {
            skips: |name| {
                name.starts_with('.')
                    || ["node_modules", "venv", "site-packages", "__pycache__"].contains(&name)
            },
            skips_in_skill: is_support_folder,
            external: Vec::new(),
        }
    }
}

/// A SKILL.md in one of these is an example or a template.
pub fn is_support_folder(name: &str) -> bool {
    ["references", "templates", "assets", "scripts"].contains(&name)
}
