//! The list of agents. To add one, write its file and put it in this list.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod generic;
mod hermes;
mod openclaw;
mod opencode;
mod workbuddy;

use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

use super::agent::Agent;
use super::kind::HostKind;
use crate::error::Result;

/// If two agents recognise a folder, it belongs to the first.
pub const AGENTS: &[Agent] = &[
    claude::AGENT,
    codex::AGENT,
    openclaw::AGENT,
    workbuddy::AGENT,
    hermes::AGENT,
    gemini::AGENT,
    opencode::AGENT,
    copilot::AGENT,
    cursor::AGENT,
];

impl HostKind {
    pub fn names() -> Vec<&'static str> {
        AGENTS.iter().map(|agent| agent.kind.0).chain([Self::GENERIC.0]).collect()
    }

    pub fn agent(self) -> &'static Agent {
        AGENTS.iter().find(|agent| agent.kind == self).unwrap_or(&generic::AGENT)
    }
}

impl FromStr for HostKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::names().into_iter().find(|name| name.eq_ignore_ascii_case(text.trim()));
        known.map(Self).ok_or_else(|| format!("expected one of {}", Self::names().join(", ")))
    }
}

impl<'de> Deserialize<'de> for HostKind {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(de::Error::custom)
    }
}
