//! Messages between us and a supervisor. Nothing here allocates.

use std::io::IoSliceMut;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::io::{Errno, Result, retry_on_intr};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SocketFlags, SocketType, recvmsg, socketpair,
};

use crate::channel::send_once;

/// A step of the set-up, which [`super::plan::Plan::describe`] puts into words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step(pub i64);

impl Step {
    pub const SUPERVISE: Self = Self(-1);
    pub const NAMESPACES: Self = Self(-2);
    pub const ROOT: Self = Self(-3);
    pub const FOLDER: Self = Self(-4);
    pub const RESTRICT: Self = Self(-5);
    pub const EXECUTE: Self = Self(-6);
}

#[derive(Debug, Clone, Copy)]
pub enum Message {
    Failed(Step, Errno),
    /// Comes with the scratch folder and `/proc`, as the command sees them.
    Ready {
        pid: i32,
    },
    Ended {
        status: i32,
        cpu: Duration,
        stragglers: usize,
    },
}

pub type Files = [Option<OwnedFd>; 2];

pub struct Link(OwnedFd);

impl AsFd for Link {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Link {
    pub fn pair() -> Result<(Self, Self)> {
        let (one, other) = socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        Ok((Self(one), Self(other)))
    }

    pub fn send(&self, message: Message, files: &[BorrowedFd<'_>]) -> Result<()> {
        let words: [i64; 4] = match message {
            Message::Failed(step, errno) => [0, step.0, errno.raw_os_error().into(), 0],
            Message::Ready { pid } => [1, pid.into(), 0, 0],
            Message::Ended { status, cpu, stragglers } => [2, status.into(), cpu.as_micros() as i64, stragglers as i64],
        };
        send_once(self.as_fd(), words.map(i64::to_ne_bytes).as_flattened(), files).map(drop)
    }

    /// `None` once the other side has closed.
    pub fn receive(&self) -> Result<Option<(Message, Files)>> {
        let mut words = [[0; 8]; 4];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let buffers = &mut [IoSliceMut::new(words.as_flattened_mut())];
        if retry_on_intr(|| recvmsg(self, buffers, &mut control, RecvFlags::CMSG_CLOEXEC))?.bytes == 0 {
            return Ok(None);
        }
        let message = match words.map(i64::from_ne_bytes) {
            [0, step, errno, _] => Message::Failed(Step(step), Errno::from_raw_os_error(errno as i32)),
            [1, pid, ..] => Message::Ready { pid: pid as i32 },
            [_, status, cpu, stragglers] => Message::Ended {
                status: status as i32,
                cpu: Duration::from_micros(cpu as u64),
                stragglers: stragglers as usize,
            },
        };
        let files = match control.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(mut files)) => [files.next(), files.next()],
            _ => [None, None],
        };
        Ok(Some((message, files)))
    }
}
