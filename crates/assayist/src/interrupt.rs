//! Ctrl-C and SIGTERM ask for a clean stop; a second signal ends the process at once.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use signal_hook::iterator::Signals;

const GLANCE: Duration = Duration::from_millis(50);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Starts catching the signals. Only commands that poll [`requested`] may call this.
pub fn catch() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, 130, Arc::clone(&REQUESTED))?;
        flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        signals.forever().next();
        let _ =
            writeln!(std::io::stderr(), "\nStopping once the work in flight is done; a second Ctrl-C quits at once.");
    });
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

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
