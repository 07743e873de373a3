//! Splitting a script into its simple commands, with their redirections and here-documents.

use std::sync::LazyLock;

use regex::Regex;

/// A comment, an operator, a word with its quotes, or a quote that is never closed.
const TOKEN: &str = r#"(?sx-u) ^ (?: \#(?u:[^\n])* | <<-? | [0-9]?>[>&|]? | [<;&|()\n] | \\\n
    | (?u: '[^']*' | "(?:\\.|[^"\\])*" | \\[^\n] | [^\ \t\r\n'"\\<>;&|()] )+ | ['"\\] )"#;

/// Words and operators. A here-document is none, however long it is.
const MOST_TOKENS: usize = 250_000;

pub struct Split<'a> {
    pub commands: Vec<Simple>,
    /// What is past the limit.
    pub rest: &'a str,
}

#[derive(Default)]
pub struct Simple {
    pub words: Vec<String>,
    /// The file that stdout goes to.
    pub output: Option<String>,
    /// Its here-document.
    pub input: Option<String>,
}

pub fn split(mut script: &str) -> Split<'_> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(TOKEN).expect("clippy checks the pattern"));
    let mut commands = Vec::<Simple>::new();
    let mut current = Simple::default();
    // The commands on this line that await a here-document, each with its closing word.
    let mut awaiting = Vec::<(usize, String)>::new();
    let mut redirection = "";
    for _ in 0..MOST_TOKENS {
        script = script.trim_start_matches([' ', '\t', '\r']);
        let Some(token) = PATTERN.find(script).map(|token| token.as_str()) else { break };
        script = &script[token.len()..];
        match token.as_bytes() {
            [b'#', ..] | [b'\\', b'\n'] | [b'\'' | b'"' | b'\\'] => {}
            [b'<' | b'>', ..] | [b'0'..=b'9', b'>', ..] => redirection = token,
            [b';' | b'&' | b'|' | b'(' | b')' | b'\n'] => {
                commands.push(std::mem::take(&mut current));
                if token == "\n" {
                    for (command, closing) in awaiting.drain(..) {
                        commands[command].input = Some(here_document(&mut script, &closing));
                    }
                }
            }
            _ => {
                let is_quoted = token.contains(['\'', '"', '\\']);
                let word =
                    if is_quoted { shlex::split(token).unwrap_or_default().concat() } else { token.into() };
                match std::mem::take(&mut redirection) {
                    "" | "<" => current.words.push(word),
                    "<<" | "<<-" => awaiting.push((commands.len(), word)),
                    ">" | ">>" | ">|" | "1>" => current.output = Some(word),
                    _ => {}
                }
            }
        }
    }
    commands.push(current);
    Split { commands, rest: script }
}

fn here_document(script: &mut &str, closing: &str) -> String {
    let mut text = String::new();
    for line in script.split_inclusive('\n') {
        *script = &script[line.len()..];
        if line.trim() == closing {
            break;
        }
        text += line;
    }
    text
}
