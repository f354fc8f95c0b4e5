//! Each promise of the sandbox, under every combination of layers that this machine offers.

use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use assayist_sandbox::{Command, End, Finished, Limit, Policy, Sandbox};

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
fn an_agent_reaches_only_what_is_granted() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::create_dir_all(path("shared/work")).unwrap();
    for name in ["notes", "shared/tasks", "shared/manual"] {
        std::fs::write(path(name), format!("{name} ")).unwrap();
    }
    assayist_sandbox::hide(&path("shared/tasks"));
    let script =
        "cat ../../notes ../tasks ../manual; echo x > ../manual; echo x > ../../notes; echo done > answer; cat answer";
    let policy = Policy::agent().readable(path("shared")).writable(path("shared/work"));
    for sandbox in sandboxes() {
        let finished = sandbox.run(&shell(script).current_dir(path("shared/work")), &policy).unwrap();
        assert_eq!(printed(&finished), "shared/manual done", "{}", sandbox.summary());
        assert_eq!(std::fs::read_to_string(path("notes")).unwrap(), "notes ");
    }
    let _service = UnixListener::bind(path("socket")).unwrap();
    let script = format!("import socket; socket.socket(socket.AF_UNIX).connect({:?})", path("socket"));
    let (command, policy) = python(&script, Policy::agent());
    expect_end(&command, &policy, End::Exited(1));
}

#[test]
fn in_namespaces_an_agent_has_a_tmp_and_terminals_of_its_own() {
    let script = "import os; os.openpty(); open('/tmp/own', 'x'); print(sorted(os.listdir('/dev/pts')))";
    let (command, policy) = python(script, Policy::agent());
    for sandbox in sandboxes().into_iter().filter(|sandbox| sandbox.namespaces.is_ok()) {
        assert_eq!(printed(&sandbox.run(&command, &policy).unwrap()), "['0', 'ptmx']");
    }
}

#[test]
fn our_listener_is_reached_only_by_an_agent() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let script =
        format!("import socket; socket.socket().connect(('localhost', {}))", listener.local_addr().unwrap().port());
    for (policy, code) in [(Policy::sealed(), 1), (Policy::agent(), 0)] {
        let (command, policy) = python(&script, policy);
        expect_end(&command, &policy, End::Exited(code));
    }
}

#[test]
fn a_server_answers_on_the_socket_that_it_is_given_and_opens_no_other() {
    let script = "import socket\nclient = socket.socket(fileno=0).accept()[0]\n\
                  try: socket.create_server(('127.0.0.1', 0))\nexcept PermissionError: client.send(b'refused')";
    let (command, policy) = python(script, Policy::sealed());
    for sandbox in sandboxes() {
        let folder = tempfile::tempdir().unwrap();
        let address = folder.path().join("socket");
        let _server = sandbox.serve_on(UnixListener::bind(&address).unwrap(), &command, &policy).unwrap();
        let mut reply = String::new();
        UnixStream::connect(address).unwrap().read_to_string(&mut reply).unwrap();
        assert_eq!(reply, "refused", "{}", sandbox.summary());
    }
}

#[test]
fn no_other_command_line_can_be_read() {
    let script = format!("cat /proc/{}/cmdline; read name < /proc/$$/comm; echo $name", std::process::id());
    for policy in [Policy::sealed(), Policy::compiler(), Policy::agent()] {
        expect_output(&shell(&script), &policy, "sh");
    }
}

#[test]
fn scratch_is_bounded_whether_or_not_its_files_have_names() {
    for opener in ["open(str(n), 'wb', 0)", "tempfile.TemporaryFile(buffering=0)"] {
        let script = format!(
            "import tempfile, time\nfiles = [{opener} for n in range(8)]\n\
             for file in files: file.write(bytes(1 << 20))\ntime.sleep(60)"
        );
        let (command, policy) = python(&script, Policy::sealed().file_size(1 << 20));
        for sandbox in sandboxes() {
            let expected = if sandbox.namespaces.is_ok() { End::Exited(1) } else { End::Exceeded(Limit::Output) };
            assert_eq!(sandbox.run(&command, &policy).unwrap().end, expected, "{}", sandbox.summary());
        }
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
        ("sleep 600", Policy::agent().wall(brief), Limit::Wall),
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
    for policy in [Policy::sealed(), Policy::agent()] {
        for sandbox in sandboxes() {
            let finished = sandbox.run(&shell(script).env("MARKER", &marker), &policy).unwrap();
            assert_eq!(finished.end, End::Exited(0));
            assert!(!is_running(&marker), "{}", sandbox.summary());
            assert!(!std::path::Path::new(printed(&finished)).exists());
        }
    }
}
