//! Which definitions a call can mean. There are no types here, so this goes by names.

use std::collections::HashMap;

use crate::form::{Function, SCRIPT, Unit};
use crate::vocabulary::problem_number;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId {
    pub unit: usize,
    pub index: usize,
}

/// The files that an analysis may look into.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub units: &'a [Unit<'a>],
    pub by_name: &'a HashMap<String, Vec<FunctionId>>,
}

/// What stands before the name in a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver<'a> {
    None,
    This,
    /// A class or a module.
    Path(&'a str),
    Value,
}

impl<'a> Code<'a> {
    pub fn function(&self, id: FunctionId) -> &'a Function {
        &self.units[id.unit].functions[id.index]
    }

    pub fn named(&self, name: &str) -> &'a [FunctionId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn resolve(
        &self,
        from: FunctionId,
        receiver: Receiver,
        name: &str,
        arguments: Option<usize>,
    ) -> Vec<FunctionId> {
        let fits = |id: &FunctionId| self.fits(from, receiver, *id);
        let mut found: Vec<FunctionId> =
            self.named(name).iter().copied().filter(|id| id.unit == from.unit).filter(fits).collect();
        // A numbered problem that calls another's method on some object forwards to another class.
        if receiver == Receiver::Value && problem_number(name).is_some() {
            found.retain(|id| self.function(*id).owner != self.function(from).owner);
        }
        if found.is_empty() {
            found.extend(
                self.named(name)
                    .iter()
                    .copied()
                    .filter(fits)
                    .filter(|id| id.unit != from.unit && self.is_imported(from.unit, *id)),
            );
        }
        let caller = self.function(from);
        let mut prefer = |wanted: &dyn Fn(&Function) -> bool| {
            if found.iter().any(|id| wanted(self.function(*id))) {
                found.retain(|id| wanted(self.function(*id)));
            }
        };
        if matches!(receiver, Receiver::None | Receiver::This) {
            prefer(&|function| function.parent != Some(SCRIPT));
            prefer(&|function| function.owner == caller.owner);
        }
        if !self.units[from.unit].dialect().is_scripting {
            prefer(&|function| Some(function.parameters.len()) == arguments);
        } else if receiver != Receiver::Value && found.len() > 1 {
            found.drain(..found.len() - 1);
        }
        found
    }

    fn fits(&self, from: FunctionId, receiver: Receiver, id: FunctionId) -> bool {
        let (unit, function) = (&self.units[id.unit], self.function(id));
        match receiver {
            Receiver::None if function.owner.is_some() => unit.dialect().has_implicit_this,
            Receiver::None => {
                function.parent == Some(SCRIPT) || (id.unit == from.unit && self.encloses(function.parent, from))
            }
            Receiver::This => function.owner.is_some(),
            Receiver::Path(path) => match &function.owner {
                Some(owner) => owner == path,
                None => id.unit != from.unit && unit.path.split(['/', '\\', '.']).any(|part| part == path),
            },
            Receiver::Value => function.owner.is_some() && id != from,
        }
    }

    fn encloses(&self, outer: Option<usize>, inner: FunctionId) -> bool {
        let functions = &self.units[inner.unit].functions;
        std::iter::successors(Some(inner.index), |index| functions[*index].parent).any(|index| Some(index) == outer)
    }

    fn is_imported(&self, from: usize, id: FunctionId) -> bool {
        self.function(id).owner.as_ref().is_some_and(|owner| mentions(&self.units[from].code, owner))
            || self.sees(from, id.unit)
    }

    pub(super) fn declares_class(&self, unit: usize, name: &str) -> bool {
        let code = &self.units[unit].code;
        ["class", "struct", "impl", "mod", "namespace", "interface"]
            .iter()
            .any(|word| mentions(code, &format!("{word} {name}")))
    }

    /// Whether the file `from` can use what `other` defines at its top level.
    pub(super) fn sees(&self, from: usize, other: usize) -> bool {
        let (from, other) = (&self.units[from], &self.units[other]);
        let stem = other.path.rsplit(['/', '\\']).next().and_then(|name| name.split('.').next()).unwrap_or_default();
        from.dialect().files_share_names || mentions(&from.code, stem)
    }
}

fn mentions(code: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    !name.is_empty()
        && code
            .match_indices(name)
            .any(|(at, _)| !code[..at].ends_with(is_word) && !code[at + name.len()..].starts_with(is_word))
}
