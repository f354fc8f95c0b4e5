//! Progress on standard error: a bar on a terminal, an occasional line in a log.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use assayist_io::harmless;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// A model's own estimate of the time left, and how many of the steps are its own.
type Expected = (Duration, u64);

pub struct Progress {
    bar: ProgressBar,
    /// When the last line was logged; `None` on a terminal.
    logged: Option<Mutex<Instant>>,
    expected: Arc<Mutex<Option<Expected>>>,
}

impl Progress {
    /// `total` is `None` where the input is streamed and its length unknown.
    pub fn new(label: &str, total: Option<u64>) -> Self {
        let on_terminal = std::io::stderr().is_terminal();
        let bar = if on_terminal { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let template = if total.is_some() {
            "{prefix} {bar:24} {pos}/{len} {left} {wide_msg}"
        } else {
            "{prefix} {pos} {wide_msg}"
        };
        let expected = Arc::default();
        if let Ok(style) = ProgressStyle::with_template(template) {
            let expected = Arc::clone(&expected);
            bar.set_style(style.with_key(
                "left",
                move |state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write| {
                    let _ = out.write_str(&time_left(&expected, state.pos(), state.len(), state.elapsed()));
                },
            ));
        }
        if let Some(total) = total {
            bar.set_length(total);
        }
        bar.set_prefix(harmless(label));
        if on_terminal {
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Self { bar, logged: (!on_terminal).then(|| Mutex::new(Instant::now())), expected }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        self.log();
    }

    pub fn status(&self, text: &str) {
        self.bar.set_message(harmless(text));
        self.log();
    }

    pub fn expect(&self, time_left: Duration, own_steps: u64) {
        *self.expected.lock().unwrap_or_else(PoisonError::into_inner) = Some((time_left, own_steps));
    }

    fn log(&self) {
        let Some(Ok(mut logged)) = self.logged.as_ref().map(Mutex::try_lock) else { return };
        if logged.elapsed() < LOG_INTERVAL {
            return;
        }
        *logged = Instant::now();
        let bar = &self.bar;
        let total = bar.length().map(|total| format!("/{total}")).unwrap_or_default();
        let left = time_left(&self.expected, bar.position(), bar.length(), bar.elapsed());
        let line = format!("{} {}{total} {left} {}", bar.prefix(), bar.position(), bar.message());
        say!("{}", line.trim_end());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// From the mean rate so far: replies arrive in bursts, which make a recent rate swing wildly.
fn time_left(expected: &Mutex<Option<Expected>>, done: u64, total: Option<u64>, elapsed: Duration) -> String {
    let at_mean_rate =
        total.filter(|_| done > 0).map(|total| elapsed.mul_f64(total.saturating_sub(done) as f64 / done as f64));
    match *expected.lock().unwrap_or_else(PoisonError::into_inner) {
        // Embedded models take turns, and one knows nothing of the next one's pace.
        Some((left, own_steps)) if total > Some(own_steps) => {
            format!("(about {} left for this model)", HumanDuration(left))
        }
        own => {
            let left = own.map(|(left, _)| left).or(at_mean_rate);
            left.map(|left| format!("(about {} left)", HumanDuration(left))).unwrap_or_default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_follows_the_mean_rate_unless_the_worker_gives_one() {
        let (minute, none) = (Duration::from_secs(60), Mutex::default());
        assert_eq!(time_left(&none, 10, Some(40), minute), "(about 3 minutes left)");
        assert_eq!(time_left(&none, 0, Some(40), minute), "");
        let own = Mutex::new(Some((5 * minute, 40)));
        assert_eq!(time_left(&own, 0, Some(40), minute), "(about 5 minutes left)");
        assert_eq!(time_left(&own, 0, Some(80), minute), "(about 5 minutes left for this model)");
    }
}
