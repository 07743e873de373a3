//! The workflow commands by which GitHub Actions puts a note on a line of a pull request.

use super::located::{Located, Review};
use crate::audit::finding::Severity;

pub fn annotations(review: &Review) -> String {
    let summary = format!("::notice title=curator::{}. {}\n", review.headline(), review.cost);
    review.findings.iter().map(annotation).chain([summary]).collect()
}

fn annotation(located: &Located) -> String {
    let Located { finding, path, .. } = located;
    let level = match finding.severity {
        Severity::Fatal | Severity::Serious => "error",
        Severity::Warning | Severity::Review => "warning",
        Severity::Hint => "notice",
    };
    let file = escaped(path).replace(':', "%3A").replace(',', "%2C");
    let line = finding.line.map(|line| format!(",line={line}")).unwrap_or_default();
    format!("::{level} file={file}{line},title={}::{}\n", finding.rule, escaped(&located.message()))
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
