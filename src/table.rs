//! Files of cases that people write: JSON lines, a JSON list, or a sheet saved as CSV or TSV.

use std::path::Path;

use serde_json::{Deserializer, Map, Value};

use crate::error::{Error, Result};
use crate::files::{self, MAX_SETTINGS_BYTES};

const MOST_TITLE_LINES: usize = 8;

/// One object for each row, with keys in lower case. A sheet's header has one of the `headings`; a
/// sheet without one has these `columns`.
pub fn read(file: &Path, headings: &[&str], columns: &[&str]) -> Result<Vec<Value>> {
    let rows = parse(&files::read_text(file, MAX_SETTINGS_BYTES)?, headings, columns);
    let hint = format!("write JSON lines, or CSV with the columns {}", columns.join(", "));
    match rows {
        Ok(rows) if rows.is_empty() => Err(Error::in_file(file, "holds no cases").with_hint(hint)),
        rows => rows.map_err(|cause| Error::in_file(file, cause).with_hint(hint)),
    }
}

pub fn parse(text: &str, headings: &[&str], columns: &[&str]) -> Result<Vec<Value>, String> {
    let text = text.trim_start();
    if text.starts_with(['{', '[']) { json_rows(text) } else { sheet_rows(text, headings, columns) }
}

fn json_rows(text: &str) -> Result<Vec<Value>, String> {
    let values = Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>();
    let rows = values.map_err(|cause| cause.to_string())?.into_iter().flat_map(|value| match value {
        Value::Array(rows) => rows,
        row => vec![row],
    });
    let fields = |row: Value| {
        row.as_object().into_iter().flatten().map(|(key, value)| (column(key), value.clone())).collect()
    };
    Ok(rows.map(|row| Value::Object(fields(row))).collect())
}

fn sheet_rows(text: &str, headings: &[&str], columns: &[&str]) -> Result<Vec<Value>, String> {
    // A title, or Excel's `sep=;`, may stand above the header.
    let names_a_column = |line: &str| {
        line.split(['\t', ',', ';']).any(|cell| headings.contains(&&*column(cell.trim_matches('"'))))
    };
    let lines: Vec<_> = text.split_inclusive('\n').take(MOST_TITLE_LINES).collect();
    let header_at = lines.iter().position(|line| names_a_column(line));
    let text = &text[lines[..header_at.unwrap_or_default()].concat().len()..];
    let first = text.lines().next().unwrap_or_default();
    // Spreadsheets write semicolons wherever the comma is the decimal mark.
    let delimiter = [b'\t', b',', b';'].into_iter().find(|mark| first.as_bytes().contains(mark));
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter.unwrap_or(b',')).has_headers(false).flexible(true).trim(csv::Trim::All);
    let records: Result<Vec<_>, _> = reader.from_reader(text.as_bytes()).records().collect();
    let mut records = records.map_err(|cause| cause.to_string())?;
    records.retain(|record| record.iter().any(|cell| !cell.is_empty()));
    let written: Vec<_> = records.iter().take(1).flatten().map(column).collect();
    let has_header = header_at.is_some();
    let header = if has_header { written } else { columns.iter().map(|name| column(name)).collect() };
    let row = |(number, record): (usize, &csv::StringRecord)| {
        if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!("row {} has more cells than there are columns", number + 1));
        }
        Ok(header.iter().cloned().zip(record.iter().map(Value::from)).collect::<Map<_, _>>().into())
    };
    records.iter().enumerate().skip(has_header.into()).map(row).collect()
}

fn column(written: &str) -> String {
    written.trim().to_lowercase().replace([' ', '-'], "_")
}
