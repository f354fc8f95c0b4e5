//! Ctrl-C, SIGTERM and a hang-up end the process at once, but for removing its temporary files. Where work is in flight, the first
//! signal only asks for a stop.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use assayist_core::Evidence;
use assayist_examine::{Examiner, Sample};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;
use signal_hook::iterator::Signals;

/// As a shell reports a command that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;
const GLANCE: Duration = Duration::from_millis(50);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static PATIENT: AtomicBool = AtomicBool::new(false);
/// `nohup` asks that a hang-up be ignored.
static STOPPING: LazyLock<Vec<c_int>> =
    LazyLock::new(|| [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)).collect());

#[expect(unsafe_code, reason = "no safe wrapper reads a signal's action")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only writes the present one to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Takes the signals over. The command line does this once; the library leaves them to its host.
pub fn listen() -> std::io::Result<()> {
    let mut signals = Signals::new(&*STOPPING)?;
    // A write past `ulimit -f` then fails as on a full disk, instead of ending the process.
    flag::register(SIGXFSZ, Arc::default())?;
    std::thread::Builder::new().spawn(move || {
        let mut signals = signals.forever();
        signals.next();
        if PATIENT.load(Ordering::SeqCst) {
            say!("\nStopping once the work in flight is done; a second Ctrl-C quits at once.");
            // A closing terminal sends its hang-up twice.
            signals.find(|signal| *signal != SIGHUP);
        }
        assayist_io::abandon_temporaries();
        signal_hook::low_level::exit(EXIT_CODE.into())
    })?;
    Ok(())
}

/// From here on, the first signal only asks for a stop. Only commands that poll [`requested`] may call this.
pub fn catch() -> std::io::Result<()> {
    for &signal in &*STOPPING {
        flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    PATIENT.store(true, Ordering::SeqCst);
    Ok(())
}

/// Sleeps, but not past an interrupt.
pub fn sleep(duration: Duration) {
    let start = Instant::now();
    while start.elapsed() < duration && !requested() {
        std::thread::sleep(GLANCE);
    }
}

/// Runs `work`, and calls `stop` as soon as the user interrupts it.
pub fn watching<T>(stop: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    let (finished, waiting) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while waiting.recv_timeout(GLANCE) == Err(RecvTimeoutError::Timeout) {
                if requested() {
                    return stop();
                }
            }
        });
        let _finished = finished;
        work()
    })
}

/// [`Examiner::examine`], until the user interrupts. Nothing is delivered after that, since the signal may be what ended
/// a sample's program.
pub fn examine<'a, T: Send>(
    examiner: &Examiner,
    samples: impl Iterator<Item = Result<(Sample<'a>, T)>> + Send,
    mut deliver: impl FnMut(T, Evidence) -> Result<()> + Send,
) -> Result<()> {
    let deliver = |tag, evidence| if requested() { Ok(()) } else { deliver(tag, evidence) };
    watching(|| examiner.stop(), || examiner.examine(samples.take_while(|_| !requested()), deliver))
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
