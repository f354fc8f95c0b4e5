//! Public benchmarks that are fetched by name, once.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use assayist_io::http::{self, Download};

/// A base URL that serves the files under their names in the cache, in place of the official hosts.
const MIRROR: &str = "ASSAYIST_TASKS_MIRROR";

const GITHUB_RAW: &str = "https://raw.githubusercontent.com";
const HUB: &str = "https://huggingface.co/datasets";

pub struct Benchmark {
    pub name: String,
    pub aliases: &'static [&'static str],
    pub about: String,
    pub tasks: usize,
    files: Vec<Remote>,
}

struct Remote {
    url: String,
    name: String,
    /// Only for a release's file, which never changes. The others are checked by their count of tasks.
    sha256: Option<&'static str>,
}

impl Benchmark {
    fn new(name: &str, about: &str, tasks: usize, url: String, extension: &str) -> Self {
        let file = Remote { url, name: format!("{name}.{extension}"), sha256: None };
        Self { name: name.into(), aliases: &[], about: about.into(), tasks, files: vec![file] }
    }

    fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    fn sha256(mut self, sha256: &'static str) -> Self {
        self.files[0].sha256 = Some(sha256);
        self
    }

    /// The files in the cache, after downloading those that are missing.
    pub fn fetch(&self) -> Result<Vec<PathBuf>> {
        let folder = assayist_io::cache_dir()?.join("tasks");
        let mirror = std::env::var(MIRROR).ok().filter(|base| !base.is_empty());
        self.files.iter().map(|file| file.fetch(&folder, mirror.as_deref())).collect()
    }
}

impl Remote {
    fn fetch(&self, folder: &Path, mirror: Option<&str>) -> Result<PathBuf> {
        let to = folder.join(&self.name);
        let url =
            mirror.map_or_else(|| self.url.clone(), |base| format!("{}/{}", base.trim_end_matches('/'), self.name));
        http::download(&Download { url: &url, to: &to, sha256: self.sha256, token: None }).with_context(|| {
            format!("{} is not in the cache; fetch {} elsewhere and save it as {}", self.name, self.url, to.display())
        })?;
        Ok(to)
    }
}

pub fn all() -> Vec<Benchmark> {
    let python = python_functions().into_iter().chain(unit_tested()).chain([infilling()]).chain(live_code_bench());
    python.chain(multipl_e()).chain(humaneval_x()).chain(humanevalpack()).collect()
}

fn python_functions() -> [Benchmark; 5] {
    let humaneval = format!("{GITHUB_RAW}/openai/human-eval/master/data/HumanEval.jsonl.gz");
    let mbpp = |file: &str| format!("{GITHUB_RAW}/google-research/google-research/master/mbpp/{file}");
    let evalplus = |file: &str, version: &str| {
        let repository = format!("https://github.com/evalplus/{}_release", file.to_lowercase());
        format!("{repository}/releases/download/{version}/{file}.jsonl.gz")
    };
    [
        Benchmark::new("humaneval", "HumanEval", 164, humaneval, "jsonl.gz").aliases(&["human-eval"]),
        Benchmark::new("humanevalplus", "HumanEval+ v0.1.10", 164, evalplus("HumanEvalPlus", "v0.1.10"), "jsonl.gz")
            .aliases(&["humaneval+", "humaneval-plus"])
            .sha256("272720b90ac375502c8ed23cd791c2a93dfb22a911641a494da74a426c09f101"),
        Benchmark::new("mbpp", "MBPP, all splits", 974, mbpp("mbpp.jsonl"), "jsonl"),
        Benchmark::new("sanitized-mbpp", "Sanitized MBPP, all splits", 427, mbpp("sanitized-mbpp.json"), "json")
            .aliases(&["mbpp-sanitized"]),
        Benchmark::new("mbppplus", "MBPP+ v0.2.0", 378, evalplus("MbppPlus", "v0.2.0"), "jsonl.gz")
            .aliases(&["mbpp+", "mbpp-plus"])
            .sha256("af43697e8791c4c149bdfd6b489d8b5412507551ac20e28a439f650b8225db63"),
    ]
}

fn unit_tested() -> [Benchmark; 3] {
    let revision = "b74c0d0bf70d2c0bc459be537895cca163007f1a";
    let url = format!("{HUB}/bigcode/bigcodebench/resolve/{revision}/data/v0.1.4-00000-of-00001.parquet");
    let complete = Benchmark::new("bigcodebench", "BigCodeBench v0.1.4, Complete", 1140, url.clone(), "parquet");
    // Both are in one file.
    let instruct = Benchmark {
        name: "bigcodebench-instruct".into(),
        ..Benchmark::new("bigcodebench", "BigCodeBench v0.1.4, Instruct", 1140, url, "parquet")
    };
    let revision = "eaeac44d0d5dcd8a95feec50726d66fedc73a98f";
    let url = format!("{GITHUB_RAW}/FudanSELab/ClassEval/{revision}/data/ClassEval_data.json");
    [complete.aliases(&["bigcodebench-complete"]), instruct, Benchmark::new("classeval", "ClassEval", 100, url, "json")]
}

fn infilling() -> Benchmark {
    let url = format!("{GITHUB_RAW}/openai/human-eval-infilling/master/data/HumanEval-SingleLineInfilling.jsonl.gz");
    Benchmark::new("humaneval-infilling", "HumanEval with one line missing", 1033, url, "jsonl.gz")
}

/// Each release adds one file to those of the release before it.
fn live_code_bench() -> impl Iterator<Item = Benchmark> {
    let file = |release: usize| {
        let name = if release == 1 { "test.jsonl".to_owned() } else { format!("test{release}.jsonl") };
        let url = format!("{HUB}/livecodebench/code_generation_lite/resolve/main/{name}");
        Remote { url, name: format!("lcb-{name}"), sha256: None }
    };
    (1..).zip([400, 511, 612, 713, 880, 1055]).map(move |(release, tasks)| Benchmark {
        name: format!("lcb-v{release}"),
        aliases: if release == 6 { &["lcb", "livecodebench"] } else { &[] },
        about: format!("LiveCodeBench code generation, release {release} (gigabytes)"),
        tasks,
        files: (1..=release).map(file).collect(),
    })
}

fn multipl_e() -> [Benchmark; 6] {
    let revision = "28441b6024e71d4a1c1c0f6bf171c935cd5a43f2";
    [("cpp", 161), ("go", 154), ("java", 158), ("js", 161), ("rs", 156), ("ts", 159)].map(|(language, tasks)| {
        let url = format!("{HUB}/nuprl/MultiPL-E/resolve/{revision}/humaneval-{language}/test-00000-of-00001.parquet");
        Benchmark::new(&format!("multipl-e-{language}"), "MultiPL-E's translation of HumanEval", tasks, url, "parquet")
    })
}

fn humaneval_x() -> [Benchmark; 5] {
    ["cpp", "go", "java", "js", "python"].map(|language| {
        let url = format!("{HUB}/zai-org/humaneval-x/resolve/main/data/{language}/data/humaneval.jsonl");
        Benchmark::new(&format!("humaneval-x-{language}"), "HumanEval-X", 164, url, "jsonl")
    })
}

fn humanevalpack() -> [Benchmark; 6] {
    ["cpp", "go", "java", "js", "python", "rust"].map(|language| {
        let url = format!("{HUB}/bigcode/humanevalpack/resolve/main/{language}/test-00000-of-00001.parquet");
        Benchmark::new(&format!("humanevalpack-{language}"), "HumanEvalPack's synthesis tasks", 164, url, "parquet")
    })
}

pub fn find(name: &str) -> Option<Benchmark> {
    let name = name.to_ascii_lowercase();
    all().into_iter().find(|known| known.name == name || known.aliases.contains(&name.as_str()))
}
