//! Hidden commands that give the programs in `benches/` the same terms and signals as the product uses.
//! Only a build with the `fitting` feature has them.

use std::path::Path;

use serde::Serialize;

use super::App;
use crate::answers::as_json;
use crate::duplicate::{self, Draft};
use crate::error::{At, Result};
use crate::search;

#[derive(Serialize)]
struct Terms<'a> {
    terms: &'a [String],
}

pub fn print_terms(app: &App) -> Result<()> {
    for line in std::io::stdin().lines() {
        let terms = search::terms(&line.at(Path::new("stdin"))?);
        app.output.emit(|| Terms { terms: &terms }, |text| text.line(terms.join(" ")));
    }
    Ok(())
}

/// Each line is a JSON list of a draft and a skill, each as its name and its text.
pub fn print_signals(app: &App) -> Result<()> {
    let stdin = Path::new("stdin");
    for line in std::io::stdin().lines() {
        let two: [(String, String); 2] = serde_json::from_str(&line.at(stdin)?).at(stdin)?;
        let [draft, skill] = two.map(|(name, text)| Draft::parse(text, stdin)?.amended(Some(&name), None));
        let signals = as_json(duplicate::signals_between(&app.context, &draft?, &skill?));
        app.output.emit(|| signals.clone(), |text| text.line(&signals));
    }
    Ok(())
}
