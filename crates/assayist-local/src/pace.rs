//! How long the replies still to come will take, from the work done so far.
//!
//! Work is counted in tokens of a prompt, which are the cheapest. The clock only says how fast this machine does it.

use std::time::Duration;

/// Measured with the default model: 8 ms of CPU time for a token read, and 11 for one written.
const WRITING_COST: f64 = 1.4;
/// However few tokens a pass has, it waits about this long for the weights to come from memory.
const LEAST_STEP_COST: f64 = 10.0;
/// What is assumed of replies without a limit, and how many replies that assumption counts for.
const USUAL_REPLY_TOKENS: f64 = 250.0;
const ASSUMED_REPLIES: f64 = 32.0;
/// The first passes also bring the weights in from disk, and say little.
const WARM_UP: Duration = Duration::from_secs(5);

/// A reply that has not ended.
#[derive(Clone, Copy)]
pub struct Unfinished {
    pub to_read: usize,
    /// The tokens that it may still write.
    pub room: usize,
}

#[derive(Default)]
pub struct Pace {
    pub tokens_read: usize,
    pub tokens_written: usize,
    /// Replies that ended before their limit.
    pub ended: usize,
    work: f64,
}

impl Pace {
    /// Notes one pass, in which `writers` replies grew by `written` tokens in all.
    pub fn note_step(&mut self, read: usize, written: usize, writers: usize) {
        self.tokens_read += read;
        self.tokens_written += written;
        // A right guess gives several tokens in one pass. What is left is counted without guesses, so this is too.
        let steps = if writers == 0 { 1.0 } else { written as f64 / writers as f64 };
        self.work += f64::max(read as f64 + WRITING_COST * written as f64, LEAST_STEP_COST * steps);
    }

    /// `None` while it is too early to say.
    pub fn time_left(&self, elapsed: Duration, replies: impl Iterator<Item = Unfinished>) -> Option<Duration> {
        // Each token is taken to be as likely as any other to end its reply.
        let usual =
            (USUAL_REPLY_TOKENS * ASSUMED_REPLIES + self.tokens_written as f64) / (ASSUMED_REPLIES + self.ended as f64);
        let (mut to_read, mut lengths) = (0, Vec::new());
        for reply in replies {
            to_read += reply.to_read;
            lengths.push(usual * (1.0 - (-(reply.room as f64) / usual).exp()));
        }
        // The longest replies end in passes that are nearly empty.
        lengths.sort_by(|a, b| b.total_cmp(a));
        let step_cost =
            |writers: usize| if writers == 0 { 0.0 } else { LEAST_STEP_COST.max(WRITING_COST * writers as f64) };
        let writing: f64 = lengths
            .iter()
            .enumerate()
            .map(|(longer, length)| length * (step_cost(longer + 1) - step_cost(longer)))
            .sum();
        (elapsed >= WARM_UP && self.work > 0.0).then(|| elapsed.mul_f64((to_read as f64 + writing) / self.work))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs replies of these prompt lengths, lengths and limits on a simulated clock, and gives each estimate of the
    /// whole time over the true one. The machine's costs are not those that the estimate assumes.
    fn ratios(replies: impl Iterator<Item = [usize; 3]>, slowness: f64) -> Vec<f64> {
        let (mut left, mut pace, mut clock, mut totals) = (Vec::from_iter(replies), Pace::default(), 0.0, Vec::new());
        while !left.is_empty() {
            let (mut read, mut written) = (0, 0);
            for [prompt, length, room] in left.iter_mut().take(64) {
                let share = (*prompt).min(256 - read);
                (*prompt, read) = (*prompt - share, read + share);
                if *prompt == 0 {
                    (*length, *room, written) = (*length - 1, *room - 1, written + 1);
                }
            }
            clock += slowness * f64::max(read as f64 / 70.0 + written as f64 / 44.0, 0.12);
            pace.note_step(read, written, written);
            pace.ended += left.iter().filter(|[_, length, _]| *length == 0).count();
            left.retain(|[_, length, room]| *length > 0 && *room > 0);
            let unfinished = left.iter().map(|&[to_read, _, room]| Unfinished { to_read, room });
            totals.extend(
                pace.time_left(Duration::from_secs_f64(clock), unfinished).map(|rest| clock + rest.as_secs_f64()),
            );
        }
        totals.iter().map(|total| total / clock).collect()
    }

    #[test]
    fn the_estimate_is_near_the_truth_from_the_first_on_a_fast_machine_and_a_slow_one() {
        for slowness in [0.3, 1.0, 4.0] {
            let short = (0..50).map(|at| [90, 60 + at * 37 % 130, 150]).chain([[500, 300, 400]; 2]);
            let long = (0..200).map(|at| [150, 80 + at * 53 % 400, 768]);
            for ratios in [ratios(short, slowness), ratios(long, slowness)] {
                let astray = ratios.iter().find(|ratio| !(0.8..1.25).contains(*ratio));
                assert!(ratios.len() > 100 && astray.is_none(), "{astray:?} at a slowness of {slowness}");
            }
        }
    }

    #[test]
    fn nothing_is_promised_while_the_weights_load() {
        let mut pace = Pace::default();
        pace.note_step(256, 0, 0);
        let reply = || [Unfinished { to_read: 256, room: 0 }].into_iter();
        assert_eq!(pace.time_left(Duration::from_secs(1), reply()), None);
        assert_eq!(pace.time_left(Duration::from_secs(8), reply()), Some(Duration::from_secs(8)));
    }
}
