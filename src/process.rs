//! Running another program, with a limit on how long it may take.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

const LONGEST_OUTPUT: u64 = 16 << 20;

/// Its streams are files, so neither a full pipe nor a child that outlives it can make this wait.
pub fn run(command: &mut Command, input: &[u8], limit: Option<Duration>) -> io::Result<Output> {
    let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let started = Instant::now();
    let status = loop {
        match (child.try_wait()?, limit.filter(|limit| started.elapsed() > *limit)) {
            (Some(status), _) => break status,
            (None, None) => std::thread::sleep((started.elapsed() / 50).min(Duration::from_millis(50))),
            (None, Some(limit)) => {
                child.kill().and_then(|()| child.wait())?;
                return Err(io::Error::new(
                    io::ErrorKind::TimedOut,
                    format!("no answer in {}", humantime::format_duration(limit)),
                ));
            }
        }
    };
    let [stdout, stderr] = [stdout, stderr].map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.take(LONGEST_OUTPUT).read_to_end(&mut bytes)).map(|_| bytes)
    });
    Ok(Output { status, stdout: stdout?, stderr: stderr? })
}
