//! Each promise of the sandbox, under every combination of layers that this machine offers.

use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use assayist_sandbox::{Command, End, Finished, Limit, Network, Policy, Sandbox, free_port};

fn sandboxes() -> Vec<Sandbox> {
    let full = Sandbox::detect(false).unwrap();
    let switches = ["", "landlock", "namespaces", "namespaces,landlock-scopes"];
    let mut all = switches.map(|layers| full.clone().without(layers).unwrap()).to_vec();
    all.retain(Sandbox::isolates);
    all
}

fn shell(script: &str) -> Command {
    Command::new("/bin/sh").args(["-c", script])
}

/// Runs Python under `policy`, wherever it is installed.
fn python(script: &str, policy: Policy) -> (Command, Policy) {
    let ask = "import os, sys; print(os.path.realpath(sys.executable), sys.base_prefix + '/lib', sep='\\n')";
    let answer = std::process::Command::new("python3").args(["-c", ask]).output().unwrap().stdout;
    let answer = String::from_utf8(answer).unwrap();
    let (executable, library) = answer.trim().split_once('\n').unwrap();
    (Command::new(executable).args(["-S", "-c", script]), policy.readable(library))
}

fn printed(finished: &Finished) -> &str {
    std::str::from_utf8(&finished.stdout).unwrap().trim()
}

#[track_caller]
fn expect_output(command: &Command, policy: &Policy, expected: &str) {
    for sandbox in sandboxes() {
        let finished = sandbox.run(command, policy).unwrap();
        assert_eq!(
            printed(&finished),
            expected,
            "{}: {}",
            sandbox.summary(),
            String::from_utf8_lossy(&finished.stderr)
        );
    }
}

#[track_caller]
fn expect_end(command: &Command, policy: &Policy, expected: End) {
    for sandbox in sandboxes() {
        assert_eq!(sandbox.run(command, policy).unwrap().end, expected, "{}", sandbox.summary());
    }
}

fn is_running(marker: &str) -> bool {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut lines = processes.filter_map(|process| std::fs::read(process.path().join("cmdline")).ok());
    lines.any(|line| String::from_utf8_lossy(&line).contains(marker))
}

#[test]
fn input_output_and_status_pass_through() {
    let command = shell("cat /dev/stdin; echo $GIVEN; exit 3").stdin("in ").env("GIVEN", "given");
    expect_output(&command, &Policy::sealed(), "in given");
    expect_end(&command, &Policy::sealed(), End::Exited(3));
    expect_end(&shell("kill -TERM $$"), &Policy::sealed(), End::Signalled(15));
}

#[test]
fn no_environment_or_open_file_is_inherited() {
    expect_output(
        &shell("env | cut -d= -f1 | grep -v -e PWD -e SHLVL -e _ | sort | xargs"),
        &Policy::sealed(),
        "HOME LANG PATH TMPDIR",
    );
    let (command, policy) =
        python("import os; print([n for n in range(99) if os.path.exists(f'/proc/self/fd/{n}')])", Policy::sealed());
    expect_output(&command, &policy, "[0, 1, 2]");
}

#[test]
fn a_missing_program_is_our_error() {
    for sandbox in sandboxes() {
        let error = sandbox.run(&Command::new("/no/such/program"), &Policy::sealed()).unwrap_err();
        assert!(error.to_string().starts_with("cannot start /no/such/program in the sandbox"), "{error}");
    }
}

#[test]
fn only_granted_files_can_be_read_or_changed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["secret", "read", "write", "read/hidden"] {
        std::fs::create_dir(path(name)).unwrap();
        std::fs::write(path(name).join("file"), format!("{name} ")).unwrap();
    }
    std::os::unix::fs::symlink("read", path("link")).unwrap();
    let mode = || path("read/file").metadata().unwrap().permissions().mode();
    let before = mode();
    let script = "cat $F/secret/file $F/link/file $F/read/hidden/file; chmod 0 $F/read/file; rm -f $F/read/file
                  for name in secret read write; do echo x > $F/$name/new && printf \"wrote-$name \"; done
                  echo scratch > own && cat $TMPDIR/own";
    let policy = Policy::sealed().readable(path("link")).writable(path("write")).denied(path("read/hidden"));
    expect_output(&shell(script).env("F", folder.path()), &policy, "read wrote-write scratch");
    assert_eq!(mode(), before);
}

#[test]
fn an_agent_reaches_everything_but_what_is_denied() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::create_dir_all(path("run/workspace")).unwrap();
    for name in ["notes", "tasks", "run/store"] {
        std::fs::write(path(name), format!("{name} ")).unwrap();
    }
    let script = format!(
        "cat ../../notes ../../tasks ../store /proc/{}/environ; echo done > answer; cat answer",
        std::process::id()
    );
    let policy = Policy::open().denied(path("tasks")).denied(path("run")).writable(path("run/workspace"));
    expect_output(&shell(&script).current_dir(path("run/workspace")), &policy, "notes done");
    assert!(path("run/workspace/answer").exists());
}

#[test]
fn our_listener_is_reached_only_with_the_host_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let script =
        format!("import socket; socket.socket().connect(('127.0.0.1', {}))", listener.local_addr().unwrap().port());
    for (network, code) in [(Network::None, 1), (Network::Loopback(free_port().unwrap()), 1), (Network::Host, 0)] {
        let (command, policy) = python(&script, Policy::sealed().network(network));
        expect_end(&command, &policy, End::Exited(code));
    }
}

#[test]
fn a_server_answers_on_its_loopback() {
    for sandbox in sandboxes() {
        let port = free_port().unwrap();
        let script = format!(
            "import socket\nserver = socket.create_server(('127.0.0.1', {port}))\nwhile True: server.accept()[0].send(b'hello')"
        );
        let (command, policy) = python(&script, Policy::sealed().network(Network::Loopback(port)));
        let server = sandbox.spawn(&command, &policy).unwrap();
        let mut stream = loop {
            assert!(!server.is_finished(), "{}", sandbox.summary());
            match server.connect(port) {
                Ok(stream) => break stream,
                Err(_) => std::thread::sleep(Duration::from_millis(10)),
            }
        };
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert_eq!((reply.as_str(), server.stop().unwrap().end), ("hello", End::Stopped));
    }
}

#[test]
fn a_process_outside_cannot_be_signalled() {
    let mut bystander = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    expect_output(&shell(&format!("kill -KILL {} || echo refused", bystander.id())), &Policy::sealed(), "refused");
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().unwrap();
    bystander.wait().unwrap();
}

#[test]
fn each_limit_is_named() {
    let brief = Duration::from_millis(50);
    let cases = [
        ("while :; do :; done", Policy::sealed().cpu(brief), Limit::Cpu),
        ("sleep 600", Policy::sealed().cpu(brief), Limit::Wall),
        ("sleep 600", Policy::open().wall(brief), Limit::Wall),
        ("yes", Policy::sealed().output(1000), Limit::Output),
        ("for n in $(seq 12); do sleep 600 & done", Policy::sealed().processes(8), Limit::Processes),
        ("tail /dev/zero", Policy::sealed().memory(32 << 20), Limit::Memory),
    ];
    for (script, policy, limit) in cases {
        expect_end(&shell(script), &policy, End::Exceeded(limit));
    }
}

#[test]
fn nothing_outlives_the_command() {
    let marker = format!("600.{}", std::process::id());
    let script =
        "mkfifo started; setsid sh -c 'echo > started; exec sleep $MARKER' & read line < started; echo $TMPDIR";
    for policy in [Policy::sealed(), Policy::open()] {
        for sandbox in sandboxes() {
            let finished = sandbox.run(&shell(script).env("MARKER", &marker), &policy).unwrap();
            assert_eq!(finished.end, End::Exited(0));
            assert!(!is_running(&marker), "{}", sandbox.summary());
            assert!(!std::path::Path::new(printed(&finished)).exists());
        }
    }
}
