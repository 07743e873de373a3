//! `curator model`

use std::path::PathBuf;

use serde::Serialize;

use super::App;
use crate::answers::as_json;
use crate::error::Result;
use crate::search::meaning::{self, Meaning, RECOMMENDED};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch the policy's embedding model, or else the recommended one
    Download,
    /// Print the vector of each text
    Embed {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Print the terms of each line of stdin, for fitting the table of terms
    #[cfg(feature = "fitting")]
    #[command(hide = true)]
    Terms,
    /// Print the signals of each pair of skills on stdin, for fitting their weights
    #[cfg(feature = "fitting")]
    #[command(hide = true)]
    Signals,
}

#[derive(Serialize)]
struct Embedded<'a> {
    vectors: &'a [Vec<f32>],
}

#[derive(Serialize)]
struct Downloaded<'a> {
    model: &'a str,
    folder: &'a str,
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        #[cfg(feature = "fitting")]
        match self {
            Self::Terms => return super::fitting::print_terms(app),
            Self::Signals => return super::fitting::print_signals(app),
            Self::Download | Self::Embed { .. } => {}
        }
        let named = app.context.policy.semantic.model.as_ref();
        let model = named.cloned().unwrap_or_else(|| PathBuf::from(RECOMMENDED));
        if let Self::Embed { text } = self {
            let vectors = Meaning::open(&app.context, &model)?
                .embed(&text.iter().map(String::as_str).collect::<Vec<_>>())?;
            app.output.emit(
                || Embedded { vectors: &vectors },
                |text| vectors.iter().for_each(|vector| text.line(as_json(vector))),
            );
            return Ok(());
        }
        if app.previews(|| format!("download {}", model.display())) {
            return Ok(());
        }
        let dir = meaning::download(&app.context, &model)?;
        app.output.emit(
            || as_json(Downloaded { model: &model.to_string_lossy(), folder: &dir.to_string_lossy() }),
            |text| {
                text.line(format!("{} is in {}", model.display(), dir.display()));
                if named.is_none() {
                    let policy = app.context.policy_file.display();
                    text.line(format!(
                        "To use it, put `model = \"{RECOMMENDED}\"` under [semantic] in {policy}"
                    ));
                }
            },
        );
        Ok(())
    }
}
