//! Running another program, with a limit on how long it may take.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, Output};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::files::MIB;

const LONGEST_OUTPUT: u64 = 16 * MIB;

/// Its streams are files, so neither a full pipe nor a child that outlives it can make this wait.
pub fn run(command: &mut Command, input: &[u8], limit: Option<Duration>) -> io::Result<Output> {
    let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let status = match limit {
        None => child.wait()?,
        Some(limit) => match child.wait_timeout(limit)? {
            Some(status) => status,
            None => {
                child.kill().and_then(|()| child.wait())?;
                let late = format!("no answer in {}", humantime::format_duration(limit));
                return Err(io::Error::new(io::ErrorKind::TimedOut, late));
            }
        },
    };
    // A part of an answer must not pass for the whole.
    if stdout.metadata()?.len() > LONGEST_OUTPUT {
        return Err(io::Error::other(format!(
            "it printed more than the limit of {} MiB",
            LONGEST_OUTPUT / MIB
        )));
    }
    let [stdout, stderr] = [stdout, stderr].map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.take(LONGEST_OUTPUT).read_to_end(&mut bytes)).map(|_| bytes)
    });
    Ok(Output { status, stdout: stdout?, stderr: stderr? })
}

pub fn is_on_path(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
}
