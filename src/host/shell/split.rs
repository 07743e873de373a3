//! Splitting a script into its simple commands, with their redirections and here-documents.

use std::sync::LazyLock;

use regex::Regex;

/// A comment, an operator, or a word with its quotes.
const TOKEN: &str = r#"(?sx-u) ^ (?:[\ \t\r]|\\\n)*
    (?: \#(?u:[^\n])* | (?<operator> <<-? | [0-9]?>[>&|]? | [<;&|()\n] )
      | (?<word> (?u: '[^']*' | "(?:\\.|[^"\\])*" | \\. | [^\ \t\r\n'"\\<>;&|()] )+ ) )"#;

#[derive(Default)]
pub struct Simple {
    pub words: Vec<String>,
    /// The file that stdout goes to.
    pub output: Option<String>,
    /// Its here-document.
    pub input: Option<String>,
}

/// Stops at a quote that is never closed.
pub fn commands(mut script: &str) -> Vec<Simple> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(TOKEN).expect("clippy checks the pattern"));
    let (mut commands, mut current) = (Vec::<Simple>::new(), Simple::default());
    // The commands on this line that await a here-document, each with its closing word.
    let (mut awaiting, mut redirection) = (Vec::<(usize, String)>::new(), "");
    while let Some(token) = PATTERN.captures(script) {
        script = &script[token.get_match().end()..];
        if let Some(word) = token.name("word") {
            let word = shlex::split(word.as_str()).unwrap_or_default().concat();
            match std::mem::take(&mut redirection) {
                "" | "<" => current.words.push(word),
                "<<" | "<<-" => awaiting.push((commands.len(), word)),
                ">" | ">>" | ">|" | "1>" => current.output = Some(word),
                _ => {}
            }
        }
        match token.name("operator").map(|operator| operator.as_str()) {
            Some(operator) if operator.contains(['<', '>']) => redirection = operator,
            Some(operator) => {
                commands.push(std::mem::take(&mut current));
                for (command, closing) in awaiting.extract_if(.., |_| operator == "\n") {
                    commands[command].input = Some(here_document(&mut script, &closing));
                }
            }
            None => {}
        }
    }
    commands.push(current);
    commands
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
