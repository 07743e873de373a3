//! The names of products, languages, platforms and places. Capitals show them, so no list is needed.

use crate::search::{Background, each_term, term_id};

pub struct ProperNouns {
    /// The terms that a description writes with a capital where grammar asks for none.
    capitalised: Vec<u32>,
}

impl ProperNouns {
    pub fn of(description: &str) -> Self {
        let (mut capitalised, mut plain, mut opens_sentence) = (Vec::new(), 0, true);
        for piece in description.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
            if piece.bytes().skip(opens_sentence.into()).any(|byte| byte.is_ascii_uppercase()) {
                let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
                each_term(word, |term, _| capitalised.push(term_id(term)));
            } else {
                plain += usize::from(!opens_sentence && piece.starts_with(char::is_alphabetic));
            }
            let is_word = piece.starts_with(char::is_alphanumeric);
            opens_sentence = piece.ends_with(['.', '!', '?', ':', '"', '\n']) || opens_sentence && !is_word;
        }
        // In A Title, Every Word Has One.
        capitalised.retain(|_| plain > 0);
        Self { capitalised }
    }

    /// From 0 to 1. Without a capital here, how often skills at large give the term one.
    pub fn properness(&self, term: &str) -> f32 {
        if self.capitalised.contains(&term_id(term)) { 1.0 } else { Background::of(term).capitals }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capital_counts_only_inside_a_sentence_that_is_no_title() {
        for (description, term, is_proper) in [
            ("Post the summary to Teams.", "team", true),
            ("Post the summary. Teams read it.", "team", false),
            ("Teams Summary Writer", "summari", false),
            ("back up a mysql database", "mysql", true),
            ("把文章发到Notion里", "notion", true),
        ] {
            assert_eq!(ProperNouns::of(description).properness(term) > 0.5, is_proper, "{description}");
        }
    }
}
