//! Where paths part and meet: branches, loops, handlers and jumps.

use std::collections::BTreeMap;

use super::build::{Builder, NOTHING, State};
use super::{Id, Kind};
use crate::form::{Expr, Jump, Span};

/// The states in which jumps leave a loop or a switch.
pub(super) struct Exits<'a> {
    is_loop: bool,
    breaks: Vec<State<'a>>,
    continues: Vec<State<'a>>,
}

impl<'a> Builder<'a> {
    fn snapshot(&mut self) -> State<'a> {
        self.steps += self.frame.state.bindings.len() / 4;
        self.frame.state.clone()
    }

    fn test(&mut self, condition: Id, holds: bool, span: Span) -> Option<Id> {
        self.frame.state.guard?;
        Some(self.guarded(Kind::Test { holds }, vec![condition], span))
    }

    pub fn branch(&mut self, arms: &'a [(Expr, Expr)], otherwise: &'a Expr, span: Span) -> Id {
        let before = self.frame.state.guard;
        let mut ends = Vec::new();
        let mut all_go_on = true;
        for (condition, body) in arms {
            let value = self.evaluate(condition);
            let mut rest = self.snapshot();
            rest.guard = self.test(value, false, condition.span);
            self.frame.state.guard = self.test(value, true, condition.span);
            all_go_on &= self.arm(body, &mut ends);
            self.frame.state = rest;
        }
        all_go_on &= self.arm(otherwise, &mut ends);
        let value = self.merge(ends, span);
        if all_go_on {
            self.frame.state.guard = before;
        }
        value
    }

    /// Evaluates one arm, and says whether every path through it comes out at its end.
    fn arm(&mut self, body: &'a Expr, ends: &mut Vec<(State<'a>, Id)>) -> bool {
        let start = self.frame.state.guard;
        let value = self.evaluate(body);
        let goes_on = self.frame.state.guard == start;
        ends.push((std::mem::take(&mut self.frame.state), value));
        goes_on
    }

    /// Continues from all of `ends`, each with the value of its path.
    fn merge(&mut self, mut ends: Vec<(State<'a>, Id)>, span: Span) -> Id {
        ends.retain(|(state, _)| state.guard.is_some());
        let mut choices: BTreeMap<&'a str, Vec<(Id, Option<Id>)>> = BTreeMap::new();
        for (state, _) in &ends {
            self.steps += state.bindings.len() / 2;
            for (name, value) in &state.bindings {
                choices.entry(name).or_default().push((*value, state.guard));
            }
        }
        self.frame.state.bindings =
            choices.into_iter().map(|(name, choices)| (name, self.choose(&choices, span))).collect();
        let guards: Vec<Id> = ends.iter().filter_map(|(state, _)| state.guard).collect();
        self.frame.state.guard =
            if guards.len() > 1 { Some(self.node(Kind::Choice, guards, span)) } else { guards.first().copied() };
        let values: Vec<_> = ends.iter().map(|(state, value)| (*value, state.guard)).collect();
        self.choose(&values, span)
    }

    fn choose(&mut self, choices: &[(Id, Option<Id>)], span: Span) -> Id {
        let Some(&(first, _)) = choices.first() else { return NOTHING };
        if choices.iter().all(|(value, _)| *value == first) {
            return first;
        }
        let mut gates = Vec::new();
        for (value, guard) in choices {
            let gate = self.node(Kind::Choice, vec![*value], span);
            self.graph.nodes[gate].guard = *guard;
            gates.push(gate);
        }
        self.node(Kind::Choice, gates, span)
    }

    fn with_exits(&mut self, is_loop: bool, body: &'a Expr) -> (Id, Exits<'a>) {
        let open = || Exits { is_loop, breaks: Vec::new(), continues: Vec::new() };
        self.frame.exits.push(open());
        let value = self.evaluate(body);
        (value, self.frame.exits.pop().unwrap_or_else(open))
    }

    pub fn switch(&mut self, body: &'a Expr, span: Span) -> Id {
        let (value, exits) = self.with_exits(false, body);
        let mut ends: Vec<_> = exits.breaks.into_iter().map(|state| (state, NOTHING)).collect();
        ends.push((std::mem::take(&mut self.frame.state), value));
        self.merge(ends, span)
    }

    /// One pass over the body is enough: each variable starts as a choice, which gains the values that it ends with.
    pub fn repeat(&mut self, condition: &'a Expr, body: &'a Expr, step: &'a Expr, span: Span) -> Id {
        let before = self.snapshot();
        for (name, value) in &before.bindings {
            let carried = self.node(Kind::Choice, vec![*value], span);
            self.frame.state.bindings.insert(name, carried);
        }
        let heads = self.frame.state.bindings.clone();
        let repeat = self.guarded(Kind::Repeat, Vec::new(), span);
        self.frame.state.guard = Some(repeat);
        let condition = self.evaluate(condition);
        self.add_input(repeat, condition);
        let mut ends = vec![self.snapshot()];
        let (_, exits) = self.with_exits(true, body);
        let last = std::mem::take(&mut self.frame.state);
        self.merge(exits.continues.into_iter().chain([last]).map(|state| (state, NOTHING)).collect(), span);
        self.evaluate(step);
        ends.push(std::mem::take(&mut self.frame.state));
        // How often the body runs also depends on what leaves it.
        self.graph.nodes[repeat].inputs.extend(exits.breaks.iter().filter_map(|state| state.guard));
        ends.extend(exits.breaks);
        self.frame.state = before;
        for end in ends.into_iter().filter(|end| end.guard.is_some()) {
            self.carry(&heads, &end, span);
        }
        self.node(Kind::Operation(crate::form::Operator::Other), vec![repeat], span)
    }

    fn carry(&mut self, heads: &BTreeMap<&'a str, Id>, end: &State<'a>, span: Span) {
        self.steps += end.bindings.len() / 4;
        for (name, value) in end.bindings.iter().filter(|(name, value)| heads.get(*name) != Some(value)) {
            let known = heads.get(name).or(self.frame.state.bindings.get(name)).copied();
            let head = known.unwrap_or_else(|| self.leaf(Kind::Choice, span));
            let gate = self.node(Kind::Choice, vec![*value], span);
            self.graph.nodes[gate].guard = end.guard;
            self.graph.nodes[head].kind = Kind::Carried(name);
            self.add_input(head, gate);
            self.frame.state.bindings.insert(name, head);
        }
    }

    pub fn attempt(&mut self, body: &'a Expr, handlers: &'a [Expr], span: Span) -> Id {
        let before = self.snapshot();
        let first = self.graph.nodes.len();
        self.evaluate(body);
        let mut all_go_on = self.frame.state.guard == before.guard;
        let mut ends = vec![(std::mem::take(&mut self.frame.state), NOTHING)];
        let can_fail =
            |node: &Id| !matches!(self.graph.nodes[*node].kind, Kind::Literal(_) | Kind::Choice | Kind::Variable(_));
        let risks: Vec<Id> = (first..self.graph.nodes.len()).filter(can_fail).collect();
        let was_in_handler = std::mem::replace(&mut self.frame.in_handler, true);
        for handler in handlers.iter().filter(|_| !risks.is_empty()) {
            self.merge(vec![(before.clone(), NOTHING), ends[0].clone()], span);
            self.frame.state.guard = before.guard;
            let failure = self.node(Kind::Call("try"), risks.clone(), span);
            self.frame.state.guard = self.test(failure, true, span);
            all_go_on &= self.arm(handler, &mut ends);
        }
        self.frame.in_handler = was_in_handler;
        self.merge(ends, span);
        if all_go_on {
            self.frame.state.guard = before.guard;
        }
        NOTHING
    }

    pub fn jump(&mut self, jump: Jump, span: Span) -> Id {
        let state = self.snapshot();
        match jump {
            Jump::Break => self.frame.exits.last_mut().into_iter().for_each(|exits| exits.breaks.push(state.clone())),
            Jump::Continue => {
                let innermost = self.frame.exits.iter_mut().rfind(|exits| exits.is_loop);
                innermost.into_iter().for_each(|exits| exits.continues.push(state.clone()));
            }
            // Where it lands is not followed, so any variable may hold at any time what it holds here.
            Jump::Far => {
                for (name, value) in state.bindings {
                    let shared = self.shared(self.current, name);
                    let carried = self.guarded(Kind::Carried(name), vec![value], span);
                    self.add_input(shared.foreign, carried);
                }
                let unknown = self.leaf(Kind::Unknown, span);
                self.frame.state.guard = self.test(unknown, true, span);
                return NOTHING;
            }
        }
        self.frame.state.guard = None;
        NOTHING
    }
}
