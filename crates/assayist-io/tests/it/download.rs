use std::fs;
use std::path::Path;
use std::thread::JoinHandle;

use assayist_io::http::{Download, Status, download};
use tempfile::TempDir;
use tiny_http::{Response, Server};

const ABC_SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// Gives these replies in turn. The thread returns each request's headers.
fn serve(replies: &'static [(u16, &'static str)]) -> (String, JoinHandle<Vec<String>>) {
    let server = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/file", server.server_addr());
    let answer = move |(status, body): &(u16, &str)| {
        let request = server.recv().unwrap();
        let headers: String = request.headers().iter().map(|header| format!("{header}\n").to_lowercase()).collect();
        request.respond(Response::from_string(*body).with_status_code(*status)).unwrap();
        headers
    };
    (url, std::thread::spawn(move || replies.iter().map(answer).collect()))
}

fn fetch(url: &str, to: &Path) -> anyhow::Result<()> {
    download(&Download { url, to, sha256: Some(ABC_SHA256), token: Some("secret") })
}

#[test]
fn a_file_is_fetched_once_despite_a_passing_error() {
    let folder = TempDir::new().unwrap();
    let to = folder.path().join("new/file");
    let (url, server) = serve(&[(503, ""), (200, "abc")]);
    fetch(&url, &to).unwrap();
    assert!(server.join().unwrap()[1].contains("authorization: bearer secret"));
    fetch(&url, &to).unwrap();
    assert_eq!(fs::read_to_string(to).unwrap(), "abc");
}

#[test]
fn a_partial_file_is_continued_or_replaced() {
    for replies in [&[(206, "c")][..], &[(200, "abc")], &[(416, ""), (200, "abc")]] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("file.part"), "ab").unwrap();
        let (url, server) = serve(replies);
        fetch(&url, &folder.path().join("file")).unwrap();
        assert!(server.join().unwrap()[0].contains("range: bytes=2-"));
        assert_eq!(fs::read_to_string(folder.path().join("file")).unwrap(), "abc");
    }
}

#[test]
fn a_wrong_or_missing_file_leaves_nothing() {
    let folder = TempDir::new().unwrap();
    let to = folder.path().join("file");
    let (url, _server) = serve(&[(200, "abd"), (404, "")]);
    assert!(format!("{:#}", fetch(&url, &to).unwrap_err()).contains("SHA-256"));
    assert_eq!(fetch(&url, &to).unwrap_err().downcast_ref(), Some(&Status(404)));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
