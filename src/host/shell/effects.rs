//! Which files a shell command would create.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::split::{self, Simple};

#[derive(Debug, Default, PartialEq)]
pub struct Effects {
    /// Each file with its text.
    pub written: Vec<(PathBuf, String)>,
    /// A file or folder, and where its copy is to be.
    pub copied: Vec<(PathBuf, PathBuf)>,
    pub moved: Vec<(PathBuf, PathBuf)>,
}

pub fn effects(script: &str, folder: &Path, home: &Path) -> Effects {
    let (mut effects, mut folder, mut piped) = (Effects::default(), folder.to_owned(), None);
    let mut variables = HashMap::from([("HOME".to_owned(), home.to_string_lossy().into_owned())]);
    for Simple { words, output, input } in split::commands(script) {
        let expand = |word: &str| {
            let value = |name: &str| variables.get(name).cloned().or_else(|| std::env::var(name).ok());
            shellexpand::env_with_context_no_errors(word, value).into_owned()
        };
        let path = |word: &str| absolute(&expand(word), &folder, home);
        let Some((program, arguments)) = words.split_first() else { continue };
        let operands: Vec<&str> =
            arguments.iter().map(String::as_str).filter(|it| !it.starts_with('-')).collect();
        let program = program.rsplit('/').next().unwrap_or(program);
        let text = match program {
            "echo" | "printf" => Some(arguments_as_text(arguments)),
            "cat" | "tee" | "apply_patch" => input.or(piped.take()),
            _ => None,
        };
        let targets =
            output.as_deref().into_iter().chain(operands.iter().copied().filter(|_| program == "tee"));
        effects.written.extend(targets.filter_map(|file| Some((path(file), text.clone()?))));
        match (program, &operands[..]) {
            ("cd", [to]) => folder = path(to),
            ("cp", [from, to]) => effects.copied.push((path(from), path(to))),
            ("mv", [from, to]) => effects.moved.push((path(from), path(to))),
            ("apply_patch", _) => {
                let patch = text.as_deref().or(operands.first().copied()).unwrap_or_default();
                effects.written.extend(added_by_patch(patch, &folder, home));
            }
            _ => {
                let assignment = words.last().and_then(|word| word.split_once('='));
                let assignment = assignment.map(|(name, value)| (name.to_owned(), expand(value)));
                variables.extend(assignment.filter(|_| words.len() == 1 || program == "export"));
            }
        }
        piped = text.filter(|_| output.is_none());
    }
    effects
}

/// The new files in a patch for `apply_patch`.
pub fn added_by_patch(patch: &str, folder: &Path, home: &Path) -> Vec<(PathBuf, String)> {
    let added = |part: &str| {
        let mut lines = part.lines();
        let file = absolute(lines.next()?.trim(), folder, home);
        Some((file, lines.map_while(|line| line.strip_prefix('+')).flat_map(|line| [line, "\n"]).collect()))
    };
    patch.split("\n*** Add File: ").skip(1).filter_map(added).collect()
}

pub fn absolute(written: &str, folder: &Path, home: &Path) -> PathBuf {
    let path = Path::new(written);
    crate::files::tidy(&path.strip_prefix("~").map_or_else(|_| folder.join(path), |rest| home.join(rest)))
}

fn arguments_as_text(arguments: &[String]) -> String {
    let is_option = |word: &&String| ["-e", "-n", "--"].contains(&word.as_str());
    match arguments.iter().skip_while(is_option).map(String::as_str).collect::<Vec<_>>()[..] {
        [format, ref lines @ ..] if format.starts_with("%s") => lines.join("\n"),
        ref words => words.join(" ").replace("\\n", "\n"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn of(script: &str) -> Effects {
        effects(script, "/work".as_ref(), "/home".as_ref())
    }

    #[test]
    fn finds_the_text_that_a_file_is_given() {
        for script in [
            "mkdir -p ~/a && cat > ~/a/F <<'EOF'\nx: 'y\nEOF\necho done",
            "cat <<-END >\"$HOME/a/F\" 2>/dev/null\nx: 'y\n\tEND",
            "D=~/a; cd $D\nprintf \"x: 'y\\n\" | tee ./F # note",
            "apply_patch <<EOF\n*** Begin Patch\n*** Add File: ../home/a/F\n+x: 'y\n*** End Patch\nEOF",
        ] {
            assert!(of(script).written.contains(&("/home/a/F".into(), "x: 'y\n".into())), "{script}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn any_script_gives_absolute_paths(script in "(cat |tee |cd |<<|[-<>|&;'\"\\\\$#=~é \na]){0,24}") {
            let Effects { written, .. } = of(&script);
            prop_assert!(written.iter().all(|(file, _)| file.is_absolute()));
        }
    }
}
