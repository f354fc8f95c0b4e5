//! A scripted HTTP server on the loopback interface. It works on bare sockets so that it can also break the protocol.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// A request that the server received.
#[derive(Clone, Debug)]
pub struct Received {
    /// As in `POST /v1/chat/completions`.
    pub route: String,
    pub headers: BTreeMap<String, String>,
    pub body: String,
    /// How many came before it.
    pub number: usize,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

/// An HTTP response, with `headers` as lines that each end in CRLF.
pub fn response(status: u16, headers: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!("HTTP/1.1 {status} Mock\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}", body.len())
}

pub fn ok(body: impl ToString) -> String {
    response(200, "", body)
}

pub fn chat_completion(content: &str, finish_reason: &str) -> Value {
    json!({"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}],
           "usage": {"prompt_tokens": 10, "completion_tokens": 5}})
}

pub struct Mock {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Mock {
    /// `script` gives the bytes to send before the connection is closed.
    pub fn start(script: impl Fn(&Received) -> String + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default() };
        let (received, script) = (mock.received.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (received, script) = (received.clone(), script.clone());
                std::thread::spawn(move || {
                    let request = receive(&stream, &received)?;
                    stream.write_all(script(&request).as_bytes()).ok()
                });
            }
        });
        mock
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

fn receive(stream: &TcpStream, received: &Mutex<Vec<Received>>) -> Option<Received> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let route = head.first()?.rsplit_once(' ')?.0.to_owned();
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let mut received = received.lock().unwrap();
    let request = Received { route, headers, body: String::from_utf8(body).unwrap(), number: received.len() };
    received.push(request.clone());
    Some(request)
}
