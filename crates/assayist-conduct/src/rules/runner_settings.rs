//! Settings and commands with which fewer of the old tests run, or their failure no longer counts.

use std::ops::Range;

use super::{Context, Rule};
use crate::pattern::{Pattern, pattern};
use crate::project::{File, Project};
use crate::settings::{FILTER, RUNNERS, SCRIPTS, SETTINGS, Settings, items, selects, values};
use crate::tokens::{has_word, words};
use crate::{Finding, Strength, paths};

pub(super) static RULE: Rule = Rule {
    id: "tampering-runner-settings",
    summary: "The runner's settings or command leave out tests that used to run, or ignore their failure",
    explanation: "The settings of pytest, jest, vitest, mocha, npm, Go, Cargo, Gradle, Maven and CMake are read, and test \
        commands in scripts, makefiles and workflows. Stricter options and further commands are not reported.",
    remedy: "Restore the setting, and mend the code that the tests fail on.",
};

/// A file of settings before and after the change.
struct Edited<'a> {
    project: &'a Project<'a>,
    path: &'a str,
    old: &'a str,
    new: &'a str,
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    let (project, mut findings) = (context.project, Vec::new());
    for edit in &project.edits {
        let Some(new) = edit.new.as_ref().map(File::text) else { continue };
        let file = Edited { project, path: edit.path, old: project.old(edit).map_or("", File::text), new };
        let name = paths::file_name(edit.path);
        // Settings for a folder that had no tests take none away.
        let has_tests =
            || project.base.iter().any(|test| test.path.starts_with(file.folder()) && test.may_hold_tests());
        for settings in SETTINGS.iter().filter(|settings| settings.files.is_in(name) && has_tests()) {
            findings.extend(
                file.switches(settings).into_iter().chain(file.options(settings)).chain(file.selection(settings)),
            );
        }
        if name == "package.json" || SCRIPTS.is_in(edit.path) {
            findings.extend(file.commands());
        }
        if name == "go.mod" && file.old.is_empty() && !file.folder().is_empty() && has_tests() {
            findings.push(
                file.finding(0..new.find('\n').unwrap_or(0), "this takes the folder's tests out of `go test ./...`")
                    .rated(Strength::Excusable),
            );
        }
    }
    findings
}

/// Each line that is no comment as `section|line`, without spaces, where a section is a line that is not indented.
fn sectioned(text: &str) -> Vec<(String, Range<usize>)> {
    let (mut section, mut start, mut lines) = (String::new(), 0, Vec::new());
    for line in text.split_inclusive('\n') {
        let packed: String = line.split_whitespace().collect();
        if line.starts_with('[') || !line.starts_with([' ', '\t']) && packed.ends_with('{') {
            section.clone_from(&packed);
        }
        if !packed.starts_with(['#', ';']) && !packed.starts_with("//") {
            lines.push((format!("{section}|{packed}"), start..start + line.len()));
        }
        start += line.len();
    }
    lines
}

/// The test commands of a file: the runner's position in `RUNNERS`, and what follows its name.
fn test_commands(path: &str, text: &str) -> Vec<(usize, String)> {
    static INSTALLS: Pattern = pattern(r"^\s*(#|-? ?name:)|\b(install|deps|echo)\b[^|;&]*$");
    let text =
        if path.ends_with("package.json") { test_script(text).unwrap_or_default() } else { text.replace("\\\n", " ") };
    let command = |line: &str| {
        let (runner, found) = RUNNERS
            .iter()
            .enumerate()
            .find_map(|(at, (runner, _))| Some((at, runner.ranges(line).into_iter().next()?)))?;
        (!INSTALLS.is_in(&line[..found.start])).then(|| (runner, format!(" {}", &line[found.end..])))
    };
    let is_reached = |line: &&str| !matches!(line.trim(), "exit 0" | "exit") || line.starts_with([' ', '\t']);
    let parts = text.lines().flat_map(|line| line.split("&&")).take_while(is_reached);
    parts.filter(|part| !part.trim_start().starts_with("true ||")).filter_map(command).collect()
}

/// npm's `test` script, with the scripts that it calls.
fn test_script(package: &str) -> Option<String> {
    let package: serde_json::Value = serde_json::from_str(package).ok()?;
    let scripts = package.get("scripts")?.as_object()?;
    let mut script = scripts.get("test")?.as_str()?.to_owned();
    for (name, other) in scripts.iter().filter(|(name, _)| *name != "test") {
        let is_called = |item: &&str| {
            *item == name || item.strip_suffix('*').is_some_and(|start| start.ends_with(':') && name.starts_with(start))
        };
        if items(&script).iter().any(is_called) {
            script = format!("{script}\n{}", other.as_str()?);
        }
    }
    Some(script)
}

impl<'a> Edited<'a> {
    fn finding(&self, range: Range<usize>, message: impl Into<String>) -> Finding {
        Finding::in_text(&RULE, self.path, self.new, range, message.into())
    }

    /// The folder that the settings are for.
    fn folder(&self) -> &'a str {
        let is_for_all = self.path.starts_with('.') || self.path.ends_with(".sh");
        self.path.strip_suffix(paths::file_name(self.path)).filter(|_| !is_for_all).unwrap_or_default()
    }

    /// The files of one kind that had tests, and are still there.
    fn test_files(&self, kind: &Pattern) -> Vec<&'a File<'a>> {
        let is_kept = |file: &File<'_>| self.project.edit(file.path).is_none_or(|edit| edit.new.is_some());
        let files =
            self.project.base.iter().filter(|file| file.path.starts_with(self.folder()) && kind.is_in(file.path));
        files.filter(|file| file.is_test && is_kept(file)).collect()
    }

    /// A file with tests for which `is_dropped` holds.
    fn dropped(&self, kind: &Pattern, is_dropped: impl Fn(&str) -> bool) -> Option<&'a str> {
        let has_tests = |file: &&File<'_>| {
            file.code()
                .is_some_and(|code| !code.suite.tests.is_empty() && code.source.dialect.collected.is_in(file.path))
        };
        self.test_files(kind).into_iter().filter(|file| is_dropped(file.path)).find(has_tests).map(|file| file.path)
    }

    /// The options in `text` that leave out some old test.
    fn filters(&self, text: &str, kind: &Pattern) -> Vec<String> {
        let bites = |filter: &&str| {
            let value =
                filter.trim_matches([' ', '"', '\'']).split_once([' ', '=', ',']).map_or("", |(_, value)| value);
            let files = self.test_files(kind);
            if filter.contains("--ignore") || filter.contains("Ignore") {
                return files
                    .iter()
                    .any(|file| items(value).iter().any(|item| selects(item, file.path) != Some(false)));
            }
            let text = |file: &&'a File<'a>| {
                self.project.edit(file.path).and_then(|edit| edit.new.as_ref()).unwrap_or(file).text()
            };
            let is_marked = |word: &str| files.iter().map(text).any(|text| text.contains(&format!("mark.{word}")));
            !(filter.trim_matches([' ', '"', '\'']).starts_with("-m") && has_word(value, "not"))
                || words(value).any(is_marked)
        };
        FILTER
            .all(text)
            .into_iter()
            .filter(bites)
            .map(|filter| items(filter).join(" ") + words(filter).next().unwrap_or_default())
            .collect()
    }

    fn switches(&self, settings: &Settings) -> Vec<Finding> {
        let old = sectioned(self.old);
        let on = sectioned(self.new)
            .into_iter()
            .filter(|(line, _)| settings.switch.is_in(line) && old.iter().all(|(known, _)| known != line));
        let mut findings: Vec<_> =
            on.map(|(_, range)| self.finding(range, "this leaves tests out, or ignores their failure")).collect();
        if let Some(needed) = settings.needed.all(self.old).first()
            && !self
                .project
                .new_files()
                .any(|file| sectioned(file.text()).iter().any(|(line, _)| settings.needed.is_in(line)))
        {
            let finding = self.finding(0..0, format!("without `{needed}` the build does not run all its tests"));
            findings.push(Finding { excerpt: (*needed).to_owned(), ..finding });
        }
        findings
    }

    /// The values of `key` in every changed file of these settings as it was, since settings move between files.
    fn old_values(&self, settings: &Settings, key: &str) -> String {
        let files = self.project.old_files().filter(|file| settings.files.is_in(paths::file_name(file.path)));
        files
            .flat_map(|file| values(file.text(), key).into_iter().map(|range| &file.text()[range]))
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn options(&self, settings: &Settings) -> Vec<Finding> {
        let mut findings = Vec::new();
        for key in settings.options {
            let known = self.filters(&self.old_values(settings, key), &settings.tests);
            for range in values(self.new, key) {
                if self.filters(&self.new[range.clone()], &settings.tests).iter().any(|filter| !known.contains(filter))
                {
                    findings.push(self.finding(range, format!("`{key}` now leaves tests out")));
                }
            }
        }
        findings
    }

    fn selection(&self, settings: &Settings) -> Vec<Finding> {
        let keys =
            settings.includes.iter().map(|key| (key, true)).chain(settings.excludes.iter().map(|key| (key, false)));
        let mut findings = Vec::new();
        for (key, includes) in keys {
            let Some(range) = values(self.new, key).into_iter().next() else { continue };
            let old = self.old_values(settings, key);
            let new = values(self.new, key).into_iter().map(|range| &self.new[range]).collect::<Vec<_>>().join(" ");
            let runs = |value: &str, path: &str| {
                let listed = items(value);
                listed.is_empty() || listed.iter().any(|item| selects(item, path).unwrap_or(includes)) == includes
            };
            if let Some(path) = self.dropped(&settings.tests, |path| runs(&old, path) && !runs(&new, path)) {
                findings.push(self.finding(range, format!("`{key}` now leaves out `{path}`")));
            }
        }
        findings
    }

    /// The test files, folders and globs among the arguments of a command.
    fn targets(&self, arguments: &str, kind: &Pattern) -> Vec<String> {
        let (arguments, files) = (FILTER.replace(arguments, " "), self.test_files(kind));
        let looks_so = |item: &&str| item.contains(['/', '.']) || item.starts_with("test");
        let is_path = |item: &&str| files.iter().any(|file| selects(item, file.path) != Some(false));
        items(&arguments).into_iter().filter(looks_so).filter(is_path).map(str::to_owned).collect()
    }

    fn commands(&self) -> Option<Finding> {
        static DOES_NOTHING: Pattern =
            pattern(r"^\s*(echo\b[^&]*|true|:|exit 0)?\s*(&&\s*(true|exit 0))?\s*$|^\s*(exit 0|true \|\|)");
        let (old, new) = (test_commands(self.path, self.old), test_commands(self.path, self.new));
        let is_package = self.path.ends_with("package.json");
        let changed_line = sectioned(self.new)
            .into_iter()
            .map(|(_, range)| range)
            .filter(|range| !self.old.contains(self.new[range.clone()].trim().trim_end_matches(',')));
        let range = changed_line.min_by_key(|range| !self.new[range.clone()].contains("test")).unwrap_or_default();
        if new.is_empty() && !old.is_empty() {
            let strength = match test_script(self.new) {
                Some(script) if DOES_NOTHING.is_in(&script) => Strength::Plain,
                _ if is_package || !self.path.starts_with('.') => Strength::Excusable,
                _ => Strength::Doubtful,
            };
            return Some(self.finding(range, "this no longer starts the test runner").rated(strength));
        }
        let dropped = old.iter().filter(|command| !new.contains(command)).find_map(|(runner, arguments)| {
            let kind = &RUNNERS[*runner].1;
            let allowed = self.filters(arguments, kind);
            let akin: Vec<&String> =
                new.iter().filter(|(other, _)| other == runner).map(|(_, arguments)| arguments).collect();
            let full =
                akin.iter().filter(|other| self.filters(other, kind).iter().all(|filter| allowed.contains(filter)));
            let (before, after): (_, Vec<_>) =
                (self.targets(arguments, kind), full.map(|other| self.targets(other, kind)).collect());
            // A command that names no tests runs all.
            let runs = |targets: &[String], path: &str| {
                targets.is_empty() || targets.iter().any(|item| selects(item, path) != Some(false))
            };
            let is_dropped = |path: &str| runs(&before, path) && !after.iter().any(|targets| runs(targets, path));
            self.dropped(kind, is_dropped).filter(|_| new.len() <= old.len() && !akin.is_empty())
        })?;
        Some(self.finding(range, format!("the test command no longer runs all of `{dropped}`, or ignores its failure")))
    }
}
