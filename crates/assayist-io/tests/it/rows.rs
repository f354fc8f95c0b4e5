use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use assayist_io::{Json, read_text, rows};
use flate2::write::GzEncoder;
use parquet::data_type::{ByteArrayType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

#[derive(Debug, PartialEq, Deserialize)]
struct Score {
    task_id: String,
    passed: Option<bool>,
    #[serde(default)]
    note: String,
}

const LINES: &str = "{\"task_id\": \"1\", \"passed\": true, \"note\": \"é; \\\"x\\\",\\ny\"}\n{\"task_id\": \"2\"}\n";

fn scores() -> Vec<Score> {
    vec![
        Score { task_id: "1".into(), passed: Some(true), note: "é; \"x\",\ny".into() },
        Score { task_id: "2".into(), passed: None, note: String::new() },
    ]
}

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Score>> {
    rows::read_all(file(bytes).path())
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn every_encoding_gives_the_same_rows() {
    let (first, second) = LINES.split_at(LINES.find("{\"task_id\": \"2\"").unwrap());
    let forms = [
        LINES.into(),
        format!("\u{feff}{first}\u{feff}{second}").into_bytes(),
        LINES.replace('\n', "\r\n \r\n").into_bytes(),
        LINES.replace('\n', "\r").into_bytes(),
        LINES.trim_end().into(),
        utf16(LINES, u16::to_le_bytes),
        utf16(LINES, u16::to_be_bytes),
        gzip(utf16(LINES, u16::to_le_bytes)),
        [gzip(first), gzip(second)].concat(),
    ];
    for form in forms {
        assert_eq!(read(&form).unwrap(), scores(), "{}", form.escape_ascii());
    }
}

#[test]
fn every_layout_gives_the_same_rows() {
    let values: Vec<Value> = LINES.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let note = "\"é; \"\"x\"\",\ny\"";
    let forms = [
        json!(values).to_string(),
        format!("{:#}", json!(values)),
        format!("{:#}\n{:#}", values[0], values[1]),
        r#"{"Task ID": 1, "PASSED": "TRUE", "Note": "\u00e9; \"x\",\ny", "x": NaN} {"taskId": 2, "note": null}"#.into(),
        format!("task_id,passed,note\n1,true,{note}\n2,,\n"),
        format!("Task_ID\tPassed\tNote\n1\t1\t{note}\n\n2\n"),
        format!("Scores, March;;\n;;\ntask_id;passed;note\n1;TRUE;{note}\n;;\n2;;\n").replace('\n', "\r\n"),
        format!("sep=;\n\n;task_id ; passed;note;\n0;1;yes;{note};\n1;2;;;\n"),
    ];
    for form in forms {
        assert_eq!(read(&form).unwrap(), scores(), "{form}");
    }
}

#[test]
fn parquet_rows_are_read_with_their_lists() {
    let schema = "message row { required int64 task_id; \
                  required group tests (LIST) { repeated group list { required binary element (UTF8); } } }";
    let target = file("");
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(target.reopen().unwrap(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut ids = group.next_column().unwrap().unwrap();
    ids.typed::<Int64Type>().write_batch(&[1, 2], None, None).unwrap();
    ids.close().unwrap();
    let mut tests = group.next_column().unwrap().unwrap();
    tests.typed::<ByteArrayType>().write_batch(&["a".into(), "b".into()], Some(&[1, 1, 0]), Some(&[0, 1, 0])).unwrap();
    tests.close().unwrap();
    group.close().unwrap();
    writer.close().unwrap();

    let read: Vec<Value> = rows::read_all(target.path()).unwrap();
    assert_eq!(read, [json!({"task_id": 1, "tests": ["a", "b"]}), json!({"task_id": 2, "tests": []})]);

    let whole = std::fs::read(target.path()).unwrap();
    for at in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x15;
        let damaged = file(damaged);
        if let Err(error) = rows::read_all::<Value>(damaged.path()) {
            assert!(error.to_string().contains(damaged.path().to_str().unwrap()), "{error}");
        }
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    let deep = format!("\n{{\"task_id\": 1, \"x\": {}}}", "[".repeat(100_000));
    let compressed = gzip(LINES.repeat(50));
    let faults: [(&[u8], &str); 23] = [
        (b"{\"task_id\": 1}\n\n{\"task_id\": 2\n{\"task_id\": 3}", "line 3: not valid JSON: this row lacks a `}`"),
        (b"{\"task_id\": 1}\n{\"task_id\": \"2\n", "line 2: not valid JSON: a line of this row ends inside a string"),
        (b"{\"task_id\": 1}\n{\"task_id\": 2, ", "line 2: the file ends before this row does"),
        (b"[{\"task_id\": 1},\n", "line 2: the file ends before its array does"),
        (b"[{\n\"task_id\": 1,\n\"passed\": True\n}]", "line 3: not valid JSON: expected a value, found `True"),
        (b"{'task_id': 1}", "line 1: not valid JSON: expected a key in double quotes"),
        (b"{\"task_id\": 1}\nDone.", "line 2: not valid JSON: a row starts with `{`"),
        (b"{\"task_id\": 1}\n{\"passed\": true}", "line 2: missing field `task_id`"),
        (b"{\"task_id\": 1, \"task_id\": 2}", "line 1: duplicate field `task_id`"),
        (b"{\"task_id\": 1, \"passed\": 0.5}", "line 1: `passed`: expected true or false, found `0.5`"),
        (b"\n{\"task_id\": \"caf\xe9\"}", "line 2: the text is not UTF-8"),
        (b"task_id,passed\r\n1,true\r\n\r\n2,maybe\r\n", "line 4: `passed`: expected true or false"),
        (b"task_id,note\n1,\"a\nb\"\n\n2,c\n3,d,e\n", "line 6: 3 cells under 2 columns"),
        (b"task_id,note\n1,f(a, b)\n2,g(c, d)\n", "line 2: 3 cells under 2 columns"),
        (b"task_id,note,note\n1,a,b\n", "line 1: two columns are named `note`"),
        (b"# run 3\n{\"task_id\": 1}", "it starts with `# run 3...`, which is neither JSON nor CSV"),
        (b"{\"task_id\": 1,}", "line 1: not valid JSON: remove the comma before `}`"),
        (b"{\"task_id\": None}", "line 1: not valid JSON: expected a value, found `None}`"),
        (b"{\"task_id\": \"\\ud83d\t\",\x01\"a\": 1}", "line 1: not valid JSON"),
        (b"{\0\"\0a\0", "the text is not UTF-8"),
        (b"PK\x03\x04", "save the sheet as CSV"),
        (deep.as_bytes(), "line 2: lists and objects are nested over the limit of 128"),
        (&compressed[..compressed.len() - 12], "gzip data is damaged"),
    ];
    for (bytes, message) in faults {
        let error = format!("{:#}", read(bytes).unwrap_err());
        assert!(error.contains(message), "wanted {message}, got {error}");
    }
}

#[test]
fn fields_pass_through_byte_for_byte() {
    let source = file(
        "{\n \"n\": 123456789012345678901234567890,\n \"x\": [1.10,\n  -Infinity], \"s\": \"\\ud83d \", \"Passed\": 0}",
    );
    let row = rows::read(source.path()).unwrap().next().unwrap().unwrap();
    let mut line = Vec::new();
    row.fields().unwrap().write_with(&mut line, &json!({"passed": true})).unwrap();
    assert_eq!(
        String::from_utf8(line).unwrap(),
        "{\"n\":123456789012345678901234567890,\"x\":[1.10,-Infinity],\"s\":\"\\ud83d \",\"passed\":true}\n"
    );
    let fields = row.fields().unwrap();
    assert_eq!(fields.field::<String>("n").unwrap().unwrap(), "123456789012345678901234567890");
    assert_eq!(fields.field::<Vec<f64>>("x").unwrap().unwrap(), [1.1, f64::NEG_INFINITY]);
    assert!(fields.field::<String>("s").unwrap().unwrap().starts_with('\u{fffd}'));
}

#[test]
fn what_the_parser_alone_would_refuse_is_read() {
    let digits = "1234567890".repeat(900);
    let text = format!(
        "{{\"k\\uDC00\": \"a\tb\\n\", \"n\" : -{digits}, \"s\": \"\\u0041{digits}\", \"x\": [NaN, 0.{digits}]}}"
    );
    let fields = Json::new(&text).unwrap().fields().unwrap();
    assert_eq!(fields.iter().next().unwrap().1.as_str().unwrap(), "a\tb\n");
    assert_eq!(fields.field::<String>("n").unwrap().unwrap(), format!("-{digits}"));
    assert_eq!(fields.field::<String>("s").unwrap().unwrap(), format!("A{digits}"));
    assert_eq!(fields.get("x").unwrap().items().unwrap()[1].text(), format!("0.{digits}"));
    assert!(Json::new(&("[".repeat(100_000) + &"]".repeat(100_000))).is_err());
}

#[test]
fn a_carriage_return_in_a_string_is_kept_and_one_between_values_is_not() {
    assert_eq!(Json::new("[\r\n  \"a\\\"\r b\\\\\",\r1]").unwrap().one_line(), r#"["a\"\r b\\",1]"#);
}

#[test]
fn a_bookmark_finds_its_row_again() {
    let source = file(format!("\n[{}]", LINES.trim_end().replace('\n', ",\r\n  ")));
    let mut handle = source.reopen().unwrap();
    for row in rows::read(source.path()).unwrap().map(Result::unwrap) {
        assert_eq!(row.bookmark().unwrap().read(&mut handle).unwrap().text(), row.text());
    }
    for recoded in [gzip(LINES), format!("\u{feff}{LINES}").into_bytes(), utf16(LINES, u16::to_le_bytes)].map(file) {
        assert!(rows::read(recoded.path()).unwrap().all(|row| row.unwrap().bookmark().is_none()));
    }
}

#[test]
fn many_rows_keep_their_order() {
    let padding = "\\\\".repeat(400);
    let text: String = (0..6000).map(|id| format!("{{\"task_id\": {id}, \"x\": \"{padding}\"}}\n")).collect();
    assert!(read(text).unwrap().iter().map(|score| score.task_id.parse::<u32>().unwrap()).eq(0..6000));
}

#[test]
fn text_is_read_in_any_encoding_up_to_its_limit() {
    assert_eq!(read_text(file(utf16("a = 1\r\né\r\n", u16::to_le_bytes)).path()).unwrap(), "a = 1\né\n");
    assert!(read_text(file(b"a\n\xe9").path()).unwrap_err().to_string().contains("line 2: the text is not UTF-8"));
    let large = file(gzip(vec![b' '; 1 << 20]).repeat(65));
    assert!(format!("{:#}", read_text(large.path()).unwrap_err()).contains("over the limit of 64 MiB"));
}

fn json_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "[\"\\\\{}\\[\\],:\n\r é😀a]{0,8}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map("[a\"{]{0,3}", inner, 0..4).prop_map(|members| json!(members)),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn any_rows_come_back_as_they_were_written(
        written in prop::collection::vec(json_value().prop_map(|value| json!({"value": value})), 0..4),
        layout in 0..3,
    ) {
        let text = match layout {
            0 => written.iter().map(|row| format!("{row}\n")).collect(),
            1 => written.iter().map(|row| format!("{row:#}\r\n")).collect(),
            _ => format!("{:#}", json!(written)),
        };
        prop_assert_eq!(rows::read_all::<Value>(file(text).path()).unwrap(), written);
    }

    #[test]
    fn the_syntax_check_agrees_with_serde_json_on_damaged_text(
        value in json_value(),
        at in any::<prop::sample::Index>(),
        inserted in "[\"\\\\{}\\[\\],:.+0e -]{0,2}",
        removed in 0..3usize,
    ) {
        let mut letters: Vec<char> = value.to_string().chars().collect();
        let at = at.index(letters.len());
        letters.splice(at..letters.len().min(at + removed), inserted.chars());
        let text: String = letters.into_iter().collect();
        prop_assert_eq!(Json::new(&text).is_ok(), serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(), "{}", text);
    }

    #[test]
    fn any_bytes_give_rows_or_an_error_that_names_the_file(
        bytes in prop::collection::vec(prop::sample::select(b"{}[]\"\"\\,;:\n\r\ta1 \xff\xfe\xef".to_vec()), 0..40)
    ) {
        let source = file(bytes);
        if let Err(error) = rows::read_all::<BTreeMap<String, Value>>(source.path()) {
            prop_assert!(error.to_string().contains(source.path().to_str().unwrap()), "{}", error);
        }
    }
}

#[test]
fn fuzzed_files_give_rows_that_can_be_written_again_or_an_error_that_names_the_file() {
    #[derive(Deserialize)]
    struct Typed {
        #[serde(rename = "task_id")]
        _text: Option<String>,
        #[serde(rename = "passed")]
        _flag: Option<bool>,
        #[serde(rename = "n")]
        _number: Option<f64>,
        #[serde(rename = "list")]
        _list: Option<Vec<(u32, String)>>,
    }
    let lines = "{\"Task ID\": 7, \"passed\": \"yes\", \"n\": -1.5e3}\r\n\n{\"task_id\": \"\\u00e9\\n\", \"n\": NaN}\n";
    let examples = [
        lines.as_bytes().to_vec(),
        utf16(lines, u16::to_le_bytes),
        gzip(lines),
        b"[\n {\"list\": [[1, \"a\"]],\n  \"deep\": {\"a\": [{}, null, true, \"\\\"}\\ud83d\\ude00\"]}},\n {}\n]"
            .to_vec(),
        b"\xef\xbb\xbfTitle;;\r\ntask_id;passed;list\r\n\"a\r\nb\";1;\"[[1,\"\"a\"\"]]\"\r\n;;\r\n".to_vec(),
        b"task_id,n\n1,2\n3,\ntask_id,n\n".to_vec(),
    ];
    crate::fuzz::bytes(&examples, |input| {
        let source = file(input);
        let copy = |row: anyhow::Result<rows::Row>| -> anyhow::Result<()> {
            let (row, mut line) = (row?, Vec::new());
            row.fields()?.write_with(&mut line, &json!({})).unwrap();
            let line = String::from_utf8(line).unwrap();
            assert_eq!(line.matches('\n').count(), 1);
            let (before, after) = (row.parse::<Value>().ok(), Json::new(&line).unwrap().parse::<Value>().ok());
            assert_eq!(before, after);
            row.parse::<Typed>().map(drop)
        };
        if let Err(error) = rows::read(source.path()).and_then(|mut rows| rows.try_for_each(copy)) {
            assert!(error.to_string().contains(source.path().to_str().unwrap()), "{error}");
        }
    });
}

#[test]
fn spaces_after_separators_are_dropped_only_where_the_header_has_them() {
    let cell = |table: &str| rows::read_all::<Value>(file(table).path()).unwrap()[0]["text"].clone();
    assert_eq!(cell("id, text\n1, lv\n"), "lv");
    assert_eq!(cell("id, text\n1,\"  return 1\n\"\n"), "  return 1\n");
    assert_eq!(cell("id,text\n1,  return 1\n"), "  return 1");
}
