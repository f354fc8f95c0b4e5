//! The `numeric` suite: problems with one integer answer, whose parameters come from the seed.
//!
//! A statement names no language, so that it serves every form. The answer stands in the task's one case, and in no
//! field that is copied to result rows. A constant passes such a case, so `suite verify` tries none here.

#[cfg(test)]
mod brute_force;
mod family;
mod solvers;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::Result;
use assayist_io::rows::Row;
use serde_json::{Value, json};

use family::Family;

/// What every single-answer problem has, as a row of our own task format. The caller adds `cases`.
pub fn problem(set: &str, number: u64, statement: &str) -> Value {
    json!({
        "task_id": format!("{set}/{number}"),
        "number": number,
        "prompt": statement,
        "entry_point": "solve",
        "signature": "def solve():",
        "tolerance": 0,
    })
}

/// The one case of a single-answer problem.
pub fn cases(answer: &Value) -> Value {
    json!([{ "input": "[]", "output": answer.to_string() }])
}

/// A family's fresh problem is followed by its well-known one, if it has one.
pub fn rows(seed: u64) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for family in Family::all()? {
        let first = rows.len() as u64 + 1;
        let well_known = family.well_known.as_deref().map(|values| family.instance(values));
        let fresh = family.fresh_instance(seed, well_known.as_ref())?;
        let twin = well_known.is_some().then_some(first + 1);
        let problems = [("fresh", Some(fresh), first, twin), ("well-known", well_known, first + 1, Some(first))];
        for (kind, instance, number, twin) in problems {
            let Some(instance) = instance else { continue };
            let mut row = problem("numeric", number, &instance.statement);
            row["family"] = json!(family.name);
            row["difficulty"] = json!(family.difficulty);
            row["instance"] = json!(kind);
            if let Some(twin) = twin {
                row["twin"] = json!(format!("numeric/{twin}"));
            }
            row["reference"] = json!(family.reference(&instance.values));
            row["cases"] = cases(&json!(instance.answer));
            rows.push(Row::new(Path::new("numeric"), number, row.to_string()));
        }
    }
    Ok(rows)
}
