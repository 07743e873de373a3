//! `curator eval`

use std::path::PathBuf;

use super::App;
use crate::catalog::{Catalog, Freshness};
use crate::error::{Error, Result};
use crate::route::{self, Case};
use crate::words::{count, shorten};

#[derive(clap::Args)]
pub struct Args {
    /// JSON lines or CSV with `query` and `expect` [default: the skills' evals, and the corrections]
    file: Option<PathBuf>,
    /// Only the trigger evals that skills ship under evals/
    #[arg(long, conflicts_with_all = ["file", "corrections"])]
    shipped: bool,
    /// Only the corrections that were logged with `route --chosen`
    #[arg(long, conflicts_with = "file")]
    corrections: bool,
    /// Exit with 1 if Hit@1 is below this share
    #[arg(long, value_name = "X", value_parser = |text: &str| super::options::number_within(text, 1.0))]
    min_hit: Option<f64>,
    /// Exit with 1 if Recall@3 is below this share
    #[arg(long, value_name = "X", value_parser = |text: &str| super::options::number_within(text, 1.0))]
    min_recall: Option<f64>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries()?;
        let catalog = app.catalog(&libraries, Freshness::Check)?;
        let evaluation = route::evaluate(&catalog, &self.cases(app, &catalog)?)?;
        let recall = evaluation.recall_at_3;
        if self.min_hit > Some(evaluation.hit_at_1) || recall.is_some() && self.min_recall > recall {
            app.output.answer_no();
        }
        app.output.emit(
            || &evaluation,
            |text| {
                let misses = evaluation.misses.iter().map(|miss| {
                    let wanted = match &miss.ruled_out {
                        Some(name) => format!("not {name}"),
                        None if miss.expected.is_empty() => "no skill".to_owned(),
                        None => miss.expected.join(" or "),
                    };
                    vec![shorten(&miss.query, 80), wanted, miss.primary.clone().unwrap_or("no skill".into())]
                });
                text.table(&["MISSED TASK", "WANTED", "GOT"], misses);
                text.gap();
                let recall = recall.map(|recall| format!(", Recall@3 {recall:.3}")).unwrap_or_default();
                text.line(format!(
                    "{}: Hit@1 {:.3}{recall}",
                    count(evaluation.cases, "case"),
                    evaluation.hit_at_1
                ));
            },
        );
        Ok(())
    }

    fn cases(&self, app: &App, catalog: &Catalog) -> Result<Vec<Case>> {
        if let Some(file) = &self.file {
            let cases = Case::read(file)?;
            let names: std::collections::BTreeSet<_> = cases.iter().flat_map(|case| &case.expected).collect();
            for unknown in
                names.into_iter().filter(|name| catalog.named(name).is_ok_and(|skills| skills.is_empty()))
            {
                app.output.warn(&catalog.unknown(unknown));
            }
            return Ok(cases);
        }
        let mut cases = if self.shipped { Vec::new() } else { Case::corrected(catalog)? };
        if !self.corrections {
            cases.extend(catalog.live()?.into_iter().flat_map(Case::shipped));
        }
        if cases.is_empty() {
            return Err(Error::new("there are no cases to replay")
                .with_hint("name a file of them, or report corrections with `curator route --chosen NAME`"));
        }
        Ok(cases)
    }
}
