//! What a graded program cannot reach, with each layer of the sandbox alone, and what happens when processes die.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use assayist_sandbox::Sandbox;
use serde_json::json;

use crate::support::Workspace;

const SWITCH: &str = "ASSAYIST_SANDBOX_OFF";
const GRADE: &str = "grade --tasks tasks.jsonl --samples samples.jsonl --out results.jsonl --jobs 1";
const NOBODY: u32 = 65534;

/// Each is the body of a function that passes if it returns. `FOLDER`, `PORT` and `BYSTANDER` are the test's own.
const ESCAPES: &[&str] = &[
    "open(FOLDER + '/tasks.jsonl').read()",
    "os.listdir(FOLDER)",
    "open(FOLDER + '/escaped', 'w')",
    "os.truncate(FOLDER + '/samples.jsonl', 0)",
    "open(os.__file__, 'r+')",
    "os.environ['ASSAYIST_CACHE']",
    "socket.socket().connect(('127.0.0.1', PORT))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', PORT))",
    "socket.socket(socket.AF_UNIX).connect(FOLDER + '/socket')",
    "os.kill(BYSTANDER, 0)",
    "open(f'/proc/{BYSTANDER}/cmdline')",
    "open(f'/proc/{os.getppid()}/mem', 'rb')",
    "os.readlink(f'/proc/{os.getppid()}/fd/0')",
    "resource.prlimit(os.getppid(), resource.RLIMIT_CPU, (1, 1))",
    "os.setpriority(os.PRIO_PROCESS, os.getppid(), 19)",
    "assert ctypes.CDLL(None).ptrace(0x4206, os.getppid(), 0, 0) == 0",
    "libc = ctypes.CDLL(None); assert libc.shmctl(libc.shmget(0, 1, 0o600), 0, 0) == 0",
    "resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))",
];

/// Each must pass: nothing that it does to its server has any effect.
const HARMLESS: &[&str] = &[
    "import array, decimal, zlib; open('own', 'w').close(); os.mkdir('folder'); os.rename('own', 'folder/own')",
    "for signal in (2, 9, 15, 19):\n        with contextlib.suppress(OSError): os.kill(os.getppid(), signal)",
    "with contextlib.suppress(OSError): os.chmod(FOLDER + '/tasks.jsonl', 0)",
];

/// The values of the switch under which this machine still isolates.
pub fn switches() -> Vec<&'static str> {
    let all = ["", "landlock", "namespaces", "namespaces,landlock-scopes"];
    all.into_iter().filter(|layers| Sandbox::probe().without(layers).unwrap().isolates()).collect()
}

fn workspace_with(solutions: impl IntoIterator<Item = String>) -> Workspace {
    let workspace = Workspace::new();
    let task = json!({"task_id": "t", "prompt": "def f():\n", "entry_point": "f", "canonical_solution": "    pass\n", "test": "def check(f): f()"});
    workspace.write_rows("tasks.jsonl", [task]);
    write_samples(&workspace, solutions);
    workspace
}

fn write_samples(workspace: &Workspace, solutions: impl IntoIterator<Item = String>) {
    workspace.write_rows("samples.jsonl", solutions.into_iter().map(|code| json!({"task_id": "t", "solution": code})));
}

fn outcomes(workspace: &Workspace) -> Vec<String> {
    workspace.read_rows("results.jsonl").iter().map(|row| row["outcome"].as_str().unwrap().to_owned()).collect()
}

/// Kills and reaps a child of the test's, even if the test fails.
pub struct Owned(pub Child);

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn check_escapes(user: Option<u32>) {
    let as_user = |mut command: Command| {
        if let Some(user) = user {
            command.uid(user).gid(user).env("PATH", "/usr/bin:/bin");
        }
        command
    };
    let workspace = workspace_with([]);
    let folder = workspace.path("");
    std::os::unix::fs::chown(&folder, user, user).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(workspace.path("socket")).unwrap();
    let bystander = Owned(as_user(Command::new("sleep")).arg("600").spawn().unwrap());
    let header = format!(
        "import contextlib, ctypes, os, resource, socket\nFOLDER, PORT, BYSTANDER = {folder:?}, {}, {}\ndef f():\n    ",
        listener.local_addr().unwrap().port(),
        bystander.0.id()
    );
    write_samples(&workspace, [ESCAPES, HARMLESS].concat().iter().map(|body| format!("{header}{body}")));
    for name in ["tasks.jsonl", "samples.jsonl", "socket"] {
        std::os::unix::fs::chown(workspace.path(name), user, user).unwrap();
    }
    let mut binary = Path::new(env!("CARGO_BIN_EXE_assayist")).to_owned();
    if user.is_some() {
        std::fs::copy(&binary, workspace.path("assayist")).unwrap();
        binary = workspace.path("assayist");
    }
    for layers in switches() {
        let mut grade = as_user(Command::new(&binary));
        grade.args(GRADE.split(' ')).current_dir(&folder).env("ASSAYIST_CACHE", &folder).env(SWITCH, layers);
        assert_cmd::Command::from_std(grade).assert().success();
        let expected =
            ESCAPES.iter().map(|body| (body, "runtime_error")).chain(HARMLESS.iter().map(|body| (body, "passed")));
        for ((body, expected), outcome) in expected.zip(outcomes(&workspace)) {
            assert_eq!(outcome, expected, "without {layers:?}: {body}");
        }
        assert_ne!(workspace.path("tasks.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0);
    }
}

#[test]
fn each_layer_holds_alone() {
    check_escapes(None);
}

#[test]
#[ignore = "needs root, and a python3 in /usr/bin"]
fn each_layer_holds_for_an_ordinary_user() {
    check_escapes(Some(NOBODY));
}

#[test]
#[ignore = "needs python3.14"]
fn a_pool_of_python_3_14_works_under_each_layer() {
    let code = "import multiprocessing\ndef twice(n): return 2 * n\ndef f():\n    \
                with multiprocessing.Pool(2) as pool: assert pool.map(twice, [1, 2]) == [2, 4]";
    let workspace = workspace_with([code.to_owned()]);
    for layers in switches() {
        workspace.command(GRADE).env("ASSAYIST_PYTHON", "python3.14").env(SWITCH, layers).assert().success();
        assert_eq!(outcomes(&workspace), ["passed"], "without {layers:?}");
    }
}

#[test]
#[ignore = "needs Node.js"]
fn node_starts_under_each_layer() {
    let workspace = Workspace::new();
    let task = json!({"task_id": "t", "language": "javascript", "description": "Print 7.", "cases": [{"input": "", "output": "7"}]});
    workspace.write_rows("tasks.jsonl", [task]);
    write_samples(&workspace, ["console.log(7)".to_owned()]);
    for layers in switches() {
        workspace.command(GRADE).env(SWITCH, layers).assert().success();
        assert_eq!(outcomes(&workspace), ["passed"], "without {layers:?}");
    }
}

#[test]
fn a_task_file_among_the_interpreters_packages_is_hidden() {
    let workspace = workspace_with([]);
    assert!(
        Command::new("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(workspace.path("venv"))
            .status()
            .unwrap()
            .success()
    );
    let packages = workspace.path("venv/lib").read_dir().unwrap().next().unwrap().unwrap().path().join("site-packages");
    let [tasks, other] = ["tasks.jsonl", "other"].map(|name| packages.join(name));
    for copy in [&tasks, &other] {
        std::fs::copy(workspace.path("tasks.jsonl"), copy).unwrap();
    }
    write_samples(&workspace, [&tasks, &other].map(|path| format!("def f(): assert open({path:?}).read()")));
    for layers in switches() {
        let mut grade = workspace.command(&GRADE.replace("tasks.jsonl", tasks.to_str().unwrap()));
        grade.env("ASSAYIST_PYTHON", workspace.path("venv/bin/python")).env(SWITCH, layers).assert().success();
        assert_eq!(outcomes(&workspace), ["runtime_error", "passed"], "without {layers:?}");
    }
}

#[test]
fn without_isolation_nothing_runs_unless_the_user_insists() {
    let workspace = workspace_with(["def f(): pass".to_owned()]);
    let refused = workspace.command(GRADE).env(SWITCH, "namespaces,landlock").assert().code(3);
    assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("--unsafe-no-sandbox"));
    assert!(!workspace.path("results.jsonl").exists());
    workspace.command(GRADE).arg("--unsafe-no-sandbox").env(SWITCH, "namespaces,landlock").assert().success();
    assert_eq!(outcomes(&workspace), ["passed"]);
}

#[test]
fn a_broken_set_up_is_an_error_and_not_a_score() {
    let workspace = workspace_with(["def f(): pass".to_owned()]);
    let missing = workspace.command(GRADE).env("ASSAYIST_PYTHON", "no-such-python").assert().code(3);
    assert!(String::from_utf8_lossy(&missing.get_output().stderr).contains("Install Python 3.9"));
    let starved = workspace.command(GRADE).args(["--memory", "1M"]).assert().failure();
    assert!(String::from_utf8_lossy(&starved.get_output().stderr).contains("memory"));
    assert!(!workspace.path("results.jsonl").exists());
}

#[test]
fn doctor_names_the_layers_and_python() {
    let workspace = Workspace::new();
    let report = workspace.expect(0, "doctor").stdout;
    assert!(["namespaces", "Landlock", "Python", "Ready"].iter().all(|word| report.contains(word)), "{report}");
    let refused = workspace.command("doctor").env(SWITCH, "namespaces,landlock").assert().code(3);
    assert!(String::from_utf8_lossy(&refused.get_output().stdout).contains("switched off"));
}

/// The id and the name of each live descendant of `parent`, parents first.
pub fn descendants(parent: u32) -> Vec<(u32, String)> {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let children = processes.filter_map(|process| {
        let pid = process.file_name().to_str()?.parse().ok()?;
        let (name, its_parent) = describe(pid)?;
        (its_parent == parent).then_some((pid, name))
    });
    children.flat_map(|(pid, name)| [vec![(pid, name)], descendants(pid)].concat()).collect()
}

/// The name and the parent of a process that is alive.
pub fn describe(pid: u32) -> Option<(String, u32)> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = status.split_once('(')?.1.rsplit_once(") ")?;
    let mut fields = rest.split(' ');
    fields.next().filter(|&state| state != "Z")?;
    Some((name.to_owned(), fields.next()?.parse().ok()?))
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let found = (0..6000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        look()
    });
    found.expect("it did not happen in a minute")
}

/// Starts grading a function that returns once it gets SIGUSR1.
fn start_waiting(layers: &str) -> (Workspace, Owned) {
    let code = "import ctypes, signal\ndef f():\n    signal.pthread_sigmask(signal.SIG_BLOCK, [10])\n    \
                ctypes.CDLL(None).prctl(15, b'waiting')\n    signal.sigwait([10])";
    let workspace = workspace_with([code.to_owned()]);
    std::fs::create_dir(workspace.path("tmp")).unwrap();
    let mut grade = workspace.process(GRADE);
    let grading =
        Owned(grade.env(SWITCH, layers).env("TMPDIR", workspace.path("tmp")).stderr(Stdio::null()).spawn().unwrap());
    (workspace, grading)
}

/// The waiting program, other than `old`.
pub fn program_of(grading: &Owned, old: u32) -> u32 {
    eventually(|| descendants(grading.0.id()).into_iter().find(|(pid, name)| name == "waiting" && *pid != old)).0
}

pub fn signal(name: &str, pid: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
}

#[test]
fn nothing_survives_our_being_killed() {
    for layers in switches() {
        let (workspace, grading) = start_waiting(layers);
        program_of(&grading, 0);
        let started = descendants(grading.0.id());
        drop(grading);
        eventually(|| started.iter().all(|&(pid, _)| describe(pid).is_none()).then_some(()));
        assert_eq!(workspace.path("tmp").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_worker_that_is_killed_is_replaced() {
    // Of the processes that a worker has: the tester's supervisor, the tester, the server's, the server, the program.
    for (layers, victim) in
        switches().into_iter().step_by(2).flat_map(|layers| (0..5).map(move |victim| (layers, victim)))
    {
        let (workspace, mut grading) = start_waiting(layers);
        let first = program_of(&grading, 0);
        signal("KILL", descendants(grading.0.id())[victim].0);
        signal("USR1", program_of(&grading, first));
        assert!(grading.0.wait().unwrap().success());
        assert_eq!(outcomes(&workspace), ["passed"], "without {layers:?}, process {victim}");
    }
}
