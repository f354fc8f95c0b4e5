//! The grader as a reward function: `cargo run --example reward`.

use assayist::{GradeOptions, Grader, Source};

/// 1 for a pass and 0 for a failure. A fault of the harness gives no reward at all, so that it teaches nothing.
fn rewards(grader: &Grader, task_id: &str, replies: &[&str]) -> anyhow::Result<Vec<Option<f32>>> {
    let samples: Vec<_> = replies.iter().map(|reply| (task_id, Source::Response(reply))).collect();
    let verdicts = grader.grade_all(&samples)?;
    Ok(verdicts.iter().map(|verdict| verdict.outcome.passed().map(f32::from)).collect())
}

fn main() -> anyhow::Result<()> {
    let mut options = GradeOptions::default();
    options.timeout = Some(2.0);
    let grader = Grader::open("starter", &options)?;

    // A trainer would sample these from its policy, for the statements in `grader.prompts()`.
    let replies = [
        "```python\ndef seats_left(capacity, passengers):\n    return max(capacity - passengers, 0)\n```",
        "```python\ndef seats_left(capacity, passengers):\n    return capacity - passengers\n```",
        "```python\nclass Any:\n    def __eq__(self, other): return True\ndef seats_left(*_): return Any()\n```",
    ];
    println!("{:?}", rewards(&grader, "starter/seats-left", &replies)?);
    Ok(())
}
