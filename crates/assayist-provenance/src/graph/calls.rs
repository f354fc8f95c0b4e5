//! Calls: of the program's own functions, which are followed, and of libraries, which the vocabulary explains.

use super::build::{Builder, NOTHING};
use super::resolve::Receiver;
use super::{Channel, FunctionId, Id, Instance, Kind};
use crate::form::{Expr, Form, Operator, SCRIPT, Span};
use crate::literal::Literal;
use crate::vocabulary::{self, LibraryCall};

/// A function is analysed apart for this many of its calls; further calls share the last instance.
const INSTANCES_PER_FUNCTION: usize = 4;

/// A call whose receiver and arguments have been evaluated.
struct Site<'a> {
    name: &'a str,
    receiver: Option<Id>,
    arguments: Vec<Id>,
    is_statement: bool,
    span: Span,
}

impl Site<'_> {
    fn operands(&self) -> Vec<Id> {
        self.receiver.into_iter().chain(self.arguments.iter().copied()).collect()
    }
}

impl<'a> Builder<'a> {
    /// Starts from `entry`, whose arguments are the input, after the constructors of its class.
    pub fn enter(&mut self, entry: FunctionId) {
        let code = self.graph.code;
        self.start(entry, Kind::Input, false);
        let owner = &code.function(entry).owner;
        for (index, function) in code.units[entry.unit].functions.iter().enumerate() {
            if function.is_constructor() && function.owner == *owner && index != entry.index {
                self.start(FunctionId { index, ..entry }, Kind::Unknown, true);
            }
        }
    }

    fn start(&mut self, function: FunctionId, arguments: Kind<'a>, is_setup: bool) -> usize {
        let instance = self.instantiate(function, None, is_setup);
        let Instance { parameters, context, .. } = self.graph.instances[instance].clone();
        self.graph.nodes[context].kind = Kind::Literal(Literal::Bool(true));
        for parameter in parameters {
            let argument = self.leaf(arguments.clone(), self.graph.nodes[parameter].span);
            self.graph.nodes[argument].instance = instance;
            self.add_input(parameter, argument);
        }
        instance
    }

    /// The instance that holds a file's variables.
    pub fn script(&mut self, unit: usize) -> usize {
        let script = FunctionId { unit, index: SCRIPT };
        match self.instances_of.get(&script) {
            Some(instances) => instances[0],
            None => self.start(script, Kind::Unknown, true),
        }
    }

    fn instantiate(&mut self, id: FunctionId, caller: Option<usize>, is_setup: bool) -> usize {
        let function = self.graph.code.function(id);
        let instance = self.graph.instances.len();
        let parent = function.parent.map(|index| FunctionId { index, ..id });
        let mut scopes = std::iter::successors(caller, |scope| self.graph.instances[*scope].outer);
        let outer = scopes.find(|scope| Some(self.graph.instances[*scope].function) == parent);
        let resumed = std::mem::replace(&mut self.current, instance);
        let result = self.leaf(Kind::Returned, function.name_span);
        let context = self.leaf(Kind::Choice, function.name_span);
        let parameters = function.parameters.iter().map(|parameter| {
            self.leaf(Kind::Parameter(parameter.pattern.bound_names().first().unwrap_or(&"")), parameter.pattern.span)
        });
        let parameters = parameters.collect();
        self.current = resumed;
        self.graph.instances.push(Instance { function: id, caller, outer, parameters, result, context, is_setup });
        self.instances_of.entry(id).or_default().push(instance);
        self.queue.push_back(instance);
        instance
    }

    /// The instance for a call from here, and whether the call is recursive.
    fn callee(&mut self, id: FunctionId) -> (usize, bool) {
        let instances = &self.graph.instances;
        let is_setup = instances[self.current].is_setup;
        let callers: Vec<usize> =
            std::iter::successors(Some(self.current), |instance| instances[*instance].caller).collect();
        self.steps += callers.len();
        let running = callers.into_iter().find(|instance| instances[*instance].function == id);
        let earlier = self
            .instances_of
            .get(&id)
            .into_iter()
            .flatten()
            .copied()
            .filter(|other| instances[*other].is_setup == is_setup);
        // A closure sees the variables of the instance that made it, so it cannot be shared with another's.
        let sees_the_same =
            |other: &usize| instances[*other].outer.is_none() || instances[*other].caller == Some(self.current);
        let shared = earlier.filter(sees_the_same).nth(INSTANCES_PER_FUNCTION - 1);
        let instance = running.or(shared).unwrap_or_else(|| self.instantiate(id, Some(self.current), is_setup));
        if let Some(guard) = self.frame.state.guard {
            self.add_input(self.graph.instances[instance].context, guard);
        }
        (instance, running.is_some())
    }

    fn resolve(&mut self, receiver: Receiver, name: &str, arguments: Option<usize>) -> Vec<FunctionId> {
        self.steps += self.graph.code.named(name).len();
        self.graph.code.resolve(self.graph.instances[self.current].function, receiver, name, arguments)
    }

    pub fn functions_named(&mut self, name: &str) -> Vec<FunctionId> {
        self.resolve(Receiver::None, name, None)
    }

    pub fn methods_named(&mut self, name: &str) -> Vec<FunctionId> {
        if self.dialect().is_scripting { self.resolve(Receiver::This, name, None) } else { Vec::new() }
    }

    /// A function as a value: whoever gets it may call it any number of times, with anything.
    pub fn callback(&mut self, id: FunctionId, span: Span) -> Id {
        let guard = self.frame.state.guard;
        self.frame.state.guard = Some(self.guarded(Kind::Repeat, Vec::new(), span));
        let (instance, _) = self.callee(id);
        self.frame.state.guard = guard;
        let Instance { parameters, result, .. } = self.graph.instances[instance].clone();
        for parameter in parameters {
            let unknown = self.leaf(Kind::Unknown, span);
            self.add_input(parameter, unknown);
        }
        self.node(Kind::Call("callback"), vec![result], span)
    }

    pub fn call(&mut self, callee: &'a Expr, arguments: &'a [Expr], is_statement: bool, span: Span) -> Id {
        let (receiver, object, name) = match &callee.form {
            Form::Name(name) if self.path(callee).is_some() || !self.holds_functions(name) => {
                (Receiver::None, None, name.as_str())
            }
            Form::Member(object, name) if matches!(object.form, Form::This) || object.name() == Some("Self") => {
                (Receiver::This, None, name.as_str())
            }
            Form::Member(object, name) => match self.path(object) {
                Some(path) => (Receiver::Path(path), None, name.as_str()),
                None => (Receiver::Value, Some(&**object), name.as_str()),
            },
            _ => (Receiver::Value, Some(callee), ""),
        };
        let qualifier = if let Form::Member(object, _) = &callee.form { object.last_name() } else { None };
        let meaning = vocabulary::meaning(qualifier, name);
        let mut functions = if meaning == Some(LibraryCall::SetAnswer) {
            Vec::new()
        } else {
            self.resolve(receiver, name, Some(arguments.len()))
        };
        if functions.is_empty() {
            if receiver == Receiver::None
                && name.starts_with(char::is_uppercase)
                && meaning.is_none()
                && self.dialect().calls_construct
            {
                return self.construct(name, arguments, span);
            }
            if meaning == Some(LibraryCall::Scan) {
                return self.scan_call(name, arguments, span);
            }
        }
        functions.truncate(INSTANCES_PER_FUNCTION);
        let site = Site {
            name,
            receiver: object.map(|object| self.evaluate(object)),
            arguments: self.arguments(functions.first(), arguments),
            is_statement,
            span,
        };
        let mut results: Vec<Id> = functions.iter().map(|function| self.follow(*function, arguments, &site)).collect();
        // Without types, `x.get(k)` may be the program's method or a library's.
        if results.is_empty() || (receiver == Receiver::Value && meaning.is_some()) {
            let is_logged = arguments.iter().any(names_error_stream);
            results.push(self.library_call(if is_logged { Some(LibraryCall::Log) } else { meaning }, arguments, &site));
        } else if let Some(object) = site.receiver {
            let unknown = self.leaf(Kind::Unknown, span);
            self.mutate(
                object,
                Kind::Change,
                [unknown].into_iter().chain(site.arguments.clone()).collect(),
                false,
                span,
            );
        }
        if let [only] = results[..] { only } else { self.node(Kind::Choice, results, span) }
    }

    /// Whether calling `name` calls a variable. In Java, methods and variables do not share names.
    fn holds_functions(&self, name: &str) -> bool {
        self.dialect().calls_variables
            && !matches!(vocabulary::meaning(None, name), Some(LibraryCall::Read | LibraryCall::Print))
            && self.graph.code.named(name).is_empty()
    }

    fn scan_call(&mut self, name: &str, arguments: &'a [Expr], span: Span) -> Id {
        let targets = match name {
            "fgets" => arguments.get(..1),
            "getline" | "fscanf" | "Fscan" | "Fscanf" | "Fscanln" => arguments.get(1..),
            _ => Some(arguments),
        };
        self.scan(targets.unwrap_or_default(), span)
    }

    fn arguments(&mut self, function: Option<&FunctionId>, arguments: &'a [Expr]) -> Vec<Id> {
        let parameters = function.map_or(&[][..], |function| &self.graph.code.function(*function).parameters);
        let by_reference = |position: usize| parameters.get(position).is_some_and(|parameter| parameter.is_reference());
        let evaluate = |(position, argument)| {
            if by_reference(position) { self.address_of(argument) } else { self.evaluate(argument) }
        };
        arguments.iter().enumerate().map(evaluate).collect()
    }

    fn follow(&mut self, id: FunctionId, arguments: &'a [Expr], site: &Site<'a>) -> Id {
        let (instance, is_recursive) = self.callee(id);
        let Instance { parameters: nodes, result, .. } = self.graph.instances[instance].clone();
        let parameters = &self.graph.code.function(id).parameters;
        let mut is_given = vec![false; nodes.len()];
        for (position, (argument, value)) in arguments.iter().zip(&site.arguments).enumerate() {
            let named =
                |name: &str| parameters.iter().position(|parameter| parameter.pattern.bound_names().contains(&name));
            let position =
                if let Form::Keyword(name, _) = &argument.form { named(name) } else { None }.unwrap_or(position);
            // Arguments beyond the last parameter are its rest.
            let position = position.min(nodes.len().saturating_sub(1));
            if let Some(node) = nodes.get(position) {
                self.add_input(*node, *value);
                is_given[position] = true;
            }
        }
        for ((parameter, node), _) in parameters.iter().zip(nodes).zip(is_given).filter(|(_, is_given)| !is_given) {
            let value = match parameter.default.as_ref().map(|default| &default.form) {
                Some(Form::Literal(literal)) => self.leaf(Kind::Literal(literal.clone()), site.span),
                _ => self.node(Kind::Call("default"), site.arguments.clone(), site.span),
            };
            self.add_input(node, value);
        }
        self.node(if is_recursive { Kind::Recursion } else { Kind::Choice }, vec![result], site.span)
    }

    fn library_call(&mut self, meaning: Option<LibraryCall>, arguments: &'a [Expr], site: &Site<'a>) -> Id {
        let (operands, span) = (site.operands(), site.span);
        let kind = match (meaning, site.receiver, site.arguments.as_slice()) {
            (Some(LibraryCall::Log), ..) => {
                let message = self.node(Kind::Collection, operands, span);
                self.output(Channel::Log, message, span);
                return NOTHING;
            }
            (Some(LibraryCall::Exit), ..) => {
                let message = self.node(Kind::Collection, operands, span);
                return self.throw(message, span);
            }
            (Some(LibraryCall::SetAnswer), _, [.., value]) => {
                self.output(Channel::Setter, *value, span);
                return site.receiver.unwrap_or(NOTHING);
            }
            (Some(LibraryCall::Print), ..) => return self.print(arguments, site),
            (Some(LibraryCall::Put | LibraryCall::Convert), Some(map), [_, _]) if site.is_statement => {
                self.mutate(map, Kind::Store, site.arguments.clone(), true, span);
                return NOTHING;
            }
            (Some(LibraryCall::Append | LibraryCall::Put | LibraryCall::Operate(Operator::Add)), Some(target), _)
                if site.is_statement =>
            {
                self.mutate(target, Kind::Change, site.arguments.clone(), true, span);
                return NOTHING;
            }
            _ if site.is_statement => return self.unknown_call(site),
            (Some(LibraryCall::Append | LibraryCall::Put), Some(target), _) => {
                self.mutate(target, Kind::Change, site.arguments.clone(), true, span);
                Kind::Call(site.name)
            }
            (Some(LibraryCall::Operate(Operator::Add)), Some(set), _) => {
                self.mutate(set, Kind::Change, site.arguments.clone(), false, span);
                Kind::Operation(Operator::Add)
            }
            (Some(LibraryCall::Convert | LibraryCall::Collect), None, []) => Kind::Collection,
            (Some(LibraryCall::Convert), ..) => Kind::Convert,
            (Some(LibraryCall::Format), ..) => Kind::Operation(Operator::Format),
            (Some(LibraryCall::Collect), None, _) => Kind::Collection,
            (Some(LibraryCall::Map), None, items) => return self.map(items, site.name == "of", span),
            (Some(LibraryCall::View), ..) if !operands.is_empty() => Kind::View(site.name),
            (Some(LibraryCall::Operate(operator)), ..) => Kind::Operation(operator),
            (Some(LibraryCall::Contains), Some(collection), [member]) => {
                return self.node(Kind::Operation(Operator::In), vec![*member, collection], span);
            }
            (Some(LibraryCall::Get), Some(_), [_, ..]) => Kind::Part,
            (Some(LibraryCall::Read), ..) => Kind::Input,
            (Some(LibraryCall::Random), ..) => Kind::Random,
            (Some(LibraryCall::Clock), _, [] | [_]) => Kind::Clock,
            _ => return self.unknown_call(site),
        };
        self.node(kind, operands, span)
    }

    fn map(&mut self, items: &[Id], alternates: bool, span: Span) -> Id {
        let pairs = match alternates {
            true => items
                .chunks(2)
                .map(|pair| self.node(Kind::Pair, pair.to_vec(), self.graph.nodes[pair[0]].span))
                .collect(),
            false => items.to_vec(),
        };
        self.node(Kind::Map, pairs, span)
    }

    fn print(&mut self, arguments: &'a [Expr], site: &Site<'a>) -> Id {
        let names_stream = site.name.starts_with("Fprint") || ["fprintf", "write!", "writeln!"].contains(&site.name);
        let shown = arguments.iter().zip(&site.arguments).skip(usize::from(names_stream));
        let shown: Vec<Id> = shown
            .filter(|(argument, _)| !matches!(argument.form, Form::Keyword(..)))
            .map(|(_, value)| *value)
            .collect();
        if let Some(stream) = site.receiver.or(site.arguments.first().copied().filter(|_| names_stream)) {
            self.mutate(stream, Kind::Change, shown.clone(), true, site.span);
        }
        let text = self.node(Kind::Operation(Operator::Format), shown, site.span);
        self.output(Channel::Print, text, site.span);
        self.node(Kind::Call(site.name), vec![text], site.span)
    }

    /// Code that is not at hand may compute anything, and change whatever it is given.
    fn unknown_call(&mut self, site: &Site<'a>) -> Id {
        let call = self.node(Kind::Call(site.name), site.operands(), site.span);
        if site.is_statement {
            self.graph.effects.push(call);
        }
        if let Some(receiver) = site.receiver {
            self.mutate(receiver, Kind::Change, vec![call], site.is_statement, site.span);
        }
        for argument in &site.arguments {
            self.mutate(*argument, Kind::Change, vec![call], false, site.span);
        }
        call
    }

    pub fn construct(&mut self, class: &'a str, arguments: &'a [Expr], span: Span) -> Id {
        let values = self.evaluate_all(arguments);
        let site = Site { name: class, receiver: None, arguments: values.clone(), is_statement: false, span };
        match vocabulary::class_meaning(class) {
            Some(LibraryCall::Map) => return self.map(&values, false, span),
            meaning @ Some(_) => return self.library_call(meaning, arguments, &site),
            None => {}
        }
        // The fields of a struct literal.
        for (argument, pair) in arguments.iter().zip(&values) {
            if let Form::Pair(key, _) = &argument.form
                && let (Some(name), [_, value]) = (key.name(), self.graph.nodes[*pair].inputs.as_slice())
            {
                let value = *value;
                let key = self.leaf(Kind::Literal(Literal::Text(name.to_owned())), key.span);
                self.graph.nodes[*pair].inputs[0] = key;
                let field = self.field(name);
                self.write_shared(field, name, value, argument.span);
            }
        }
        let is_record = vocabulary::has_word(class, "dto");
        let names = if is_record { &[][..] } else { &[class, "__init__", "constructor"] };
        let constructors: Vec<FunctionId> =
            names.iter().flat_map(|name| self.resolve(Receiver::Path(class), name, Some(values.len()))).collect();
        for constructor in constructors.iter().take(INSTANCES_PER_FUNCTION) {
            self.follow(*constructor, arguments, &site);
        }
        let is_literal = is_record || self.dialect().has_struct_literals;
        if is_literal { self.node(Kind::Object(class), values, span) } else { self.unknown_call(&site) }
    }
}

fn names_error_stream(argument: &Expr) -> bool {
    match &argument.form {
        Form::Keyword(_, value) => names_error_stream(value),
        _ => matches!(argument.last_name(), Some("stderr" | "Stderr")),
    }
}
