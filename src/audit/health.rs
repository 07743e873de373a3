//! One skill's result in an audit.

use std::path::PathBuf;

use serde::Serialize;

use super::finding::Finding;
use super::prescribe::Prescription;
use crate::model::Key;

#[derive(Serialize)]
pub struct Health {
    #[serde(skip)]
    pub key: Key,
    #[serde(skip)]
    pub dir: PathBuf,
    /// The nearest first.
    #[serde(skip)]
    pub rivals: Vec<Key>,
    pub library: String,
    pub name: String,
    pub path: String,
    pub score: u32,
    pub findings: Vec<Finding>,
    pub prescription: Option<Prescription>,
    pub tokens: Cost,
    pub uses: u32,
    pub views: u32,
    pub patches: u32,
}

#[derive(Serialize)]
pub struct Cost {
    /// In every prompt.
    pub listed: usize,
    pub share: f64,
    pub loaded: usize,
    /// What it adds to every prompt, for each time that it has been used.
    pub per_use: Option<f64>,
}
