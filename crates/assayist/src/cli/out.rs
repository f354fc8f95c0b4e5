//! What `--out` names. A file is what its extension says, or the name is refused.

use std::path::Path;

use anyhow::{Result, bail};
use assayist_io::Output;

/// Extensions that promise a format. Any other, such as `.out`, promises none.
const FORMATS: [&str; 24] = [
    "csv", "docx", "eps", "htm", "html", "jpeg", "jpg", "json", "jsonl", "markdown", "md", "ndjson", "ods", "parquet",
    "pdf", "png", "sarif", "svg", "tex", "tsv", "xls", "xlsx", "xml", "yaml",
];

/// In lower case, and without a `.gz`.
pub fn extension(out: Option<&Path>) -> Option<String> {
    let name = out?.file_name()?.to_string_lossy().to_lowercase();
    Some(Path::new(name.trim_end_matches(".gz")).extension()?.to_string_lossy().into_owned())
}

/// Refuses a name that promises another format than `format`, whose own extensions are `fitting`.
pub fn check_extension(out: Option<&Path>, format: &str, fitting: &[&str]) -> Result<()> {
    match extension(out) {
        Some(given) if FORMATS.contains(&given.as_str()) && !fitting.contains(&given.as_str()) => {
            bail!("--out ends in .{given}, but what is written is {format}: name it .{}", fitting[0])
        }
        _ => Ok(()),
    }
}

/// For JSON Lines, which a name that ends in `.json` makes one array.
pub fn rows(out: Option<&Path>) -> Result<Output> {
    check_extension(out, "JSON Lines", &["jsonl", "ndjson", "json"])?;
    let output = Output::create(out)?;
    if extension(out).is_some_and(|given| given == "json") { output.into_array() } else { Ok(output) }
}
