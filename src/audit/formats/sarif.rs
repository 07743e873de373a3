//! SARIF 2.1.0, which code scanning services read.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::located::{Located, Review};
use crate::audit::finding::Severity;
use crate::config::Rule;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

#[derive(Serialize)]
struct Fingerprints<'a> {
    #[serde(rename = "curator/v1")]
    own: &'a str,
    /// The only one by which GitHub knows an alert again.
    #[serde(rename = "primaryLocationLineHash")]
    for_github: &'a str,
}

pub fn log(review: &Review) -> Value {
    let rules: BTreeSet<_> = review.findings.iter().map(|located| located.finding.rule).collect();
    let rule = |rule: &Rule| json!({"id": rule, "shortDescription": {"text": rule.title()}});
    let rules: Value = rules.iter().map(rule).collect();
    let note = json!({"level": "note", "message": {"text": review.cost}});
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "curator", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": [note]}],
            "results": review.findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn result(located: &Located) -> Value {
    let Located { finding, path, fingerprint, .. } = located;
    let level = match finding.severity {
        Severity::Fatal | Severity::Serious => "error",
        Severity::Warning | Severity::Review => "warning",
        Severity::Hint => "note",
    };
    let uri = utf8_percent_encode(path, ESCAPED_IN_URI).to_string();
    let mut place = json!({"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}});
    if let Some(line) = finding.line {
        place["region"] = json!({"startLine": line});
    }
    json!({
        "ruleId": finding.rule,
        "level": level,
        "message": {"text": plain(&located.message())},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": Fingerprints { own: fingerprint, for_github: fingerprint },
    })
}

/// In a message, brackets make a link and braces a placeholder.
fn plain(text: &str) -> String {
    text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")
}
