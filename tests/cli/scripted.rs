//! A language model that follows a script, behind an OpenAI-compatible endpoint on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::world::World;

#[derive(Clone)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
    pub system: String,
    pub prompt: String,
}

pub enum Answer {
    Text(String),
    /// A status, and the body as it is.
    Raw(u16, &'static str),
    /// Nothing, until the client hangs up.
    Silence,
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// The script is also told how many requests came before.
    pub fn new(script: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(request) = Request::read(&stream) else { continue };
                let mut log = log.lock().unwrap();
                let answer = script(&request, log.len());
                log.push(request);
                thread::spawn(move || answer.send(stream));
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The prompts that asked for edits.
    pub fn reflections(&self) -> Vec<String> {
        self.requests().into_iter().filter(Request::is_reflection).map(|it| it.prompt).collect()
    }
}

impl World {
    /// Names the server in the policy, with more lines under `[improve]`.
    pub fn asking(&self, server: &Server, more: &str) -> &Self {
        self.policy(&format!("[improve]\nendpoint = '{}'\nmodel = 'tiny'\n{more}", server.url))
    }
}

impl Request {
    pub fn is_reflection(&self) -> bool {
        self.prompt.contains("<attempt")
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while reader.read_line(&mut head).ok()? > "\r\n".len() {}
        let length = head.to_lowercase().split_once("content-length:")?.1.lines().next()?.trim().parse();
        let body: Value = serde_json::from_reader(reader.take(length.ok()?)).ok()?;
        let [system, prompt] = [0, 1].map(|at| body["messages"][at]["content"].as_str().map(str::to_owned));
        Some(Self { head, system: system?, prompt: prompt?, body })
    }
}

impl Answer {
    /// Suggests adding each of these.
    pub fn adding(texts: &[&str]) -> Self {
        let edits: Value = texts.iter().map(|text| json!({"op": "add", "text": text})).collect();
        Self::Text(json!({"edits": edits}).to_string())
    }

    fn send(self, mut stream: TcpStream) {
        let (status, body) = match self {
            Self::Text(text) => {
                let choices = json!([{"message": {"content": text}}]);
                (200, json!({"choices": choices, "usage": {"total_tokens": 100}}).to_string())
            }
            Self::Raw(status, body) => (status, body.to_owned()),
            Self::Silence => return drop(stream.read(&mut [0])),
        };
        let headers = format!("Content-Length: {}\r\nRetry-After: 0\r\nConnection: close", body.len());
        drop(write!(stream, "HTTP/1.1 {status} Scripted\r\n{headers}\r\n\r\n{body}"));
    }
}
