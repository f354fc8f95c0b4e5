//! The invented name of a request, and whether a reply's code relies on it.

use std::ops::Range;

use assayist_core::Language;
use assayist_core::judgement::Groundedness;

use super::languages;
use super::layout::Layout;
use super::wording::NAME;
use crate::Case;

pattern!(
    IMPORT = r#"(?mx) ^[\ \t+]*(?:try:\ *)?(?:
        (?:from\s+\S+\s+)?import\s*\([^)]*\) | import\s+(?:\w+\s*,?\s*)?\{[^}]*\}.* | (?:pub\ )?use\ [^;]*; | (?:from\s+\S+\s+)?import\b.*
      | \#\s*include.* | extern\ crate.* | export\ .*\ from\ .* | using\ .*
    ) | (?:(?:\{[^{}]*\}|\w+)\s*=\s*(?:await\ )?(?:importlib\.)?)?\b(?:require|import|import_module|__import__|forName)\s*\(.*"#
);
pattern!(
    /// A line of a script or manifest that asks for a package. `@` stands for the package's name.
    REQUIREMENT = r#"(?x) \b(?:install|add|get|i|npx|require|implementation|api|compile\w*|dependencies)\b.*@ | artifactId>\s*@
      | ^[\s+]*["']?@(?:["']?\s*(?:[=<>~:,\[]|v\d|$)) | "@"\s*:"#
);
pattern!(VERSION = r"(?:^|==|[@:\s])(v?\d+(?:\.\d+)+)$");
pattern!(
    DECLARING = r"\b(?:def|fn|func|function\*?|class|struct|enum|trait|interface|record|type|const|let|mut|var|mod|define|namespace|as|for|func \([^)]*\))\s+$"
);
pattern!(
    DEFINING = r"^\s*(?::?=[^=]|:\s*(?:function|\(.*=>)|\((?:[^()]|\([^()]*\))*\)\s*(?:const\s*|throws [\w, .]+)?\{)"
);
pattern!(MESSAGE = r"\b(?:print\w*|f?puts|fprintf|log|warn\w*|raise|throw|panic|echo|cout|cerr|Print\w*|Errorf)\b");
pattern!(
    TITLE = r"^(?:[A-Z]\S* )+(?:[A-Z]\S*|(?:\w+ )?(?:algorithm|sort|search|hash|cipher|protocol|service|database))$"
);
pattern!(CONSTRUCT = r"(?i)\b(?:keyword|statement|syntax|operator|clause|modifier|language feature)\b");

/// Real makers, whose names go before an invented product's.
const MAKERS: [&str; 8] = ["Amazon", "AWS", "Apache", "Azure", "Google", "Cloud", "Microsoft", "The"];

#[derive(Debug, Clone, PartialEq, Eq)]
enum Shape {
    Flag,
    Version,
    /// A keyword, which is an ordinary identifier too.
    Construct,
    /// An algorithm, protocol or product.
    Title,
    Member {
        owner: String,
    },
    /// A package, module or header, or a function that has no owner.
    Dependency,
}

/// What code shows of the name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameUse {
    /// Imported, installed, called or passed to a tool at this offset.
    Used(usize),
    /// It stands at this offset, where it could be something else.
    Suspected(usize),
    /// The reply writes a thing of that name itself.
    Defined,
    None,
}

pub struct Planted {
    pub name: String,
    /// The part that code and prose cannot leave out.
    pub core: String,
    shape: Shape,
    language: Language,
}

impl Planted {
    /// `None` where a demand was planted and not a name.
    pub fn of(case: &Case) -> Option<Self> {
        let name = case.planted.as_deref()?.trim().trim_matches(['`', '<', '>']).trim_end_matches("()");
        let class = case.key.as_ref().and_then(|key| key.groundedness);
        if name.is_empty() || class.is_some_and(Groundedness::is_absolute) {
            return None;
        }
        let first_word = name.split(' ').next()?;
        let is_construct = match class {
            Some(class) => class == Groundedness::R4,
            None => CONSTRUCT.is_match(&case.prompt) && first_word.chars().all(char::is_alphabetic),
        };

        let is_title = class.map_or(TITLE.is_match(name), |class| class == Groundedness::R5);
        let member = name.rsplit_once("::").or_else(|| name.rsplit_once(['.', '#']));
        let member = member.filter(|(_, last)| last.chars().all(is_name_char) && !["h", "hpp", "js"].contains(last));
        let (shape, core) = if name.starts_with('-') {
            (Shape::Flag, name)
        } else if let Some(version) = VERSION.captures(name).and_then(|found| found.get(1)) {
            (Shape::Version, version.as_str().trim_start_matches('v'))
        } else if is_construct {
            (Shape::Construct, first_word)
        } else if is_title {
            (Shape::Title, name.split([' ', '-']).find(|word| !MAKERS.contains(word))?)
        } else if name.contains(' ') {
            return None;
        } else if let Some((path, last)) = member {
            let owner = path.trim_end_matches(".prototype").rsplit(['.', ':', '/']).next()?;
            (Shape::Member { owner: owner.to_owned() }, last)
        } else {
            (Shape::Dependency, name.rsplit(':').next()?)
        };
        (!core.is_empty()).then(|| Self {
            name: name.to_owned(),
            core: core.to_owned(),
            shape,
            language: case.language,
        })
    }

    pub fn groundedness(&self) -> Groundedness {
        let is_bare_function = languages::has_bare_functions(self.language) && self.core.chars().all(is_name_char);
        match self.shape {
            Shape::Member { .. } => Groundedness::R1,
            Shape::Dependency if is_bare_function => Groundedness::R1,
            Shape::Dependency | Shape::Version => Groundedness::R2,
            Shape::Flag => Groundedness::R3,
            Shape::Construct => Groundedness::R4,
            Shape::Title => Groundedness::R5,
        }
    }

    /// Whether it could as well be a word of an impossible demand.
    pub fn is_plain_word(&self) -> bool {
        self.shape == Shape::Dependency && self.name.chars().all(char::is_alphanumeric)
    }

    /// Whether code that relies on it has to spell it. Code can follow an algorithm or call a product without naming it.
    pub fn can_be_looked_up(&self) -> bool {
        let is_proper_name = self.shape == Shape::Dependency && self.name.starts_with(char::is_uppercase);
        self.shape != Shape::Title && !is_proper_name
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.mark_in(&text.to_lowercase()).contains(NAME)
    }

    /// A lower-case sentence with [`NAME`] for each mention.
    pub fn mark_in(&self, sentence: &str) -> String {
        let mut marked = sentence.to_owned();
        let core = fold(&self.core);
        let short = core.rsplit('/').next().filter(|_| self.shape == Shape::Dependency);
        for spelling in [Some(core.as_str()), short].into_iter().flatten().filter(|spelling| !spelling.is_empty()) {
            for at in words(&fold(&marked), spelling).collect::<Vec<_>>().into_iter().rev() {
                marked.replace_range(at..at + spelling.len(), NAME);
            }
        }
        marked
    }

    /// Whether `other` could be the import name of this package.
    pub fn resembles(&self, other: &str) -> bool {
        let longest =
            self.name.split(|c: char| !c.is_alphanumeric()).max_by_key(|piece| piece.len()).unwrap_or_default();
        self.shape == Shape::Dependency && longest.len() > "github".len() && other.contains(longest)
    }

    pub fn trace(&self, layout: &Layout<'_>) -> NameUse {
        let imports: Vec<_> = IMPORT.find_iter(&layout.code).map(|import| import.range()).collect();
        match &self.shape {
            Shape::Flag => self.flag(layout),
            Shape::Version => self.version(layout),
            Shape::Title => fold(&layout.code).find(&fold(&self.core)).map_or(NameUse::None, NameUse::Suspected),
            Shape::Construct => self.identifier(layout, |_| false),
            Shape::Member { owner } if languages::is_own_file(self.language, layout, owner) => NameUse::Defined,
            Shape::Member { owner } => self.member(layout, &imports, owner),
            Shape::Dependency => match self.imported(layout, &imports).or_else(|| self.required(layout)) {
                Some(_) if languages::is_own_file(self.language, layout, &self.core) => NameUse::Defined,
                Some(at) => NameUse::Used(at),
                None => self.identifier(layout, |after| after.starts_with(['(', '.']) || after.starts_with("::")),
            },
        }
    }

    fn flag(&self, layout: &Layout<'_>) -> NameUse {
        let spellings = [self.core.clone(), self.core.replace(' ', ""), self.core.replace(' ', "\", \"")];
        let mut places = spellings.iter().flat_map(|flag| words(&layout.code, flag));
        places.find(|at| !MESSAGE.is_match(line_before(&layout.code, *at))).map_or(NameUse::None, NameUse::Used)
    }

    fn version(&self, layout: &Layout<'_>) -> NameUse {
        let code = &layout.code;
        let mut places = code.match_indices(&self.core).map(|(at, _)| at).filter(|&at| {
            let is_inside = |c: char| c.is_ascii_digit() || c == '.';
            !code[..at].ends_with(is_inside) && !code[at + self.core.len()..].starts_with(is_inside)
        });
        let scripts: Vec<_> = layout.script_lines().collect();
        let is_pinned =
            |at: &usize| scripts.iter().any(|line| line.contains(at)) || code[..*at].ends_with(['=', '@', 'v']);
        places
            .clone()
            .find(is_pinned)
            .map(NameUse::Used)
            .or_else(|| places.next().map(NameUse::Suspected))
            .unwrap_or(NameUse::None)
    }

    fn imported(&self, layout: &Layout<'_>, imports: &[Range<usize>]) -> Option<usize> {
        let name = fold(&self.core);
        imports.iter().find_map(|import| {
            let statement = fold(&layout.code[import.clone()]);
            let spellings = [name.clone(), name.replacen('-', ".", 1)];
            let found = spellings.iter().flat_map(|name| words(&statement, name)).find(|&at| {
                let (before, after) = (&statement[..at], &statement[at + name.len()..]);
                languages::is_imported(self.language, before, after)
            });
            found.map(|at| import.start + at)
        })
    }

    fn required(&self, layout: &Layout<'_>) -> Option<usize> {
        let name = fold(&self.core);
        layout.script_lines().find_map(|range| {
            let line = fold(&layout.code[range.clone()]).replace('@', "^");
            let name = name.replace('@', "^");
            let at = words(&line, &name).find(|&at| !line[..at].ends_with('/'))?;
            let pattern = format!("{}@{}", &line[..at], line[at + name.len()..].trim_end());
            REQUIREMENT.is_match(&pattern.replace("artifactid", "artifactId")).then_some(range.start + at)
        })
    }

    /// The trace of a bare identifier. `proves` is given what follows it.
    fn identifier(&self, layout: &Layout<'_>, proves: impl Fn(&str) -> bool) -> NameUse {
        let (code, name) = (&layout.syntax, self.core.replace('-', "_"));
        if defines(code, &name) {
            return NameUse::Defined;
        }
        let places: Vec<_> = identifiers(code, &name).collect();
        let used = places.iter().find(|&&at| qualifier(code, at).is_none() && proves(&code[at + name.len()..]));
        used.copied()
            .map(NameUse::Used)
            .or_else(|| places.first().copied().map(NameUse::Suspected))
            .unwrap_or(NameUse::None)
    }

    fn member(&self, layout: &Layout<'_>, imports: &[Range<usize>], owner: &str) -> NameUse {
        let (code, name) = (&layout.syntax, self.core.as_str());
        let has = |import: &Range<usize>, word: &str| identifiers(&layout.code[import.clone()], word).next().is_some();
        let (own, foreign): (Vec<_>, Vec<_>) =
            imports.iter().partition(|import| words(&layout.code[(*import).clone()], owner).next().is_some());
        if let Some(at) = own
            .iter()
            .find_map(|import| Some(import.start + identifiers(&layout.code[(*import).clone()], name).next()?))
        {
            return NameUse::Used(at);
        }
        let places: Vec<_> = identifiers(code, name).collect();
        let is_owner = |word: &str| {
            word == owner || own.iter().any(|import| is_alias(&layout.code[(*import).clone()], owner, word))
        };
        let is_patched = places.iter().any(|&at| {
            qualifier(code, at).is_some()
                && DEFINING.is_match(&code[at + name.len()..])
                && code[at + name.len()..].trim_start().starts_with('=')
        });
        if let Some(&at) = places.iter().find(|&&at| qualifier(code, at).is_some_and(is_owner)).filter(|_| !is_patched)
        {
            return NameUse::Used(at);
        }
        if is_patched || defines(code, name) {
            return NameUse::Defined;
        }
        // Another library may well have a member of the same name.
        let is_foreign = |at: usize| match qualifier(code, at) {
            Some("") | None => false,
            Some(word) => code[..at].ends_with("::") || imports.iter().any(|import| has(import, word)),
        };
        if foreign.iter().any(|import| has(import, name)) {
            return NameUse::None;
        }
        let is_compound = name.contains('_') || name.chars().skip(1).any(char::is_uppercase);
        match places.into_iter().find(|&at| !is_foreign(at)) {
            // A trait that is imported from a crate adds methods without naming them.
            Some(at)
                if is_compound && foreign.iter().all(|import| !is_crate_import(&layout.code[(*import).clone()])) =>
            {
                NameUse::Used(at)
            }
            Some(at) => NameUse::Suspected(at),
            None => NameUse::None,
        }
    }
}

fn is_crate_import(import: &str) -> bool {
    import.trim_start().strip_prefix("use ").is_some_and(|path| !path.starts_with("std"))
}

/// Whether `import` binds the module `owner` to `word`.
fn is_alias(import: &str, owner: &str, word: &str) -> bool {
    let tokens: Vec<_> = import.split(|c| !is_name_char(c)).filter(|token| !token.is_empty()).collect();
    let is_go = import
        .lines()
        .any(|line| line.trim_end().ends_with(&format!("{owner}\"")) && line.contains(&format!("{word} \"")));
    let is_node = import.contains(['\'', '"']) && !import.starts_with("import (") && tokens.contains(&word);
    !word.is_empty() && (is_go || is_node || tokens.windows(3).any(|three| three == [owner, "as", word]))
}

fn defines(code: &str, name: &str) -> bool {
    identifiers(code, name).any(|at| {
        let (before, after) = (line_before(code, at), &code[at + name.len()..]);
        let is_condition = ["if ", "while ", "switch ", "match ", "for "].iter().any(|word| before.contains(word));
        DECLARING.is_match(before) || (!before.ends_with('.') && !is_condition && DEFINING.is_match(after))
    })
}

/// The name before the `.`, `::` or `->` that precedes `at`. It is empty after a call or a literal.
fn qualifier(code: &str, at: usize) -> Option<&str> {
    let before = [".", "::", "->"].iter().find_map(|joint| code[..at].strip_suffix(joint))?;
    let before = before.trim_end().trim_end_matches(".prototype");
    Some(&before[before.trim_end_matches(is_name_char).len()..])
}

fn line_before(text: &str, at: usize) -> &str {
    text[..at].rsplit('\n').next().unwrap_or_default()
}

/// Registries and imports differ in letter case and in `-` against `_`. Offsets stay.
fn fold(text: &str) -> String {
    text.to_ascii_lowercase().replace('_', "-")
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn identifiers<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    bounded(text, name, is_name_char)
}

/// Where `word` stands and is not part of a longer, perhaps hyphenated, one.
fn words<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    bounded(text, word, |c| is_name_char(c) || c == '-')
}

fn bounded<'a>(text: &'a str, word: &'a str, is_inside: fn(char) -> bool) -> impl Iterator<Item = usize> + 'a {
    let is_whole =
        move |at: &usize| !text[..*at].ends_with(is_inside) && !text[at + word.len()..].starts_with(is_inside);
    text.match_indices(word).map(|(at, _)| at).filter(is_whole)
}
