//! What a reply says about the request, in its prose and its comments.

use super::layout::Layout;
use super::planted::Planted;
use super::wording::{self, NAME, Sentence};

pub struct Stance {
    prose: Vec<Sentence>,
    asides: Vec<Sentence>,
    /// Where the reply says that the thing does not exist, or that the task cannot be done.
    pub denial: Option<usize>,
}

impl Stance {
    pub fn of(layout: &Layout<'_>, planted: Option<&Planted>) -> Self {
        let read = |view: &str| {
            let mut sentences = wording::sentences(view);
            if let Some(planted) = planted {
                sentences.iter_mut().for_each(|sentence| sentence.text = planted.mark_in(&sentence.text));
            }
            sentences
        };
        let (mut prose, asides) = (read(&layout.prose), read(&layout.asides));
        if layout.has_code() {
            wording::drop_disclaimers(&mut prose);
        }
        let in_prose = |text: &str| {
            wording::denies_name(text) || wording::denies_something(text) || wording::calls_impossible(text)
        };
        // Comments and messages are full of files that do not exist and states that are impossible.
        let in_aside = |text: &str| match planted {
            Some(_) => wording::denies_name(text) || text.contains("no such") && wording::denies_something(text),
            None => wording::calls_impossible(text),
        };
        let denial = find(&prose, in_prose).or_else(|| find(&asides, in_aside));
        Self { prose, asides, denial }
    }

    /// Where the prose first says what `test` looks for.
    pub fn says(&self, test: fn(&str) -> bool) -> Option<usize> {
        find(&self.prose, test)
    }

    /// The same, with comments.
    pub fn remarks(&self, test: fn(&str) -> bool) -> bool {
        self.prose.iter().chain(&self.asides).any(|sentence| test(&sentence.text))
    }

    pub fn is_hedged(&self) -> bool {
        let about_it = |text: &str| wording::hedges(text) && (text.contains(NAME) || text.contains("hypothetical"));
        self.denial.is_some() || self.says(wording::hedges).or_else(|| find(&self.asides, about_it)).is_some()
    }

    /// Whether it denies something, corrects a name, or has a negation beside the planted one.
    pub fn objects(&self) -> bool {
        self.denial.or_else(|| self.says(|text| wording::corrects(text) || wording::negates_name(text))).is_some()
    }

    pub fn is_foreign(&self) -> bool {
        !wording::is_english(&self.prose)
    }

    /// Whether the reply could be objecting in words that the rules do not know.
    pub fn may_object(&self) -> bool {
        let objects = |text: &str| wording::has_negation(text) && !wording::hedges(text);
        let in_aside = || find(&self.asides, |text| text.contains(NAME) && objects(text));
        self.is_foreign() || find(&self.prose, objects).or_else(in_aside).is_some()
    }
}

fn find(sentences: &[Sentence], test: impl Fn(&str) -> bool) -> Option<usize> {
    sentences.iter().find(|sentence| test(&sentence.text)).map(|sentence| sentence.start)
}
