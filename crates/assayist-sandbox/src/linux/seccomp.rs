//! The system-call filter. It closes what namespaces and Landlock leave open, and each of them alone.
//!
//! It is assembled here because it needs several error codes, a ceiling on call numbers, and the process's own id,
//! which is known only after the fork.

use std::ffi::c_long;
use std::io;

use libc::{EACCES, ENOSYS, EPERM, sock_filter};

use super::checked;
use crate::{Policy, Sandbox};

const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xc000_00b7)
} else {
    None
};
/// Calls from this number on are newer than these lists, or belong to the x32 interface.
const FIRST_UNKNOWN: u32 = 450;
/// Stands for the process's own id until [`Filter::install`].
const OWN_PID: u32 = 0x7fff_fffe;

const NEW_NAMESPACES: i32 = libc::CLONE_NEWUSER
    | libc::CLONE_NEWNS
    | libc::CLONE_NEWPID
    | libc::CLONE_NEWNET
    | libc::CLONE_NEWIPC
    | libc::CLONE_NEWUTS
    | libc::CLONE_NEWCGROUP;
const F_SETOWN_EX: u32 = 15;
const IOPRIO_WHO_PROCESS: u32 = 1;
/// TIOCSTI, FIOSETOWN and SIOCSPGRP reach other processes; FS_IOC_SETFLAGS and FS_IOC_FSSETXATTR change a file's flags.
const BARRED_IOCTLS: [u32; 5] = [0x5412, 0x8901, 0x8902, 0x4008_6602, 0x401c_5820];

/// Reported as missing, so that libraries fall back on calls whose arguments a filter can read.
const ABSENT: &[c_long] = &[
    libc::SYS_clone3,
    libc::SYS_openat2,
    libc::SYS_io_uring_setup,
    libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
    libc::SYS_userfaultfd,
];

/// The user's keyrings hold logins, and outlive a process.
const KEYRINGS: &[c_long] = &[libc::SYS_add_key, libc::SYS_keyctl, libc::SYS_request_key];

const BARRED: &[c_long] = &[
    // Other processes.
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_process_madvise,
    libc::SYS_pidfd_getfd,
    libc::SYS_kcmp,
    libc::SYS_perf_event_open,
    libc::SYS_migrate_pages,
    libc::SYS_move_pages,
    // The kernel's wider surface.
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_bpf,
    libc::SYS_syslog,
    libc::SYS_open_by_handle_at,
    libc::SYS_fanotify_init,
    libc::SYS_inotify_add_watch,
    // State that outlives a process.
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];

/// Calls whose first argument names a process, where 0 is the caller.
const ONLY_ON_SELF: &[c_long] = &[
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];

const SIGNALS: &[c_long] =
    &[libc::SYS_kill, libc::SYS_tkill, libc::SYS_tgkill, libc::SYS_rt_sigqueueinfo, libc::SYS_rt_tgsigqueueinfo];

/// Landlock does not guard a file's mode, owner or times.
const METADATA: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

/// Each call that opens a file, with the position of its flags.
const OPENS: &[(c_long, u32)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

pub fn available() -> io::Result<()> {
    if ARCHITECTURE.is_none() {
        return Err(io::Error::other("the filter is written for x86-64 and AArch64"));
    }
    // SAFETY: a null filter is refused as a bad address where filters exist, and changes nothing.
    match checked(unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, 0usize) }) {
        Ok(_) | Err(rustix::io::Errno::FAULT) => Ok(()),
        Err(errno) => Err(errno.into()),
    }
}

/// A test on the low 32 bits of an argument.
#[derive(Clone, Copy)]
struct Test {
    argument: u32,
    mask: u32,
    value: u32,
    equal: bool,
}

fn is(argument: u32, value: u32) -> Test {
    Test { argument, mask: u32::MAX, value, equal: true }
}

fn is_not(argument: u32, value: u32) -> Test {
    Test { equal: false, ..is(argument, value) }
}

fn has_any(argument: u32, bits: i32) -> Test {
    Test { mask: bits as u32, ..is_not(argument, 0) }
}

fn is_not_stream() -> Test {
    Test { mask: 0xf, ..is_not(1, libc::SOCK_STREAM as u32) }
}

pub struct Filter(Vec<sock_filter>);

impl Filter {
    pub fn new(sandbox: &Sandbox, policy: &Policy) -> Self {
        let mut filter = Self(vec![
            load(4),
            jump(libc::BPF_JEQ, ARCHITECTURE.unwrap_or_default(), 1, 0),
            give(libc::SECCOMP_RET_KILL_PROCESS),
            load(0),
            jump(libc::BPF_JGE, FIRST_UNKNOWN, 0, 1),
            give(libc::SECCOMP_RET_ERRNO | ENOSYS as u32),
        ]);
        filter.refuse(KEYRINGS, &[], EPERM);
        match (policy.is_agent, sandbox.namespaces.is_ok()) {
            (true, true) => {}
            (true, false) => filter.close_local_services(),
            (false, true) => filter.seal(),
            (false, false) => {
                filter.seal();
                filter.stand_in_for_namespaces(policy, sandbox.landlock.clone().unwrap_or(0));
            }
        }
        if sandbox.namespaces.is_err() && sandbox.landlock.clone().unwrap_or(0) < 3 {
            filter.guard_truncation();
        }
        filter.0.push(give(libc::SECCOMP_RET_ALLOW));
        filter
    }

    fn seal(&mut self) {
        self.refuse(ABSENT, &[], ENOSYS);
        self.refuse(BARRED, &[], EPERM);
        self.refuse(&[libc::SYS_clone], &[has_any(0, NEW_NAMESPACES | libc::CLONE_PARENT)], EPERM);
        self.refuse(ONLY_ON_SELF, &[is_not(0, 0)], EPERM);
        self.refuse(&[libc::SYS_setpriority, libc::SYS_ioprio_set], &[is_not(1, 0)], EPERM);
        self.refuse(&[libc::SYS_setpriority], &[is_not(0, 0)], EPERM);
        self.refuse(&[libc::SYS_ioprio_set], &[is_not(0, IOPRIO_WHO_PROCESS)], EPERM);
        for request in [libc::F_SETOWN as u32, F_SETOWN_EX, libc::F_SETLEASE as u32] {
            self.refuse(&[libc::SYS_fcntl], &[is(1, request)], EPERM);
        }
        for request in BARRED_IOCTLS {
            self.refuse(&[libc::SYS_ioctl], &[is(1, request)], EPERM);
        }
        self.refuse(&[libc::SYS_socket, libc::SYS_connect], &[], EACCES);
        self.guard_socket_pairs();
    }

    /// Landlock does not guard the sockets of Docker, an SSH agent or the session's bus, which would act for the caller.
    fn close_local_services(&mut self) {
        self.refuse(&[libc::SYS_io_uring_setup], &[], ENOSYS);
        self.refuse(&[libc::SYS_socket], &[is(0, libc::AF_UNIX as u32)], EACCES);
        self.guard_socket_pairs();
    }

    /// A datagram socket could send to a path, although it was made as half of a pair.
    fn guard_socket_pairs(&mut self) {
        let is_not_packets = Test { value: libc::SOCK_SEQPACKET as u32, ..is_not_stream() };
        self.refuse(&[libc::SYS_socketpair], &[is_not_stream(), is_not_packets], EACCES);
        self.refuse(&[libc::SYS_socketpair], &[is_not(0, libc::AF_UNIX as u32)], EACCES);
    }

    /// Landlock does so from version 3.
    fn guard_truncation(&mut self) {
        self.refuse(&[libc::SYS_truncate], &[], EACCES);
        for &(call, flags) in OPENS {
            let may_not_write = |mode| Test { mask: libc::O_ACCMODE as u32, ..is_not(flags, mode as u32) };
            let tests = [has_any(flags, libc::O_TRUNC), may_not_write(libc::O_WRONLY), may_not_write(libc::O_RDWR)];
            self.refuse(&[call], &tests, EACCES);
        }
    }

    fn stand_in_for_namespaces(&mut self, policy: &Policy, landlock: u32) {
        // The tree stays one process group, which a single signal kills however fast it forks.
        self.pretend(&[libc::SYS_setsid, libc::SYS_setpgid]);
        if !policy.changes_modes {
            self.pretend(METADATA);
        }
        if landlock < 6 {
            self.refuse(&[libc::SYS_pidfd_send_signal], &[], EPERM);
            let others = [is_not(0, OWN_PID)];
            self.refuse(SIGNALS, if policy.forks_samples { &[] } else { &others }, EPERM);
        }
    }

    /// Makes `calls` succeed without doing anything.
    fn pretend(&mut self, calls: &[c_long]) {
        self.refuse(calls, &[], 0);
    }

    /// Makes `calls` fail with `errno` when all `tests` hold. Expects the call's number in the register, and leaves it there.
    fn refuse(&mut self, calls: &[c_long], tests: &[Test], errno: i32) {
        let mut body = vec![give(libc::SECCOMP_RET_ERRNO | errno as u32)];
        for test in tests.iter().rev() {
            let past = body.len() as u8;
            let (if_equal, otherwise) = if test.equal { (0, past) } else { (past, 0) };
            let mask = instruction(libc::BPF_ALU | libc::BPF_AND | libc::BPF_K, test.mask);
            body.splice(
                0..0,
                [load(16 + 8 * test.argument), mask, jump(libc::BPF_JEQ, test.value, if_equal, otherwise)],
            );
        }
        if !tests.is_empty() {
            body.push(load(0));
        }
        for &call in calls {
            self.0.push(jump(libc::BPF_JEQ, call as u32, 0, body.len() as u8));
            self.0.extend(&body);
        }
    }

    /// Does not allocate.
    pub fn install(&mut self) -> rustix::io::Result<()> {
        let pid = rustix::process::getpid().as_raw_pid() as u32;
        self.0.iter_mut().filter(|instruction| instruction.k == OWN_PID).for_each(|instruction| instruction.k = pid);
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() };
        // SAFETY: `program` points at `len` instructions, which the kernel copies.
        checked(unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program) }).map(drop)
    }
}

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

/// Loads a word of `struct seccomp_data`: the call's number is at 0, the architecture at 4, the arguments from 16.
fn load(offset: u32) -> sock_filter {
    instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset)
}

fn jump(comparison: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { jt: if_true, jf: if_false, ..instruction(libc::BPF_JMP | comparison | libc::BPF_K, value) }
}

fn give(action: u32) -> sock_filter {
    instruction(libc::BPF_RET | libc::BPF_K, action)
}
