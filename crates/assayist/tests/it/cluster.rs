use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering;

use serde_json::Value;

use crate::run::{half_right, stalling, wait_until, with_tasks};
use crate::scripted::Scripted;
use crate::support::Workspace;

fn study(model: &Scripted) -> String {
    format!("run --tasks tasks.jsonl --model {} --samples 2 --temperature 1", model.spec("m"))
}

fn results(workspace: &Workspace, dir: &str) -> (Value, String) {
    let report = workspace.expect(0, &format!("report {dir} --format json")).json();
    (report["scores"].clone(), workspace.expect(0, &format!("export {dir}")).stdout)
}

#[test]
fn merged_shards_equal_one_run_and_missing_ones_are_named() {
    let (workspace, model) = (with_tasks(7), Scripted::new(half_right));
    for index in 0..3 {
        workspace.expect(0, &format!("{} --shard {index}/3 --out s{index}", study(&model)));
        assert!([4, 6].contains(&results(&workspace, &format!("s{index}")).1.lines().count()));
    }
    assert_eq!(model.requests().len(), 14);
    workspace.expect(0, &format!("{} --out whole", study(&model)));

    assert!(workspace.expect(3, "merge s0 s0 s2 --out merged").stderr.contains("missing: [1]"));
    workspace.expect(3, "compare whole merged");
    assert!(workspace.expect(3, "compare whole s1").stdout.contains("2 shards not merged"));
    for again in ["merge s1 --out merged", "merge s0 s1 s2 merged --out merged"] {
        workspace.expect(0, again);
        assert_eq!(results(&workspace, "merged"), results(&workspace, "whole"));
    }
}

#[test]
fn a_merged_run_can_be_finished_on_one_machine() {
    let (workspace, model) = (with_tasks(4), Scripted::new(half_right));
    workspace.expect(0, &format!("{} --shard 0/2 --out s0", study(&model)));
    workspace.expect(3, "merge s0 --out merged");
    workspace.expect(0, &format!("{} --out merged", study(&model)));
    assert_eq!((model.requests().len(), results(&workspace, "merged").1.lines().count()), (8, 8));
}

#[test]
fn shards_of_other_studies_or_splits_are_refused() {
    let (workspace, model) = (with_tasks(3), Scripted::new(half_right));
    for flags in ["--shard 0/2 --out a", "--shard 1/2 --seed 5 --out b", "--shard 1/3 --out c"] {
        workspace.expect(0, &format!("{} {flags}", study(&model)));
    }
    assert!(workspace.expect(2, "merge a b --out merged").stderr.contains("`seed`"));
    assert!(workspace.expect(2, "merge a c --out merged").stderr.contains("different splits"));
    assert!(!workspace.path("merged").exists());
    assert!(workspace.expect(2, &format!("{} --shard 1/2 --out a", study(&model))).stderr.contains("`shard` was 0/2"));
}

#[test]
fn jobs_are_followed_on_their_own_cluster_whatever_the_users_filters() {
    let workspace = with_tasks(1);
    for (name, script) in [
        ("bin/sbatch", "cat >/dev/null; echo sbatch \"$@\" >>calls; echo '7;far'"),
        ("bin/squeue", "echo squeue \"$@\" \"filter=$SQUEUE_STATES.\" >>calls; echo 'CLUSTER: far'"),
    ] {
        let path = workspace.write(name, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }
    let model = Scripted::new(half_right);
    let mut command = workspace.command(&format!("{} --slurm --out out", study(&model)));
    let path = format!("{}:/usr/bin:/bin", workspace.path("bin").display());
    command.env("PATH", path).env("SQUEUE_STATES", "all").assert().code(3);
    let calls = workspace.read("calls");
    let [_, merge, squeue] = calls.lines().collect::<Vec<_>>()[..] else { panic!("{calls}") };
    assert!(merge.ends_with("afterany:7 --clusters=far") && squeue.ends_with("--clusters=far filter=."), "{calls}");
}

/// A one-node cluster on loopback.
struct Slurm {
    home: Workspace,
    daemons: Vec<Child>,
}

impl Slurm {
    fn start() -> Self {
        let mut slurm = Self { home: Workspace::new(), daemons: Vec::new() };
        let dir = slurm.home.path("").display().to_string();
        let host = slurm.output("hostname -s");
        let [controller, node] = [(); 2]
            .map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|free| free.local_addr().unwrap().port());
        slurm.home.write(
            "slurm.conf",
            format!(
                "ClusterName=test\nSlurmctldHost={host}(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}\n\
                 CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nSlurmUser=root\nAuthInfo=socket={dir}munge.sock\n\
                 StateSaveLocation={dir}state\nSlurmdSpoolDir={dir}spool\nSlurmctldPidFile={dir}ctld.pid\nSlurmdPidFile={dir}d.pid\n\
                 ProctrackType=proctrack/linuxproc\nSelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\n\
                 SlurmdParameters=config_overrides\nNodeName={host} NodeAddr=127.0.0.1 CPUs=2\n\
                 PartitionName=p Nodes=ALL Default=YES State=UP\n"
            ),
        );
        slurm.output(&format!("mungekey -c -k {dir}munge.key"));
        slurm.daemon(&format!("munged -F -f --socket {dir}munge.sock --key-file {dir}munge.key --pid-file {dir}munge.pid --seed-file {dir}munge.seed"));
        wait_until(|| slurm.home.path("munge.sock").exists());
        slurm.daemon("slurmctld -D");
        slurm.daemon("slurmd -D");
        wait_until(|| slurm.output("sinfo -h -o %t") == "idle");
        slurm
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).env("SLURM_CONF", self.home.path("slurm.conf"));
        command
    }

    fn daemon(&mut self, line: &str) {
        let daemon = self.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        self.daemons.push(daemon);
    }

    fn output(&self, line: &str) -> String {
        String::from_utf8(self.command(line).output().unwrap().stdout).unwrap().trim().to_owned()
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        for daemon in self.daemons.iter_mut().rev() {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
    }
}

#[test]
#[ignore = "needs Slurm and munge, and root to start them"]
fn on_slurm_a_cancelled_shard_is_resubmitted_alone_and_a_requeued_one_resumes() {
    let (slurm, workspace, (model, released)) = (Slurm::start(), with_tasks(8), stalling(2));
    let submit = || {
        let mut command = workspace.process(&format!(
            "{} --concurrency 1 --slurm --shards 4 --sbatch=--comment=ours --out out",
            study(&model)
        ));
        command
            .env("SLURM_CONF", slurm.home.path("slurm.conf"))
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let first = submit();
    wait_until(|| model.requests().len() == 4);
    assert!(slurm.output("squeue -h -o %k").lines().all(|comment| comment == "ours"));
    let running: Vec<String> = slurm.output("squeue -h -t RUNNING -S i -o %i").lines().map(str::to_owned).collect();
    slurm.output(&format!("scancel {}", running[0]));
    slurm.output(&format!("scontrol requeue {}", running[1]));
    wait_until(|| (0..2).all(|index| workspace.read(&format!("out/slurm/shard-{index}.log")).contains("Stopping")));
    released.store(true, Ordering::SeqCst);
    // Slurm holds a requeued job back for two minutes unless told otherwise.
    wait_until(|| {
        slurm.output(&format!("scontrol update JobId={} StartTime=now", running[1]));
        workspace.path("out/shard-1/finished.json").exists()
    });
    let first = first.wait_with_output().unwrap();
    assert_eq!(first.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&first.stderr).contains("Shards [0] are unfinished"));

    let second = submit().wait_with_output().unwrap();
    assert!(
        second.status.success() && String::from_utf8_lossy(&second.stderr).contains("Submitted 1 of 4"),
        "{second:?}"
    );
    assert!(workspace.read("out/slurm/merge.log").contains("report.html"));
    assert_eq!(model.requests().len(), 16);
    workspace.expect(0, &format!("{} --out whole", study(&model)));
    assert_eq!(results(&workspace, "out"), results(&workspace, "whole"));
}
