//! `compat:` against a real server.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use assayist_core::{Message, Request, Role};
use assayist_models::Options;

use crate::support::{KEY_VARIABLE, Notebook, ask, key, request};

struct Server(Child);

impl Server {
    /// Returns it with the model's specification, once it answers.
    fn start() -> (Self, String) {
        let folder = PathBuf::from(std::env::var_os("ASSAYIST_TEST_LLAMA").expect("ASSAYIST_TEST_LLAMA is not set"));
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new(folder.join("llama/bin/llama-server"));
        command.arg("--model").arg(folder.join("model.gguf")).args([
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ]);
        command.args(["--api-key", &key(), "--ctx-size", "1024", "--parallel", "2", "--threads", "1"]);
        let mut server = Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        let client = assayist_io::http::client().no_proxy().build().unwrap();
        let url = format!("http://127.0.0.1:{port}");
        while !client.get(format!("{url}/health")).send().is_ok_and(|response| response.status().is_success()) {
            assert_eq!(server.0.try_wait().unwrap(), None, "llama-server ended");
            std::thread::sleep(Duration::from_millis(100));
        }
        (server, format!("compat:smol@{url}/v1"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn question(text: &str, max_tokens: u32) -> Request {
    let mut request = Request { messages: vec![Message::new(Role::User, text)], ..request(0) };
    request.sampling.max_tokens = max_tokens;
    request
}

#[test]
#[ignore = "needs llama-server and a model: .ci/install-llama"]
fn llama_server() {
    let (_server, spec) = Server::start();
    let mut options = Options::default();
    let halt = Notebook::default().ask(&spec, &options, &[question("Hello", 1)]).unwrap_err();
    assert!(halt.0.contains("refused the key"), "{halt}");

    options.settings.api_key_env = Some(KEY_VARIABLE.to_owned());
    let notebook = Notebook::default();
    let capital = "What is the capital of France?";
    notebook
        .ask(&spec, &options, &[question(capital, 100), question(capital, 2), question(&"word ".repeat(900), 2)])
        .unwrap();
    let (whole, cut_off) = (notebook.reply(0).unwrap(), notebook.reply(1).unwrap());
    assert!(whole.text.contains("Paris") && whole.greedy && whole.usage.input_tokens > 10, "{whole:?}");
    assert_eq!((&*cut_off.finish_reason, cut_off.usage.output_tokens), ("length", 2));
    assert!(notebook.reply(2).unwrap_err().contains("context size"));

    options.settings.completion = true;
    let mut plain = Request {
        prefix: Some("def add(a, b):\n    \"\"\"Return the sum of a and b.\"\"\"\n    return".into()),
        ..question("", 40)
    };
    plain.sampling.stop = vec!["\n".into()];
    let reply = ask(&spec, &options, plain).unwrap();
    assert_eq!((reply.text.trim(), &*reply.finish_reason, reply.continues_prefix), ("a + b", "stop", true));

    // The window fills up before the reply ends: that is a cut-off reply, not a shortened prompt.
    let endless = Request { prefix: Some("one two three ".repeat(168)), ..question("", 100) };
    assert_eq!(ask(&spec, &options, endless).unwrap().finish_reason, "length");
}
