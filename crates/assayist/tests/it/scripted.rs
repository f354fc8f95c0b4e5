//! A scripted model behind an OpenAI-compatible server on loopback.

use std::io::Write;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub struct Scripted {
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<Value>>>,
}

/// The last message of a request's body.
pub fn prompt(request: &Value) -> &str {
    request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
}

/// A chat completion that used 100 input and 50 output tokens.
pub fn completion(text: &str, finish_reason: &str) -> (u16, Value) {
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason});
    (200, json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 50}}))
}

impl Scripted {
    /// Answers each prompt with a text.
    pub fn new(script: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        Self::raw(move |request| completion(&script(prompt(request)), "stop"))
    }

    /// Answers each request's body with a status and a body, on a thread of its own.
    pub fn raw(script: impl Fn(&Value) -> (u16, Value) + Send + Sync + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (requests, script) = (Arc::<Mutex<Vec<Value>>>::default(), Arc::new(script));
        let (listener, log) = (Arc::clone(&server), Arc::clone(&requests));
        std::thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let (script, log) = (Arc::clone(&script), Arc::clone(&log));
                std::thread::spawn(move || {
                    let Ok(body) = serde_json::from_reader::<_, Value>(request.as_reader()) else { return };
                    log.lock().unwrap().push(body.clone());
                    let (status, reply) = script(&body);
                    // In a burst of connections, tiny_http can leave one waiting until another closes. So each is closed.
                    let (reply, mut connection) = (reply.to_string(), request.into_writer());
                    let head =
                        format!("HTTP/1.1 {status} Scripted\r\nConnection: close\r\nContent-Length: {}", reply.len());
                    let _ = write!(connection, "{head}\r\n\r\n{reply}").and_then(|()| connection.flush());
                });
            }
        });
        Self { server, requests }
    }

    pub fn spec(&self, name: &str) -> String {
        format!("compat:{name}@http://{}/v1", self.server.server_addr())
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Scripted {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
