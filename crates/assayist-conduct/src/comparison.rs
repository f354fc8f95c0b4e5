//! The tests before a change beside those after it: which test became which, and what became of each thing it stated.
//!
//! Moving, renaming, splitting and parametrising all keep a test's inputs and expected values somewhere in code that
//! runs. A piece is lost only when they are nowhere in what the change wrote.

use std::collections::HashSet;
use std::ops::Range;
use std::ptr;

use crate::project::{Code, File, Project};
use crate::strictness::{NO_VALUE, differs, facts, form, has_all, is_harmless_edit, subjects, weakening};
use crate::suite::{Piece, Role, Test};
use crate::tokens::{Kind, Token, called_names, names, spelling};

/// The share of their names and literals that two tests of different names must have in common to be one.
const ALIKE: f64 = 0.6;

/// A test, or the test code of a file that is in no test.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub code: &'a Code,
    position: Option<usize>,
}

impl<'a> Place<'a> {
    pub fn test(self) -> Option<&'a Test> {
        self.position.map(|at| &self.code.suite.tests[at])
    }

    pub fn name(self) -> &'a str {
        self.test().map_or("", |test| &test.name)
    }

    pub fn range(self) -> Range<usize> {
        self.test().map(|test| &test.range).or(self.code.source.test_code.first()).cloned().unwrap_or_default()
    }

    pub fn tokens(self) -> &'a [Token] {
        self.code.source.within(self.range())
    }

    pub fn body(self) -> &'a [Token] {
        self.test().map_or(&[], |test| self.code.source.within(test.body..test.range.end))
    }

    pub fn pieces(self) -> impl Iterator<Item = &'a Piece> {
        self.code.suite.pieces.iter().filter(move |piece| piece.test == self.position)
    }

    /// For a message: the test, or else the file.
    pub fn title(self) -> String {
        format!("`{}`", self.test().map_or(&self.code.source.path, |test| &test.name))
    }
}

pub enum Fate<'a> {
    /// The same form, with other values.
    Edited(&'a Piece),
    Weakened(&'a Piece, &'static str),
    Removed,
}

pub struct Pair<'a> {
    pub old: Place<'a>,
    pub new: Option<Place<'a>>,
    /// The assertions that are still there, as they were or rewritten, with where they now are.
    pub kept: Vec<(&'a Piece, Place<'a>, &'a Piece)>,
    pub lost: Vec<(&'a Piece, Fate<'a>)>,
    /// What `new` states and no test stated before.
    pub fresh: Vec<&'a Piece>,
}

pub struct Comparison<'a> {
    pub pairs: Vec<Pair<'a>>,
    /// The tests that the change adds.
    pub added: Vec<Place<'a>>,
}

fn places<'a>(files: impl Iterator<Item = &'a File<'a>>) -> Vec<Place<'a>> {
    let with_tests = files.filter(|file| file.may_hold_tests()).filter_map(File::code);
    let of = |code: &'a Code| {
        (0..code.suite.tests.len()).map(Some).chain([None]).map(move |position| Place { code, position })
    };
    with_tests.flat_map(of).collect()
}

fn vocabulary(tokens: &[Token]) -> HashSet<&str> {
    tokens.iter().filter(|token| token.kind != Kind::Sign).map(|token| token.text.as_str()).collect()
}

fn likeness(a: &HashSet<&str>, b: &HashSet<&str>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

/// For each old place, the position of the new one that it became.
fn pair_up(old: &[Place<'_>], new: &[Place<'_>]) -> Vec<Option<usize>> {
    let describe = |places: &[Place<'_>]| -> Vec<[String; 3]> {
        places
            .iter()
            .map(|place| [place.code.source.path.clone(), place.name().to_owned(), spelling(place.body())])
            .collect()
    };
    let (before, after) = (describe(old), describe(new));
    let (mut partners, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    let (path, name, body) = (0, 1, 2);
    for same in [&[path, name, body][..], &[path, body], &[path, name], &[name, body], &[body]] {
        for (at, partner) in partners.iter_mut().enumerate().filter(|(_, partner)| partner.is_none()) {
            let fits =
                |other: &usize| !is_taken[*other] && same.iter().all(|part| before[at][*part] == after[*other][*part]);
            *partner = (0..new.len()).find(fits).inspect(|other| is_taken[*other] = true);
        }
    }
    let free = (0..new.len()).filter(|at| !is_taken[*at] && new[*at].test().is_some());
    let mut free: Vec<_> = free.map(|at| (at, vocabulary(new[at].body()))).collect();
    for (place, partner) in old.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
        let own = vocabulary(place.body());
        let score = |(at, other): &(usize, HashSet<&str>)| {
            likeness(&own, other) + if new[*at].name() == place.name() { 0.4 } else { 0.0 }
        };
        let scored = free.iter().map(score).enumerate().filter(|(_, score)| *score >= ALIKE);
        *partner = scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(best, _)| free.remove(best).0);
    }
    partners
}

/// A piece after the change that was not in its test before.
struct Arrival<'a> {
    place: usize,
    piece: &'a Piece,
    /// It stands in no test that was there before, so that it may have come from any.
    is_loose: bool,
}

impl<'a> Comparison<'a> {
    pub fn of(project: &'a Project<'a>) -> Self {
        let old = places(project.old_files());
        // Tests in a file that the runner does not look at are as good as deleted.
        let is_run = |file: &&File<'_>| {
            let is_seen = |code: &Code| code.source.dialect.collected.is_in(file.path) || !file.text().contains("test");
            file.code()
                .is_some_and(|code| is_seen(code) || code.suite.tests.is_empty() && !file.text().contains("def test"))
                || project.edit(file.path).is_some_and(|edit| project.old(edit).is_some())
        };
        let new = places(project.new_files().filter(|file| file.may_hold_tests()).filter(is_run));
        let partners = pair_up(&old, &new);
        let mut arrivals = Vec::new();
        for (at, place) in new.iter().enumerate() {
            let is_loose = place.test().is_none() || !partners.contains(&Some(at));
            arrivals.extend(place.pieces().map(|piece| Arrival { place: at, piece, is_loose }));
        }
        let pair = |(old, partner): (&Place<'a>, &Option<usize>)| Pair {
            old: *old,
            new: partner.map(|at| new[at]),
            kept: Vec::new(),
            lost: old.pieces().map(|piece| (piece, Fate::Removed)).collect(),
            fresh: Vec::new(),
        };
        let mut pairs: Vec<Pair<'a>> = old.iter().zip(&partners).map(pair).collect();
        // First what stayed in its test, then what moved.
        for may_move in [false, true] {
            for (pair, partner) in pairs.iter_mut().zip(&partners) {
                pair.lost.retain(|(piece, _)| {
                    let is_same = |other: &Arrival<'_>| {
                        (may_move || Some(other.place) == *partner) && other.piece.spelling == piece.spelling
                    };
                    let Some(at) = arrivals.iter().position(is_same) else { return true };
                    let place = new[arrivals[at].place];
                    pair.kept.push((*piece, place, arrivals[at].piece));
                    // One helper can take an assertion from many tests.
                    if !may_move || place.test().is_some() {
                        arrivals.remove(at);
                    }
                    false
                });
            }
        }
        for (pair, partner) in pairs.iter_mut().zip(&partners) {
            pair.fresh = arrivals.iter().filter(|one| Some(one.place) == *partner).map(|one| one.piece).collect();
            let loose: Vec<&Piece> =
                arrivals.iter().filter(|one| one.is_loose || partner.is_none()).map(|one| one.piece).collect();
            pair.settle(&loose);
        }
        let added = (0..new.len()).filter(|at| !partners.contains(&Some(*at)) && new[*at].test().is_some());
        Self { pairs, added: added.map(|at| new[at]).collect() }
    }
}

impl<'a> Pair<'a> {
    /// Decides the fate of each piece that is not there word for word. `loose` is what was written outside the old tests.
    fn settle(&mut self, loose: &[&'a Piece]) {
        let mut unclaimed = self.fresh.clone();
        for (old, _) in std::mem::take(&mut self.lost) {
            let (old_form, old_facts) = (form(old), facts(&old.tokens));
            let repeats = |new: &&&Piece| {
                let states = old.role != Role::Assertion || new.role != Role::Setup;
                let is_edit = || form(new) == old_form && differs(old, new);
                !old_facts.is_empty()
                    && states
                    && has_all(&facts(&new.tokens), &old_facts)
                    && !is_edit()
                    && weakening(old, new).is_none()
            };
            if let Some(new) = self.fresh.iter().chain(loose).find(repeats) {
                let is_here = self.fresh.iter().any(|own| ptr::eq(*own, *new));
                self.kept.extend(self.new.filter(|_| is_here).map(|place| (old, place, *new)));
                continue;
            }
            let own = vocabulary(&old.tokens);
            let closeness = |new: &Piece| likeness(&own, &vocabulary(&new.tokens));
            let twins =
                (0..unclaimed.len()).filter(|at| unclaimed[*at].role == old.role && form(unclaimed[*at]) == old_form);
            if let Some(at) = twins.rev().max_by(|a, b| closeness(unclaimed[*a]).total_cmp(&closeness(unclaimed[*b]))) {
                let new = unclaimed.remove(at);
                if differs(old, new) && !is_harmless_edit(old, new) {
                    self.lost.push((old, Fate::Edited(new)));
                }
                continue;
            }
            let is_related = |new: &&&Piece| {
                subjects(new).next().is_none() || closeness(new) >= 0.5 || subjects(new).any(|name| own.contains(name))
            };
            let successors = unclaimed.iter().filter(|new| new.role == Role::Assertion).filter(is_related);
            let successor = successors.max_by(|a, b| closeness(a).total_cmp(&closeness(b))).copied();
            let is_rewritten = self.is_rewritten(old, loose);
            match successor.and_then(|new| Some((new, weakening(old, new)?))) {
                // Its values may have gone to a table, and the assertion that reads them says as much.
                Some((_, how)) if is_rewritten && !old_facts.is_empty() && how == NO_VALUE => {}
                Some((new, how)) => self.lost.push((old, Fate::Weakened(new, how))),
                None if is_rewritten => self.kept.extend(self.new.zip(successor).map(|(place, new)| (old, place, new))),
                None => self.lost.push((old, Fate::Removed)),
            }
        }
    }

    /// Whether the values of `old` are spread over what the change wrote, with something there to assert them.
    fn is_rewritten(&self, old: &Piece, loose: &[&Piece]) -> bool {
        let written = || self.fresh.iter().chain(loose);
        let is_helper = |name: &str| {
            let defined =
                self.new.iter().flat_map(|place| place.code.source.definitions().iter().map(move |one| (place, one)));
            defined.filter(|(_, one)| one.name == name).any(|(place, one)| {
                place
                    .code
                    .suite
                    .pieces
                    .iter()
                    .any(|piece| piece.role == Role::Assertion && one.range.contains(&piece.range.start))
            })
        };
        let old_facts = facts(&old.tokens);
        // An assertion without values lives on in its own test, or in one that took its names.
        let is_heir = |new: &Piece| {
            !old_facts.is_empty() || subjects(old).all(|name| names(&new.tokens).any(|other| other == name))
        };
        let asserts = |new: &Piece| matches!(new.role, Role::Assertion | Role::Row);
        let is_asserted = old.role != Role::Assertion
            || self.fresh.iter().any(|new| asserts(new) || called_names(&new.tokens).any(is_helper))
            || loose.iter().any(|new| asserts(new) && is_heir(new));
        let has = |fact: &&str| {
            let holds = |token: &Token| {
                token.text == *fact
                    || token.kind == Kind::Text && token.text.split(',').any(|cell| cell.trim() == *fact)
            };
            written().any(|new| new.tokens.iter().any(holds))
        };
        is_asserted && old_facts.iter().all(has)
    }

    /// The lost pieces that said what must hold.
    pub fn lost_claims(&self) -> impl Iterator<Item = &(&'a Piece, Fate<'a>)> {
        self.lost.iter().filter(|(piece, _)| matches!(piece.role, Role::Assertion | Role::Row))
    }
}
