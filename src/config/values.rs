//! Policy values that are written as strings. In their errors, what follows "; " is the suggestion.

use std::fmt;
use std::str::FromStr;

use chrono::TimeDelta;
use globset::{GlobBuilder, GlobMatcher};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::error::Result;

const LONGEST_DAYS: i64 = 36_525;

/// A length of time, such as "30d".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Period(pub TimeDelta);

impl Period {
    pub const fn days(days: i64) -> Self {
        Self(TimeDelta::days(days))
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Some(number) = text.strip_suffix('m').filter(|number| number.trim().parse::<f64>().is_ok()) {
            return Err(format!(
                "\"{text}\" could be minutes or months; write \"{number}min\" or \"{number}months\""
            ));
        }
        let length = humantime::parse_duration(text)
            .or_else(|_| humantime::parse_duration(&text.to_lowercase()))
            .map_err(|_| {
                format!("\"{text}\" is not a length of time; write it like \"30d\" or \"2 weeks\"")
            })?;
        match TimeDelta::from_std(length) {
            Ok(length) if length.num_seconds() > 0 && length.num_days() <= LONGEST_DAYS => Ok(Self(length)),
            _ => Err(format!(
                "\"{text}\" is out of range; choose between a second and 100 years, like \"30d\""
            )),
        }
    }
}

impl TryFrom<toml::Value> for Period {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        match value {
            toml::Value::String(text) => text.parse(),
            toml::Value::Integer(days @ 1..) => {
                Err(format!("{days} has no unit; write \"{days}d\" for days"))
            }
            other => Err(format!("{other} is not a length of time; write it like \"30d\"")),
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.num_days() {
            days if TimeDelta::days(days) == self.0 => write!(f, "{days}d"),
            _ => humantime::format_duration(self.0.to_std().unwrap_or_default()).fmt(f),
        }
    }
}

/// A glob over skills' names and paths, in any letter case.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(GlobMatcher);

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let glob = GlobBuilder::new(text.trim().trim_end_matches('/')).case_insensitive(true).build();
        glob.map(|glob| Self(glob.compile_matcher()))
            .map_err(|_| format!("\"{text}\" is not a valid pattern; write it like \"deploy-*\""))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.glob().fmt(f)
    }
}

/// One of an enum's names, in any letter case.
pub fn word<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(input: D) -> Result<T, D::Error> {
    let text = String::deserialize(input)?;
    text.trim().parse().map_err(|expected| D::Error::custom(format!("unknown value \"{text}\"; {expected}")))
}

/// The same, as an item of a list or a key of a table.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent, bound = "T: FromStr<Err = String>")]
pub struct Word<T>(#[serde(deserialize_with = "word")] pub T);

pub fn amount<'de, D: Deserializer<'de>>(input: D) -> Result<f32, D::Error> {
    within(f32::deserialize(input)?, 1000.0)
}

pub fn share<'de, D: Deserializer<'de>>(input: D) -> Result<f32, D::Error> {
    within(f32::deserialize(input)?, 1.0)
}

fn within<E: Error>(number: f32, most: f32) -> Result<f32, E> {
    if !(0.0..=most).contains(&number) {
        return Err(E::custom(format!("{number} is out of range; choose a number from 0 to {most}")));
    }
    Ok(number)
}

/// A list of strings, or one by itself.
pub fn one_or_more<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    match toml::Value::deserialize(input)? {
        toml::Value::String(text) => Ok(vec![text]),
        other => {
            other.try_into().map_err(|_| D::Error::custom("expected text; write it like [\"a\", \"b\"]"))
        }
    }
}

/// A program and its arguments, as a list or as a shell would split them. No shell runs it.
pub fn command<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let words = match toml::Value::deserialize(input)? {
        toml::Value::String(line) => shlex::split(&line),
        other => other.try_into().ok(),
    };
    words.ok_or_else(|| D::Error::custom("not a command; write it like [\"ollama\", \"run\", \"qwen3\"]"))
}
