//! The `[audit]` table, and the ids of the rules.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::values;
use crate::words::expected;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    strum::Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum Rule {
    NoDescription,
    ShortDescription,
    NoExclusions,
    InstalledTwice,
    NoName,
    Conflict,
    WeakTriggers,
    VagueWords,
    Size,
    Unreadable,
    BrokenLink,
    Secret,
    RouterMetadata,
    HostCuts,
    HostBudget,
    HostSkips,
    HostLoads,
    SpecFrontmatter,
    SpecYaml,
    SpecFields,
    SpecName,
    SpecDescription,
    SpecCompatibility,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    pub size_warning: usize,
    pub size_serious: usize,
    pub shortest_description: usize,
    #[serde(deserialize_with = "values::share")]
    pub conflict: f32,
    #[serde(deserialize_with = "values::share")]
    pub strong_conflict: f32,
    pub prescribe_below: u32,
    pub off: Vec<values::Word<Rule>>,
    deductions: BTreeMap<values::Word<Rule>, u8>,
}

impl Default for Audit {
    fn default() -> Self {
        Self {
            size_warning: 30,
            size_serious: 50,
            shortest_description: 40,
            conflict: 0.3,
            strong_conflict: 0.45,
            prescribe_below: 70,
            off: Vec::new(),
            deductions: BTreeMap::new(),
        }
    }
}

impl Audit {
    pub fn is_on(&self, rule: Rule) -> bool {
        !self.off.contains(&values::Word(rule))
    }

    pub fn deduction(&self, rule: Rule) -> u32 {
        let usual = match rule {
            Rule::NoDescription => 40,
            Rule::ShortDescription => 30,
            Rule::NoExclusions | Rule::InstalledTwice => 25,
            Rule::NoName => 20,
            Rule::WeakTriggers => 15,
            Rule::Conflict => 12,
            Rule::VagueWords => 10,
            _ => 0,
        };
        self.deductions.get(&values::Word(rule)).map_or(usual, |points| (*points).into())
    }
}
