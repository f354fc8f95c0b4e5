//! Which function is the answer.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use assayist_core::{Language, Style, Task};

use super::stub::Stub;
use crate::text::is_name_char;
use crate::{Function, Outline, spec};

/// The name by which a task's tests call the answer: its own, or else that of its stub's last function.
pub fn entry_point_of(task: &Task) -> Option<&str> {
    let declared = || headers(task.language, &task.stub).filter(|name| *name != "main");
    // HumanEvalPack gives some translated tasks a name that neither their stub nor their tests use.
    let is_used = |name: &&str| task.language == Language::Python || declared().any(|own| own == *name);
    let own = task.entry_point.as_deref();
    own.filter(is_used).or_else(|| declared().last()).or(own)
}

/// The names of the functions that `text` declares, whether or not it parses.
pub(super) fn headers(language: Language, text: &str) -> impl Iterator<Item = &str> {
    spec(language).header.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}

/// Whether a function of this name runs or tests the answer.
pub(super) fn is_driver(name: &str) -> bool {
    name == "main" || name.starts_with("test") || name.starts_with("Test")
}

/// What the task and the prompt ask for.
pub(super) struct Wanted<'a> {
    pub task: &'a Task,
    /// The prompt that the model saw, if it is not the task's.
    pub seen: Option<&'a str>,
    pub task_name: Option<&'a str>,
    /// The function that `seen` declares in the place of the task's.
    pub seen_name: Option<&'a str>,
    stub: OnceCell<Stub>,
    clues: OnceCell<Clues<'a>>,
}

/// What inference goes by.
struct Clues<'a> {
    /// Functions that the prompt supplies. They are not the answer, even if the reply repeats nothing else.
    helpers: BTreeSet<&'a str>,
    /// Names that the prompt calls or sets in backticks.
    mentioned: BTreeSet<&'a str>,
    arity: Option<usize>,
}

impl<'a> Wanted<'a> {
    pub fn new(task: &'a Task, seen: Option<&'a str>) -> Self {
        let task_name = (task.style == Style::Function).then(|| entry_point_of(task)).flatten();
        let seen_name = seen.filter(|_| task.style == Style::Function).and_then(|seen| {
            let own: Vec<_> = headers(task.language, &task.stub).collect();
            let from_end = own.iter().rev().position(|name| Some(*name) == task_name).unwrap_or(0);
            let name = headers(task.language, seen).collect::<Vec<_>>().into_iter().nth_back(from_end)?;
            // A typo can hide the last header, and leave a helper's in its place.
            (Some(name) == task_name || !own.contains(&name)).then_some(name)
        });
        Self { task, seen, task_name, seen_name, stub: OnceCell::new(), clues: OnceCell::new() }
    }

    pub fn language(&self) -> Language {
        self.task.language
    }

    /// The name that the model was asked for.
    pub fn name(&self) -> Option<&'a str> {
        self.seen_name.or(self.task_name)
    }

    /// False where the prompt that was seen has no header and may ask for another name in its prose.
    pub fn is_name_certain(&self) -> bool {
        let has_task_name = |seen: &str| self.task_name.is_some_and(|name| seen.contains(name));
        self.seen_name.is_some() || self.seen.is_none_or(has_task_name)
    }

    pub fn stub(&self) -> &Stub {
        self.stub.get_or_init(|| Stub::new(self.language(), &self.task.stub))
    }

    /// The entry point, if the code defines it under a name that it was given.
    pub fn named<'o>(&self, outline: &'o Outline) -> Option<&'o str>
    where
        'a: 'o,
    {
        let defined = |name: Option<&'a str>| name.filter(|name| outline.defines(name));
        let is_mentioned = |name: &str| self.clues().mentioned.contains(name);
        let named_in_prose =
            || if self.is_name_certain() { None } else { self.infer(outline, is_mentioned, |_| false) };
        defined(self.seen_name).or_else(named_in_prose).or(defined(self.task_name))
    }

    /// The entry point by name, or else by inference.
    pub fn choose<'o>(&self, outline: &'o Outline) -> Option<&'o str>
    where
        'a: 'o,
    {
        self.named(outline).or_else(|| self.infer(outline, |_| true, |_| false))
    }

    /// As [`Wanted::choose`], in the code that is known to be the answer. That may stand under a helper's name.
    pub fn choose_in_answer<'o>(&self, code: &str, outline: &'o Outline) -> Option<&'o str>
    where
        'a: 'o,
    {
        let prompt = self.seen.unwrap_or(&self.task.prompt);
        let is_rewritten = |function: &Function| {
            let last_statement = code[function.range.clone()].trim_end_matches(['}', ' ', '\n']).lines().next_back();
            last_statement.is_some_and(|line| !prompt.contains(line.trim()))
        };
        self.named(outline).or_else(|| self.infer(outline, |_| true, is_rewritten))
    }

    fn infer<'o>(
        &self,
        outline: &'o Outline,
        is_eligible: impl Fn(&str) -> bool,
        admits_helper: impl Fn(&Function) -> bool,
    ) -> Option<&'o str> {
        let clues = self.clues();
        let is_lookalike =
            |name: &str| [self.seen_name, self.task_name].iter().flatten().any(|own| same_words(own, name));
        let is_candidate = |function: &&Function| {
            let name = function.name.as_str();
            let is_constructor = name.starts_with("__") || function.owner.as_deref() == Some(name);
            let is_helper = clues.helpers.contains(name) && !admits_helper(function);
            is_lookalike(name) || !(is_driver(name) || is_constructor || is_helper)
        };
        let fits = |function: &Function| clues.arity.is_none_or(|arity| function.accepts(arity));
        let candidates = || outline.functions.iter().filter(is_candidate);
        let called: BTreeSet<&String> = candidates()
            .filter(|caller| fits(caller))
            .flat_map(|caller| caller.calls.iter().filter(|callee| **callee != caller.name))
            .collect();
        let best = candidates().filter(|function| is_eligible(&function.name)).max_by_key(|function| {
            let name = &function.name;
            (
                is_lookalike(name),
                fits(function),
                function.owner.as_deref().is_none_or(|owner| owner == "Solution"),
                !called.contains(name),
                !clues.helpers.contains(name.as_str()),
                clues.mentioned.contains(name.as_str()),
                !name.starts_with('_'),
            )
        });
        best.map(|function| function.name.as_str())
    }

    fn clues(&self) -> &Clues<'a> {
        self.clues.get_or_init(|| {
            let (task, language) = (self.task, self.language());
            let declared = headers(language, &task.stub).chain(headers(language, self.seen.unwrap_or_default()));
            let arity_in = |outline: &Outline| Some(outline.function(self.task_name?)?.required);
            Clues {
                helpers: declared.filter(|name| ![self.task_name, self.seen_name].contains(&Some(name))).collect(),
                mentioned: mentioned_names(self.seen.unwrap_or(&task.prompt)),
                arity: arity_in(&self.stub().outline)
                    .or_else(|| arity_in(&Outline::of(language, task.reference.as_deref()?))),
            }
        })
    }
}

fn mentioned_names(prompt: &str) -> BTreeSet<&str> {
    let followed_by_mark = prompt.split_inclusive(|c| !is_name_char(c));
    followed_by_mark.filter_map(|word| word.strip_suffix(['(', '`'])).collect()
}

/// Whether two names differ only as `two_sum` and `twoSum` do.
fn same_words(a: &str, b: &str) -> bool {
    let letters = |name: &str| name.replace('_', "").to_lowercase();
    letters(a) == letters(b) && a.starts_with('_') == b.starts_with('_')
}
