use assayist_core::{Evidence, Outcome, Reply, Request, Usage, Verdict};
use assayist_store::{Call, Purpose, SampleRecord, Store};
use tempfile::TempDir;

fn sample(call: &str, task_set: &str, task_id: &str) -> SampleRecord {
    SampleRecord { call: call.into(), task_set: task_set.into(), task_id: task_id.into(), ..SampleRecord::default() }
}

fn record(store: &Store, id: &str, tasks: usize, reply: Result<&str, &str>) {
    let request = Request { id: id.into(), task_ids: vec![String::new(); tasks], ..Request::default() };
    let usage = Usage { input_tokens: 10, output_tokens: 5, ..Usage::default() };
    let reply = reply.map(|text| Reply { text: text.into(), usage, ..Reply::default() });
    let reply = reply.as_ref().map_err(|error| *error);
    store.record_call(&Call { purpose: Purpose::Subject, parent: None, model: "m", request: &request, reply }).unwrap();
}

fn examine(store: &Store, sample: &SampleRecord, outcome: Outcome) {
    let evidence = Evidence { verdict: Some(Verdict::new(outcome, "")), ..Evidence::default() };
    store.close_examination(sample, evidence, Some("v1")).unwrap();
}

fn new_store() -> (TempDir, Store) {
    let dir = TempDir::new().unwrap();
    let store = Store::create(dir.path()).unwrap();
    (dir, store)
}

#[test]
fn one_reply_serves_many_tasks() {
    let (_dir, store) = new_store();
    let samples: Vec<_> = (0..100).map(|number| sample("c", "set", &number.to_string())).collect();
    store.plan(&samples).unwrap();
    record(&store, "c", 100, Ok("a hundred methods"));
    assert_eq!(store.calls_to_examine(Some("v1")).unwrap(), ["c"]);
    assert_eq!(store.answered("c").unwrap().samples, samples);
    samples.iter().for_each(|sample| examine(&store, sample, Outcome::Passed));

    let rows = store.result_rows().unwrap();
    assert_eq!((rows.len(), rows[10].task_id.as_str()), (100, "10"));
    assert_eq!(rows.iter().filter(|row| !row.response.is_empty()).count(), 1);
    assert_eq!(store.spending().unwrap()[0].usage.input_tokens, 10);
    assert!(store.calls_to_examine(Some("v1")).unwrap().is_empty());
    assert_eq!(store.calls_to_examine(Some("v2")).unwrap(), ["c"]);
}

#[test]
fn turns_and_task_sets_that_share_ids_stay_apart() {
    let (_dir, store) = new_store();
    let second_turn = SampleRecord { turn: 1, ..sample("repair", "base", "T/0") };
    let samples = [sample("first", "base", "T/0"), second_turn, sample("first", "plus", "T/0")];
    store.plan(&samples).unwrap();
    record(&store, "first", 1, Ok("draft"));
    record(&store, "repair", 1, Ok("mended"));
    for (sample, outcome) in samples.iter().zip([Outcome::WrongAnswer, Outcome::Passed, Outcome::Timeout]) {
        examine(&store, sample, outcome);
    }
    let rows = store.result_rows().unwrap();
    let seen: Vec<_> =
        rows.iter().map(|row| (&*row.task_set, row.turn, &*row.response, row.outcome.unwrap())).collect();
    assert_eq!(
        seen,
        [
            ("base", 0, "draft", Outcome::WrongAnswer),
            ("base", 1, "mended", Outcome::Passed),
            ("plus", 0, "draft", Outcome::Timeout)
        ]
    );
}

#[test]
fn an_error_is_ungraded_and_gives_way_to_a_reply_that_then_stays() {
    let (_dir, store) = new_store();
    store.plan(&[sample("c", "set", "0"), sample("unasked", "set", "1")]).unwrap();
    record(&store, "c", 1, Err("HTTP 500"));
    let rows = store.result_rows().unwrap();
    assert_eq!((rows.len(), rows[0].passed, rows[0].outcome), (1, None, Some(Outcome::ProviderError)));
    assert_eq!(store.facts().unwrap().pending, 1);

    record(&store, "c", 1, Ok("first"));
    record(&store, "c", 1, Ok("second"));
    record(&store, "c", 1, Err("late"));
    assert_eq!(store.reply("c").unwrap().unwrap().text, "first");
}

#[test]
fn examining_again_drops_what_is_stale_and_keeps_what_a_study_added() {
    let (_dir, store) = new_store();
    let sample = sample("c", "set", "0");
    let add = |evidence: &mut Evidence| {
        (evidence.coverage, evidence.provenance) = (Some(Default::default()), Some(Default::default()));
    };
    store.update_evidence(&sample, add).unwrap();
    examine(&store, &sample, Outcome::NoCode);
    let evidence = store.evidence(&sample).unwrap();
    assert!(evidence.coverage.is_some() && evidence.provenance.is_none() && evidence.verdict.is_some());
}

#[test]
fn evidence_that_does_not_parse_is_an_error() {
    let (dir, store) = new_store();
    let sample = sample("c", "set", "0");
    examine(&store, &sample, Outcome::Passed);
    let database = rusqlite::Connection::open(dir.path().join("run.sqlite")).unwrap();
    database.execute("UPDATE evidence SET value = '[]'", []).unwrap();
    assert!(store.evidence(&sample).unwrap_err().to_string().contains("cannot be read"));
}

#[test]
fn prices_that_come_later_are_applied_once() {
    let (_dir, store) = new_store();
    record(&store, "c", 1, Ok("text"));
    assert_eq!(store.spending().unwrap()[0].usage.cost, None);
    store.price_replies("m", |_, reply| Some(reply.usage.input_tokens as f64)).unwrap();
    store.price_replies("m", |_, _| Some(99.0)).unwrap();
    assert_eq!((store.billed().unwrap()[0].1.cost, store.spending().unwrap()[0].usage.cost), (Some(10.0), Some(10.0)));
}

#[test]
fn absorbing_keeps_each_reply_with_its_own_verdict_and_cost() {
    let (_ours_dir, ours) = new_store();
    let (theirs_dir, theirs) = new_store();
    let (shared, extra) = (sample("c", "set", "0"), sample("d", "set", "1"));
    for (store, text, outcome) in [(&ours, "right", Outcome::Passed), (&theirs, "wrong", Outcome::WrongAnswer)] {
        store.plan(std::slice::from_ref(&shared)).unwrap();
        record(store, "c", 1, Ok(text));
        examine(store, &shared, outcome);
    }
    theirs.plan(std::slice::from_ref(&extra)).unwrap();
    record(&theirs, "d", 1, Ok("slow"));
    examine(&theirs, &extra, Outcome::Timeout);
    theirs.open_try("m", &Usage::default()).unwrap();
    for _ in 0..2 {
        ours.absorb(theirs_dir.path()).unwrap();
        let rows = ours.result_rows().unwrap();
        let seen: Vec<_> = rows.iter().map(|row| (&*row.response, row.outcome.unwrap())).collect();
        assert_eq!(seen, [("right", Outcome::Passed), ("wrong", Outcome::WrongAnswer), ("slow", Outcome::Timeout)]);
        assert_eq!((ours.billed().unwrap().len(), ours.unconfirmed().unwrap().len()), (3, 1));
    }
}

#[test]
fn one_writer_at_a_time_but_any_reader() {
    let (dir, _writer) = new_store();
    assert!(Store::create(dir.path()).err().unwrap().to_string().contains("another assayist"));
    assert!(Store::open(dir.path()).unwrap().result_rows().unwrap().is_empty());
}

#[test]
fn a_later_format_is_refused_by_its_version() {
    let (dir, store) = new_store();
    drop(store);
    rusqlite::Connection::open(dir.path().join("run.sqlite")).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert!(format!("{:#}", Store::open(dir.path()).err().unwrap()).contains("format version 99"));
}

#[test]
fn a_sample_that_gets_another_call_loses_its_second_turn() {
    let (_dir, store) = new_store();
    store.plan(&[sample("cut", "set", "0"), SampleRecord { turn: 1, ..sample("repair", "set", "0") }]).unwrap();
    store.plan(&[sample("cut", "set", "0")]).unwrap();
    assert_eq!(store.samples().unwrap().len(), 2);
    store.plan(&[sample("whole", "set", "0")]).unwrap();
    assert_eq!(store.samples().unwrap(), [sample("whole", "set", "0")]);
}
