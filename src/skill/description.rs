//! Telling what a description offers from what it rules out.

use std::sync::LazyLock;

use regex::Regex;

/// From a phrase that rules something out to the end of its sentence, or a "For x, see y" sentence.
const EXCLUSION: &str = r"(?ix)
    (?: (?-u:\b)
        (?: (?:do\s+not|don['’]t|never|should\s+not|must\s+not|(?:when\s+)?not\s+to)\s+(?:be\s+)?
                (?:use|trigger|invoke|activate|apply)d?(?:\s+(?:this\s+skill|this|it))?
                (?:\s+(?:for|when|if|to|on))?
          | (?:does\s+not|doesn['’]t)\s+(?:cover|handle|apply\s+to)
          | not\s+(?:(?:intended|meant|suitable|suited|designed|used)\s+)?(?:for|when)
          | (?:skip|avoid)\s+(?:this\s+skill\s+|this\s+)?(?:for|when|if)
          | (?:refuse\s+and\s+)?(?:route|go|look)\s+elsewhere\s+(?:for|when|if)
          | out\s+of\s+scope | excludes | exclusions )
        (?-u:\b)
      | 不适用于? | 不适合 | 不要?用[于在] | 请勿用于 | 不负责 | 不处理 | 不包[括含] | 不要?触发 | 不要使用 )
    (?<ruled_out> (?:[^.;!?。；！？\n] | \.[a-z0-9] | :\s*\n | \n\s*-)* )
  | (?:^|[.;]\s+) for\s (?<elsewhere> [^.;]+ ,\s(?:see|use)\s [^.;]* )";

#[derive(Debug, Default, PartialEq)]
pub struct ParsedDescription {
    pub offer: String,
    /// The clauses that say what the skill is not for.
    pub exclusions: Vec<String>,
}

impl ParsedDescription {
    pub fn of(description: &str) -> Self {
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(EXCLUSION).expect("clippy checks the pattern"));
        let (mut pitch, mut rest) = (Self::default(), 0);
        for found in PATTERN.captures_iter(description) {
            let (whole, clause) = (found.get_match(), found.name("ruled_out").or(found.name("elsewhere")));
            pitch.offer.extend([&description[rest..whole.start()], " "]);
            let clause = clause.map(|clause| clause.as_str().trim_matches([' ', ':', '：', '\n']));
            pitch.exclusions.extend(clause.map(str::to_owned));
            rest = whole.end();
        }
        pitch.offer += &description[rest..];
        pitch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_is_ruled_out_in_english_and_chinese() {
        for (description, ruled_out) in [
            ("Reads PDFs. Not for .docx files. Fast.", ".docx files"),
            ("Reads PDFs. DO NOT USE FOR: scans, forms", "scans, forms"),
            ("Reads PDFs. For slides, see deck-maker.", "slides, see deck-maker"),
            ("Reads PDFs. When not to use: scans, or forms.", "scans, or forms"),
            ("Reads PDFs. Look elsewhere for scans.", "scans"),
            ("读取 PDF。不适用于：扫描件。", "扫描件"),
        ] {
            let pitch = ParsedDescription::of(description);
            assert_eq!(pitch.exclusions, [ruled_out]);
            assert!(pitch.offer.contains("PDF") && !pitch.offer.contains(ruled_out));
        }
        assert!(ParsedDescription::of("Ties a knot for you.").exclusions.is_empty());
    }
}
