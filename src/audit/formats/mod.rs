//! An audit for a code review: SARIF, GitHub's workflow annotations, or a summary in Markdown.

mod github;
mod located;
mod markdown;
mod sarif;

pub use located::{Located, Review};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Sarif,
    Github,
    Markdown,
}

impl Format {
    pub fn render(self, review: &Review) -> String {
        match self {
            Self::Sarif => format!("{:#}\n", sarif::log(review)),
            Self::Github => github::annotations(review),
            Self::Markdown => markdown::summary(review),
        }
    }
}
