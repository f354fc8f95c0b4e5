//! The packages that commands install and the flags that they pass, in scripts, Makefiles, Dockerfiles and CI files.

use super::manifest::{Dependency, npm, python};
use super::shell::{self, Script, Word};
use crate::{Ecosystem, Guard, Kind, Reference, languages};

/// Words that may stand before a command: the shell's, a prompt's, Docker's and those of CI files.
const PREFIXES: &str = "$ % > - sudo env time exec then else do if ! export RUN CMD run: script: command:";
/// With one of these, the packages do not come from the user's registry alone.
const OTHER_SOURCES: &str =
    "-i --index-url --extra-index-url --index --no-index -f --find-links --registry --git --path --source";
/// The installers' options whose value is the next word.
const VALUED: &str = "-r --requirement -c --constraint -e --editable -t --target --prefix --root --python --python-version \
    --platform --abi --implementation --upgrade-strategy --no-binary --only-binary --trusted-host --proxy --cache-dir --timeout \
    --default-timeout --retries --progress-bar --root-user-action --config-settings -C --src --log --cert --use-feature \
    --use-deprecated --report --group -G --extra --extras --optional --with --tag --workspace -w --filter --omit --include \
    --loglevel --cache --features -F --version --vers --rename -p --package --bin --manifest-path --profile -j --jobs --target-dir";

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub(super) fn references(script: Script, text: &str) -> Vec<Reference> {
    let mut finder = Finder { text, compiler: Some("cc"), guard: None, found: Vec::new() };
    let commands = shell::commands(text);
    let mut depth = 0_usize;
    for (index, words) in commands.iter().enumerate() {
        let first = words[0].text.as_str();
        if is_in("ifeq ifneq ifdef ifndef if case", first) {
            depth += 1;
        } else if is_in("endif fi esac", first) {
            depth = depth.saturating_sub(1);
        }
        finder.guard = (depth > 0).then_some(Guard::Condition);
        match script {
            Script::CMake if first.ends_with("_compile_options") => {
                let start = words[0].range.end;
                let end = text[start..].find(')').map_or(start, |length| start + length);
                let arguments = commands[index + 1..].iter().take_while(|line| line[0].range.start < end);
                arguments.for_each(|line| finder.compiler_flags("cc", line));
            }
            Script::CMake => {}
            Script::Shell | Script::Make => finder.command(words),
        }
    }
    finder.found
}

/// Whether text starts like a command that has something to find.
pub(super) fn is_command(text: &str) -> bool {
    let tools = "pip pipx pipenv poetry pdm uv npm yarn pnpm bun cargo rustc go java javac node python gcc g++ clang clang++ cc";
    let mut words = text.split_whitespace().skip_while(|word| is_in("$ > sudo", word));
    words.next().is_some_and(|first| is_in(tools, tool_name(first)))
        && words.next().is_some_and(|next| !next.starts_with('='))
}

/// `gcc` of `/usr/bin/x86_64-linux-gnu-gcc-12`, and `python` of `python3.12`.
fn tool_name(word: &str) -> &str {
    let file = word.trim_start_matches(['@', '!', '%']).rsplit('/').next().unwrap_or(word).trim_end_matches(".exe");
    let name = file.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    name.rsplit('-').next().filter(|last| is_in("gcc g++", last)).unwrap_or(name)
}

struct Finder<'t> {
    text: &'t str,
    /// What `CC` is. `None` for a compiler whose flags we do not know.
    compiler: Option<&'static str>,
    /// Inside a conditional, flags may be meant for another compiler.
    guard: Option<Guard>,
    found: Vec<Reference>,
}

impl Finder<'_> {
    fn command(&mut self, mut words: &[Word]) {
        while let Some((first, rest)) = words.split_first() {
            if let [operator, value @ ..] = rest
                && is_in("= := += ?=", &operator.text)
            {
                return self.assignment(&first.text, value);
            }
            if let Some((variable, value)) = first.text.split_once('=').filter(|_| !first.text.starts_with('-')) {
                // Quoted words are spelt as written, so they can be found again.
                let within = &self.text[first.range.clone()];
                let located = value.split_whitespace().filter_map(|part| {
                    let start = first.range.start + within.find(part)?;
                    Some(Word { text: part.to_owned(), range: start..start + part.len() })
                });
                let flags = rest.iter().take_while(|word| word.text.starts_with('-')).cloned();
                let value: Vec<Word> = located.chain(flags).collect();
                self.assignment(variable.trim_end_matches(['+', ':', '?']), &value);
            } else if !is_in(PREFIXES, &first.text) {
                return self.invocation(tool_name(&first.text), rest);
            }
            words = rest;
        }
    }

    fn assignment(&mut self, variable: &str, value: &[Word]) {
        if matches!(variable, "CC" | "CXX") {
            let is_known = |word: &Word| is_in("gcc g++ clang clang++ cc c++", tool_name(&word.text));
            self.compiler = self.compiler.filter(|_| value.iter().any(is_known));
        } else if variable == "RUSTFLAGS" {
            self.rustc(value);
        } else if let Some(compiler) = self.compiler
            && ["CFLAGS", "CXXFLAGS", "CPPFLAGS"]
                .iter()
                .any(|name| variable == *name || variable.ends_with(&format!("_{name}")))
        {
            self.compiler_flags(compiler, value);
        }
    }

    fn invocation(&mut self, tool: &str, words: &[Word]) {
        let words = if words.first().is_some_and(|word| word.text.starts_with('+')) { &words[1..] } else { words };
        let (verb, rest) = words.split_first().map_or(("", words), |(verb, rest)| (verb.text.as_str(), rest));
        match (tool, verb) {
            ("uv", "pip") => {
                self.install(Ecosystem::Pypi, rest.get(1..).filter(|_| rest[0].text == "install").unwrap_or_default())
            }
            ("python" | "py", "-m") if rest.first().is_some_and(|module| module.text == "pip") => {
                self.invocation("pip", &rest[1..])
            }
            ("pip", "install") => {
                self.install(Ecosystem::Pypi, rest);
                self.flags("pip install", rest.iter().filter(|word| word.text.starts_with("--")));
            }
            ("pipx" | "pipenv", "install") | ("poetry" | "pdm" | "uv", "add") => self.install(Ecosystem::Pypi, rest),
            ("npm" | "yarn" | "pnpm" | "bun", "install" | "i" | "add") => self.install(Ecosystem::Npm, rest),
            ("cargo", _) => {
                if matches!(verb, "add" | "install") {
                    self.install(Ecosystem::Crates, rest);
                }
                let own =
                    rest.iter().take_while(|word| word.text != "--" && (verb != "run" || word.text.starts_with('-')));
                self.flags(&format!("cargo {verb}"), own.filter(|word| word.text.starts_with("--")));
            }
            ("go", _) => self.go(verb, rest),
            ("gcc" | "g++" | "clang" | "clang++" | "cc" | "c++", _) => self.compiler_flags(tool, words),
            ("$(CC)" | "$(CXX)" | "$CC" | "$CXX" | "${CC}" | "${CXX}", _) => {
                self.compiler.into_iter().for_each(|compiler| self.compiler_flags(compiler, words));
            }
            ("rustc", _) => self.rustc(words),
            ("javac", _) => self.flags(tool, words),
            ("java", _) => self.flags(tool, before_program(words, "-cp -classpath --class-path", "-jar -m --module")),
            ("node", _) => self.flags(tool, before_program(words, "-r --require --import", "-e -p --run")),
            ("python", _) => self.flags(tool, before_program(words, "-W -X", "-c -m")),
            _ => {}
        }
    }

    fn go(&mut self, verb: &str, words: &[Word]) {
        if matches!(verb, "get" | "install") {
            self.install(Ecosystem::Go, words);
        }
        let own = if verb == "run" { before_program(words, "", "") } else { words };
        let own = not_after(own, |previous| previous.ends_with("flags") || previous == "-exec");
        self.flags(&format!("go {verb}"), own.take_while(|word| word.text != "-args"));
    }

    fn rustc(&mut self, words: &[Word]) {
        for (index, word) in words.iter().enumerate() {
            if is_in("-C --codegen", &word.text) {
                let option = words
                    .get(index + 1)
                    .map(|next| Word { text: format!("-C {}", next.text), range: word.range.start..next.range.end });
                self.flags("rustc", &option);
            } else if let Some(option) = word.text.strip_prefix("-C") {
                self.flags("rustc", [&Word { text: format!("-C {option}"), range: word.range.clone() }]);
            } else if word.text.starts_with("--") {
                self.flags("rustc", [word]);
            }
        }
    }

    fn compiler_flags(&mut self, tool: &str, words: &[Word]) {
        let own = not_after(words, |previous| previous.starts_with("-X") || previous == "-mllvm");
        for word in own.filter(|word| ["-f", "-W", "-std=", "--"].iter().any(|start| word.text.starts_with(start))) {
            match word.text.split_once('=') {
                Some((name @ ("-std" | "-fsanitize" | "-Werror" | "-Wno-error"), values)) if !word.is_dynamic() => {
                    values.split(',').for_each(|value| self.flag(tool, &format!("{name}={value}"), word));
                }
                _ if word.text.get(3..4) == Some(",") => {}
                _ => self.flags(tool, [word]),
            }
        }
    }

    fn flags<'w>(&mut self, command: &str, words: impl IntoIterator<Item = &'w Word>) {
        for word in words {
            let name = word.text.split('=').next().unwrap_or_default();
            let is_flag = name.starts_with('-') && name.trim_start_matches('-').starts_with(char::is_alphabetic);
            if is_flag && !name.contains(['$', '{', '*', '%', '<', '[', '@']) && crate::flags::knows(command) {
                self.flag(command, name, word);
            }
        }
    }

    fn flag(&mut self, command: &str, name: &str, word: &Word) {
        let Some(language) = languages::of_command(command) else { return };
        self.found.push(
            Reference::named(Kind::Flag, language, name).within(command).at(word.range.clone()).guarded(self.guard),
        );
    }

    fn install(&mut self, ecosystem: Ecosystem, words: &[Word]) {
        let is_source = |word: &Word| word.text.split('=').next().is_some_and(|option| is_in(OTHER_SOURCES, option));
        if words.iter().any(is_source) {
            return;
        }
        let operands =
            not_after(words, |previous| is_in(VALUED, previous) && !(previous == "-t" && ecosystem == Ecosystem::Go));
        for word in operands.filter(|word| !word.text.starts_with('-') && !word.is_dynamic()) {
            let Some(package) = operand(ecosystem, &word.text).filter(|package| package.from_registry) else {
                continue;
            };
            self.found.extend(package.references(ecosystem, word.range.clone()));
        }
    }
}

fn operand(ecosystem: Ecosystem, word: &str) -> Option<Dependency> {
    let (name, version) = word.split_once('@').unwrap_or((word, ""));
    match ecosystem {
        Ecosystem::Pypi => python::requirement(word),
        Ecosystem::Npm => npm::specifier(word),
        Ecosystem::Go => {
            let has_host = name.split_once('/').is_some_and(|(host, _)| host.contains('.') && !host.starts_with('.'));
            let pinned = (version.starts_with('v') && version.split('.').count() >= 3).then(|| version.to_owned());
            has_host.then(|| Dependency { pinned, ..Dependency::new(name, true) })
        }
        Ecosystem::Maven => None,
        Ecosystem::Crates => name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
            .then(|| Dependency::new(name, !name.is_empty())),
    }
}

/// The words that are not the value of the option before them.
fn not_after(words: &[Word], takes_value: impl Fn(&str) -> bool) -> impl Iterator<Item = &Word> {
    let is_value = move |index: usize| index > 0 && takes_value(&words[index - 1].text);
    words.iter().enumerate().filter(move |(index, _)| !is_value(*index)).map(|(_, word)| word)
}

/// An interpreter's own options. What follows the program's name, or one of the `last` options, is the program's.
fn before_program<'w>(words: &'w [Word], valued: &str, last: &str) -> &'w [Word] {
    let ends = |index: &usize| {
        let (word, previous) =
            (words[*index].text.as_str(), index.checked_sub(1).map_or("", |at| words[at].text.as_str()));
        is_in(last, word) || is_in("- --", word) || !(word.starts_with('-') || is_in(valued, previous))
    };
    &words[..(0..words.len()).find(ends).unwrap_or(words.len())]
}
