//! What runs between our fork and the command's `execve`: the supervisor, and the set-up of the command.
//!
//! Another thread of ours may have held a lock at the fork, so nothing here may allocate or panic.

use std::convert::Infallible;
use std::ffi::CStr;
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags, open, rmdir};
use rustix::io::{Errno, fcntl_dupfd_cloexec};
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use super::census::Status;
use super::landlock::Ruleset;
use super::link::{Link, Message, Step};
use super::plan::Plan;
use super::{checked, scratch};

type Failure = (Step, Errno);

trait AtStep<T> {
    fn at(self, step: Step) -> Result<T, Failure>;
}

impl<T> AtStep<T> for Result<T, Errno> {
    fn at(self, step: Step) -> Result<T, Failure> {
        self.map_err(|errno| (step, errno))
    }
}

/// The supervisor's ends.
pub struct Links {
    pub lifeline: Link,
    pub setup: Link,
}

/// Forks the supervisor, and returns its id.
pub fn start(plan: &mut Plan<'_>, stdio: [BorrowedFd<'_>; 3], links: Links) -> io::Result<Pid> {
    let mut namespaces = 0;
    if plan.namespaces {
        namespaces = libc::CLONE_NEWUSER | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;
        namespaces |= if plan.policy.is_agent { 0 } else { libc::CLONE_NEWNET };
    }
    // Our handlers must not run in the fork.
    let before = set_blocked_signals(&all_signals());
    let forked = fork(namespaces).transpose().unwrap_or_else(|| supervise(plan, stdio, links));
    set_blocked_signals(&before);
    Ok(forked?)
}

fn fork(namespaces: i32) -> Result<Option<Pid>, Errno> {
    // SAFETY: without CLONE_VM the child has its own copy of everything, and it only makes system calls.
    let pid = unsafe {
        libc::syscall(libc::SYS_clone, (namespaces | libc::SIGCHLD) as usize, 0usize, 0usize, 0usize, 0usize)
    };
    Ok(Pid::from_raw(checked(pid)? as i32))
}

fn exit(code: i32) -> ! {
    // SAFETY: it ends the process without running any of our parent's exit handlers.
    unsafe { libc::_exit(code) }
}

fn fail(setup: &Link, (step, errno): Failure) -> ! {
    let _ = setup.send(Message::Failed(step, errno), &[]);
    exit(1)
}

fn all_signals() -> libc::sigset_t {
    // SAFETY: a signal set is plain bits.
    unsafe {
        let mut signals = zeroed();
        libc::sigfillset(&mut signals);
        signals
    }
}

fn set_blocked_signals(signals: &libc::sigset_t) -> libc::sigset_t {
    // SAFETY: both pointers are to valid sets.
    unsafe {
        let mut before = zeroed();
        libc::pthread_sigmask(libc::SIG_SETMASK, signals, &mut before);
        before
    }
}

fn open_folder(path: &CStr) -> Result<OwnedFd, Errno> {
    open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
}

/// Closes every file but `kept`, so that the supervisor holds no pipe of ours, or of another sandbox's, open.
fn close_all_but(kept: &[BorrowedFd<'_>]) -> Result<(), Errno> {
    let listing = open_folder(c"/proc/self/fd")?;
    let is_kept = |file: &i32| kept.iter().chain([&listing.as_fd()]).any(|kept| kept.as_raw_fd() == *file);
    scratch::for_each_entry(listing.as_fd(), |name, _| {
        if let Some(file) = name.to_str().ok().and_then(|name| name.parse().ok()).filter(|file| !is_kept(file)) {
            // SAFETY: its owner lives in our parent's frames, to which this process never returns.
            unsafe { libc::close(file) };
        }
        Ok(())
    })
    .map(drop)
}

fn supervise(plan: &mut Plan<'_>, stdio: [BorrowedFd<'_>; 3], links: Links) -> ! {
    let signals = prepare(plan, stdio, &links).unwrap_or_else(|failure| fail(&links.setup, failure));
    let mut namespaces = 0;
    if plan.namespaces {
        namespaces = libc::CLONE_NEWNS | if plan.policy.forks_samples { libc::CLONE_NEWPID } else { 0 };
    }
    let command = match fork(namespaces).at(Step::SUPERVISE) {
        Ok(Some(command)) => command,
        Ok(None) => {
            let Err(failure) = become_command(plan, stdio, &links.setup);
            fail(&links.setup, failure)
        }
        Err(failure) => fail(&links.setup, failure),
    };
    let Links { lifeline, setup } = links;
    drop(setup);
    let _ = close_all_but(&[lifeline.as_fd(), signals.as_fd()]);

    let mut tree = Tree { command, status: None, stragglers: 0 };
    tree.watch(&lifeline, &signals);
    tree.kill(plan.namespaces);
    if plan.host_scratch.is_some() {
        let _ = open_folder(&plan.scratch).and_then(|folder| scratch::empty(folder.as_fd()));
        let _ = rmdir(plan.scratch.as_c_str());
    }
    let status = tree.status.unwrap_or(libc::SIGKILL);
    let _ = lifeline.send(Message::Ended { status, cpu: cpu_of_children(), stragglers: tree.stragglers }, &[]);
    exit(0)
}

/// Returns a file that is readable when a signal arrives, such as the one for a child's end.
fn prepare(plan: &Plan<'_>, stdio: [BorrowedFd<'_>; 3], links: &Links) -> Result<OwnedFd, Failure> {
    let [stdin, stdout, stderr] = stdio;
    let ruleset = plan.ruleset.as_ref().map_or(stdin, AsFd::as_fd);
    let kept = [stdin, stdout, stderr, ruleset, links.lifeline.as_fd(), links.setup.as_fd()];
    close_all_but(&kept).at(Step::SUPERVISE)?;
    if plan.namespaces {
        let maps = [
            (c"/proc/self/setgroups", "deny"),
            (c"/proc/self/uid_map", &plan.user_map),
            (c"/proc/self/gid_map", &plan.group_map),
        ];
        for (path, text) in maps {
            let file = open(path, OFlags::WRONLY, Mode::empty()).at(Step::NAMESPACES)?;
            rustix::io::write(file, text.as_bytes()).at(Step::NAMESPACES)?;
        }
    }
    // With a name and a process group of its own, it outlives a kill that is aimed at us by name or by group.
    thread::set_name(c"sandbox").at(Step::SUPERVISE)?;
    process::setpgid(None, None).at(Step::SUPERVISE)?;
    process::set_child_subreaper(Some(process::getpid())).at(Step::SUPERVISE)?;
    // It holds a copy of our memory: keys and expected values.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable).at(Step::SUPERVISE)?;
    // SAFETY: default actions need no handler, the set is valid, and the new descriptor is nobody else's.
    unsafe {
        for signal in 1..libc::SIGRTMIN() {
            libc::signal(signal, libc::SIG_DFL);
        }
        let signals = checked(libc::signalfd(-1, &all_signals(), libc::SFD_CLOEXEC | libc::SFD_NONBLOCK));
        Ok(OwnedFd::from_raw_fd(signals.at(Step::SUPERVISE)? as i32))
    }
}

fn become_command(plan: &mut Plan<'_>, stdio: [BorrowedFd<'_>; 3], setup: &Link) -> Result<Infallible, Failure> {
    // A new session has a share of the processors of its own, whatever `nice` says. Only an agent needs one, to be
    // parted from our terminal; the others cannot open that.
    let detached = if plan.policy.is_agent { process::setsid().map(drop) } else { process::setpgid(None, None) };
    detached.at(Step::SUPERVISE)?;
    if let Some(mounts) = &plan.mounts {
        mounts.enter()?;
    }
    let (scratch, proc) = (open_folder(&plan.scratch).at(Step::ROOT)?, open_folder(c"/proc").at(Step::ROOT)?);
    let ready = Message::Ready { pid: process::getpid().as_raw_pid() };
    setup.send(ready, &[scratch.as_fd(), proc.as_fd()]).at(Step::SUPERVISE)?;
    process::chdir(plan.folder.as_c_str()).at(Step::FOLDER)?;
    if let Some(ruleset) = &plan.ruleset {
        allow_own_folders(plan, ruleset).at(Step::RESTRICT)?;
    }
    drop((scratch, proc));
    restrict(plan).at(Step::RESTRICT)?;
    let Some(program) = &plan.program else { exit(0) };

    // Copies first, in case one of the three is among 0, 1 and 2 already.
    for (target, source) in (0..).zip(stdio.map(|file| fcntl_dupfd_cloexec(file, 3))) {
        // SAFETY: nothing in this process uses the descriptor that is replaced.
        checked(unsafe { libc::dup2(source.at(Step::EXECUTE)?.as_raw_fd(), target) }).at(Step::EXECUTE)?;
    }
    let (arguments, environment) = (&program.arguments.pointers, &program.environment.pointers);
    // SAFETY: a zeroed set is empty, and both arrays hold C strings and end in a null pointer.
    let failed = unsafe {
        set_blocked_signals(&zeroed());
        libc::execve(arguments[0], arguments.as_ptr(), environment.as_ptr())
    };
    Err((Step::EXECUTE, checked(failed).err().unwrap_or(Errno::NOEXEC)))
}

/// Grants what exists only after the fork.
fn allow_own_folders(plan: &Plan<'_>, ruleset: &Ruleset) -> Result<(), Errno> {
    if !plan.namespaces {
        // A fork server's entry would be open to its samples.
        let own_entry = (!plan.policy.forks_samples).then(|| open_folder(c"/proc/self")).transpose()?;
        return own_entry.map_or(Ok(()), |entry| ruleset.allow_reading(entry.as_fd()));
    }
    let for_agents: &[&CStr] = if plan.policy.is_agent { &[c"/tmp", c"/dev/pts"] } else { &[] };
    for folder in for_agents.iter().chain([&plan.scratch.as_c_str()]) {
        ruleset.allow_writing(open_folder(folder)?.as_fd())?;
    }
    ruleset.allow_reading(open_folder(c"/proc")?.as_fd())
}

fn restrict(plan: &mut Plan<'_>) -> Result<(), Errno> {
    for &(resource, limit) in &plan.limits {
        process::setrlimit(resource, limit)?;
    }
    // The user stays the same, so that an interpreter in a private home folder can still be read.
    let none = CapabilitySet::empty();
    thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    thread::set_no_new_privs(true)?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if let Some(ruleset) = &plan.ruleset {
        ruleset.enforce()?;
    }
    plan.filter.as_mut().map_or(Ok(()), |filter| filter.install())
}

struct Tree {
    command: Pid,
    status: Option<i32>,
    stragglers: usize,
}

impl Tree {
    /// Returns when the command has ended or the lifeline is closed.
    fn watch(&mut self, lifeline: &Link, signals: &OwnedFd) {
        let files = [lifeline.as_fd(), signals.as_fd()];
        loop {
            while self.reap(WaitOptions::NOHANG) == Ok(true) {}
            if self.status.is_some() {
                return;
            }
            let mut sources = files.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN));
            let polled = rustix::io::retry_on_intr(|| poll(&mut sources, None));
            let [dismissed, _] = sources.map(|source| !source.revents().is_empty());
            if polled.is_err() || dismissed {
                return;
            }
            let _ = rustix::io::read(signals, &mut [0; 1024]);
        }
    }

    /// Collects one child that has ended, and says whether there was one. Fails when none is left.
    fn reap(&mut self, options: WaitOptions) -> Result<bool, Errno> {
        let ended = rustix::io::retry_on_intr(|| process::wait(options))?;
        if let Some((_, status)) = ended.filter(|&(pid, _)| pid == self.command) {
            self.status = Some(status.as_raw());
        }
        Ok(ended.is_some())
    }

    fn kill(&mut self, namespaces: bool) {
        let own = process::getpid();
        if namespaces && own.is_init() {
            // SAFETY: from the first process of a namespace, -1 means the namespace's other processes.
            unsafe { libc::kill(-1, libc::SIGKILL) };
        } else {
            let _ = process::kill_process_group(self.command, Signal::KILL);
        }
        loop {
            let reaped = self.reap(WaitOptions::NOHANG).and_then(|reaped| {
                // Those that left the group are handed to us as their parents die.
                if !reaped && !namespaces {
                    kill_children(own);
                }
                if reaped { Ok(true) } else { self.reap(WaitOptions::empty()) }
            });
            if reaped.is_err() {
                return;
            }
            self.stragglers += 1;
        }
    }
}

fn kill_children(parent: Pid) {
    let Ok(proc) = open_folder(c"/proc") else { return };
    let _ = scratch::for_each_entry(proc.as_fd(), |name, _| {
        let child = Status::read(proc.as_fd(), name).filter(|process| process.parent == parent.as_raw_pid());
        if let Some(child) = child.and_then(|child| Pid::from_raw(child.pid)) {
            let _ = process::kill_process(child, Signal::KILL);
        }
        Ok(())
    });
}

fn cpu_of_children() -> Duration {
    // SAFETY: the structure is plain numbers, and is what the call fills.
    let usage = unsafe {
        let mut usage: libc::rusage = zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
        .sum()
}
