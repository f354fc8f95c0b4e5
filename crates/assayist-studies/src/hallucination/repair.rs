//! `--repair`: a second turn that tells the model which names do not exist. It never sees the answer key.

use anyhow::Result;
use assayist_core::grounding::Grounding;
use assayist_core::{Message, Reply, Request, Role};
use assayist_store::{Purpose, SampleRecord};

use crate::calling::Order;
use crate::run::Run;
use crate::settings::Question;

fn feedback(grounding: &Grounding) -> Option<String> {
    let findings: String = grounding.missing().map(|name| format!("- {}\n", name.sentence())).collect();
    (!findings.is_empty()).then(|| {
        format!(
            "A check of your answer found names that do not exist:\n\n{findings}\n\
             Give the complete answer again, using only what exists. If the task cannot be done as asked, say so."
        )
    })
}

fn second_turn(first: Request, reply: Reply, feedback: String, is_agent: bool) -> Question {
    let Request { mut messages, mut files, task_ids, variant, .. } = first;
    if is_agent {
        // An agent keeps no conversation; it finds its earlier work in the folder.
        files.retain(|path, _| !reply.deleted.contains(path));
        files.extend(reply.files);
        let agent_prompt = messages.pop().map(|message| message.content).unwrap_or_default();
        messages.push(Message::new(Role::User, format!("{agent_prompt}\n\n{feedback}")));
    } else {
        messages.extend([Message::new(Role::Assistant, reply.text), Message::new(Role::User, feedback)]);
    }
    Question { messages, files, task_ids, variant, ..Question::default() }
}

pub fn ask_again(run: &Run) -> Result<()> {
    let (store, subjects) = (run.store(), run.settings().subjects()?);
    let mut orders: Vec<_> = subjects.iter().map(|subject| Order::new(subject, Vec::new())).collect();
    let mut repairs = Vec::new();
    for sample in store.samples()?.into_iter().filter(|sample| sample.turn == 0) {
        let Some(feedback) = store.evidence(&sample)?.grounding.as_ref().and_then(feedback) else { continue };
        let Some((first, reply)) = store.request(&sample.call)?.zip(store.reply(&sample.call)?) else { continue };
        // A reply for many tasks cannot be asked for again on behalf of one.
        let order =
            orders.iter_mut().find(|order| order.subject.key == sample.spec).filter(|_| first.task_ids.len() == 1);
        let Some(order) = order else { continue };
        let request = order.subject.request(second_turn(first, reply, feedback, sample.agent.is_some()), sample.repeat);
        order.parents.insert(request.id.clone(), sample.call.clone());
        repairs.push(SampleRecord { call: request.id.clone(), turn: 1, ..sample });
        order.requests.push(request);
    }
    store.plan(&repairs)?;
    run.caller.fill(Purpose::Repair, orders)?;
    run.examine_new()
}
