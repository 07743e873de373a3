//! The binary on a real pseudo-terminal, and the screen that a person would see.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use pty_process::Size;
use pty_process::blocking::{Command, Pty, open};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    pty: Arc<Pty>,
    child: Child,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
}

impl Terminal {
    /// 80 by 24.
    pub fn start(program: &std::process::Command) -> Self {
        let (pty, pts) = open().unwrap();
        pty.resize(Size::new(24, 80)).unwrap();
        let variables = program.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let command =
            Command::new(program.get_program()).args(program.get_args()).env_clear().envs(variables);
        let child =
            command.env("TERM", "xterm").current_dir(program.get_current_dir().unwrap()).spawn(pts).unwrap();
        let (pty, (sender, output)) = (Arc::new(pty), mpsc::channel());
        let reader = pty.clone();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = (&*reader).read(&mut buffer) {
                drop(sender.send(buffer[..length].to_vec()));
            }
        });
        Self { pty, child, output, parser: blank_screen(24, 80) }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, rows: u16, columns: u16) -> &mut Self {
        self.parser = blank_screen(rows, columns);
        self.pty.resize(Size::new(rows, columns)).unwrap();
        self
    }

    /// Waits until the screen has all of these.
    #[track_caller]
    pub fn shows(&mut self, parts: &[&str]) -> &mut Self {
        while !parts.iter().all(|part| self.text().contains(part)) {
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(_) => panic!("{parts:?} is not on:\n{}", self.text()),
            }
        }
        self
    }

    pub fn text(&self) -> String {
        self.screen().contents()
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    /// What `stty` says of the terminal's modes.
    pub fn modes(&self) -> String {
        let pty = std::os::fd::AsFd::as_fd(&*self.pty).try_clone_to_owned().unwrap();
        String::from_utf8(std::process::Command::new("stty").arg("-g").stdin(pty).output().unwrap().stdout)
            .unwrap()
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        let line = format!("kill -s {name} {}", self.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
        self
    }

    /// Reads all that is left, and returns the exit status.
    pub fn finish(&mut self) -> Option<i32> {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.parser.process(&bytes);
        }
        drop(self.child.kill());
        self.child.wait().unwrap().code()
    }
}

fn blank_screen(rows: u16, columns: u16) -> vt100::Parser {
    vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0)
}
