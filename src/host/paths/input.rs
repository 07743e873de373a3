//! The paths in the input of a tool call.

use std::ops::Range;

use serde_json::Value;

use super::scanner::{Access, Scanner};
use crate::skill::leaves;

pub const FOLDER_KEYS: [&str; 6] =
    ["workdir", "cwd", "dir_path", "directory", "working_directory", "workingDirectory"];
pub const COMMAND_KEYS: [&str; 2] = ["command", "cmd"];

/// `access` is what the tool does with the file that it is given.
pub fn scan_input(scanner: &mut Scanner, input: &Value, access: Access) {
    let fields = input.as_object().into_iter().flatten();
    if let Some(folder) = FOLDER_KEYS.iter().find_map(|key| input[key].as_str()) {
        let url = folder.strip_prefix("file://").map(crate::skill::markdown::link_path);
        scanner.change_folder(url.as_deref().unwrap_or(folder), access);
    }
    for (key, value) in fields.filter(|(key, _)| !FOLDER_KEYS.contains(&key.as_str())) {
        let is_command = COMMAND_KEYS.contains(&key.as_str());
        match value {
            Value::String(script) if is_command => scanner.script(script),
            Value::Array(_) if is_command => {
                scanner
                    .script(&shlex::try_join(leaves(value).iter().map(String::as_str)).unwrap_or_default());
            }
            Value::String(path) if access == Access::List || key.to_lowercase().ends_with("path") => {
                scanner.path(path, access)
            }
            Value::String(text) => scanner.text(text),
            Value::Array(items) => items.iter().for_each(|item| match item.as_str() {
                Some(text) => scanner.text(text),
                None => scan_input(scanner, item, access),
            }),
            _ => scan_input(scanner, value, access),
        }
    }
}

/// A patch, a command, or a program that calls tools with quoted arguments.
pub fn scan_code(scanner: &mut Scanner, code: &str) {
    if !code.contains("tools.") {
        return scanner.text(code);
    }
    let start = scanner.folder.clone();
    let mut calls: Vec<Vec<(bool, String)>> = vec![Vec::new()];
    let mut end = 0;
    let mut is_folder = false;
    for quoted in quoted_parts(code) {
        let before = &code[end..quoted.start];
        end = quoted.end;
        if before.contains("tools.") {
            calls.push(Vec::new());
        }
        let inside = &code[quoted.start + 1..end - 1];
        let text = serde_json::from_str(&code[quoted]).unwrap_or_else(|_| inside.replace("\\n", "\n"));
        is_folder |= FOLDER_KEYS.iter().any(|key| before.trim_end_matches([':', ' ']).ends_with(key));
        let assigned =
            before.trim_end().strip_suffix('=').and_then(|target| target.split_whitespace().last());
        scanner.variables.extend(assigned.map(|name| (name.to_owned(), vec![text.clone()])));
        let names_folder = FOLDER_KEYS.contains(&inside);
        if let Some(call) = calls.last_mut() {
            call.push((is_folder, text));
        }
        is_folder = names_folder;
    }
    for mut call in calls {
        scanner.folder.clone_from(&start);
        call.sort_by_key(|(is_folder, _)| !is_folder);
        for (is_folder, text) in call {
            if is_folder { scanner.change_folder(&text, Access::Read) } else { scanner.text(&text) }
        }
    }
}

/// Each string, with its quotes. A kind of quote that is once left open is not looked for again.
fn quoted_parts(code: &str) -> Vec<Range<usize>> {
    let bytes = code.as_bytes();
    let mut quotes = b"\"'`".to_vec();
    let mut parts = Vec::new();
    let mut at = 0;
    while let Some(start) = (at..bytes.len()).find(|at| quotes.contains(&bytes[*at])) {
        let mut end = start + 1;
        while end < bytes.len() && bytes[end] != bytes[start] {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        if end < bytes.len() {
            parts.push(start..end + 1);
            at = end + 1;
        } else {
            quotes.retain(|quote| *quote != bytes[start]);
            at = start + 1;
        }
    }
    parts
}
