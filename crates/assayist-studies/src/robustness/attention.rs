//! Where a `local:` model looks as it starts to answer each original prompt.

use anyhow::{Context, Result};
use assayist_core::robustness::Attention;
use assayist_core::{Halt, ORIGINAL, Role};
use assayist_local::{LocalModel, TokenAttention};
use assayist_mutate::Prompt;
use assayist_store::SampleRecord;

use super::flips::Graded;
use super::making::prompt_of;
use crate::calling::Mode;
use crate::progress::Progress;
use crate::run::Run;

pub fn measure(run: &Run, samples: &[Graded]) -> Result<()> {
    if run.caller.mode != Mode::Live || !run.settings().robustness.attention {
        return Ok(());
    }
    for subject in run.settings().subjects()? {
        let Some(source) = subject.spec.local() else { continue };
        let mut unmeasured = Vec::new();
        for Graded { sample, .. } in samples {
            if sample.spec == subject.key
                && sample.variant == ORIGINAL
                && run.store().evidence(sample)?.attention.is_none()
            {
                unmeasured.push(sample);
            }
        }
        if unmeasured.is_empty() {
            continue;
        }
        run.caller.unload();
        let model = LocalModel::open(source)?.completion(subject.entry.provider.completion);
        let progress = Progress::new("attention", Some(unmeasured.len() as u64));
        for sample in unmeasured.into_iter().take_while(|_| !run.caller.stopping()) {
            match of_sample(run, &model, sample) {
                Ok(attention) => {
                    run.store().update_evidence(sample, |evidence| evidence.attention = Some(attention))?
                }
                Err(error) if error.chain().any(|cause| cause.is::<Halt>()) => return Err(error),
                Err(error) => say!("warning: no attention for {}: {error:#}", sample.task_id),
            }
            progress.advance();
        }
    }
    Ok(())
}

fn of_sample(run: &Run, model: &LocalModel, sample: &SampleRecord) -> Result<Attention> {
    let call = run.store().answered(&sample.call)?;
    let message =
        call.request.messages.iter().rfind(|message| message.role == Role::User).map(|message| &message.content);
    let text = if call.reply.continues_prefix { call.request.prefix.as_ref() } else { message };
    let start = text.and_then(|text| text.find(&sample.prompt)).context("the request does not hold the statement")?;
    let task = run.task_set(&sample.task_set)?.get(&sample.task_id).context("the task is gone")?;
    Ok(shared_out(&model.attention(&call.request)?, &prompt_of(task), start))
}

/// `prompt` stands at `start` in the text that the tokens' spans are of. A token goes where its last byte is.
fn shared_out(tokens: &[TokenAttention], prompt: &Prompt<'_>, start: usize) -> Attention {
    let mut attention = Attention::default();
    for (position, token) in tokens.iter().enumerate() {
        let offset =
            token.span.as_ref().map(|span| span.end.checked_sub(start + 1).filter(|&at| at < prompt.text().len()));
        *match offset {
            _ if position == 0 => &mut attention.first_token,
            None => &mut attention.chat_template,
            Some(None) => &mut attention.instruction,
            Some(Some(offset)) => attention.regions.entry(prompt.region_at(offset)).or_default(),
        } += f64::from(token.weight);
    }
    attention
}

#[cfg(test)]
mod tests {
    use assayist_mutate::Region;

    use super::*;

    #[test]
    fn each_token_goes_to_one_part() {
        let statement = "def f(x):\n    \"\"\"Double it.\n    >>> f(1)\n    2\n    \"\"\"\n";
        let message = format!("Write this.\n{statement}");
        let span = |word: &str| message.find(word).map(|start| start..start + word.len());
        let tokens = [
            (32.0, None),
            (16.0, None),
            (8.0, span("Write")),
            (4.0, span("def")),
            (2.0, span("Double")),
            (1.0, span(" >>>")),
        ];
        let tokens = tokens.map(|(weight, span)| TokenAttention { weight, span });
        let regions = [(Region::Signature, 4.0), (Region::Description, 2.0), (Region::Examples, 1.0)].into();
        assert_eq!(
            shared_out(&tokens, &Prompt::new(statement, None), "Write this.\n".len()),
            Attention { first_token: 32.0, chat_template: 16.0, instruction: 8.0, regions }
        );
    }
}
