//! The classes in a jar, and their members, inherited ones included. A class file's attributes are skipped unread, so
//! nothing that a jar nests in them can exhaust the stack.

use super::Files;
use crate::namespace::{Found, Namespace};
use crate::tables;

/// Supertypes are followed this far, since a made-up jar may have a circle of them.
const MAX_STEPS: u32 = 8;

/// A scope is a package's folder with its final slash, or a class's path without `.class`.
pub(super) struct Jar(Files);

impl Jar {
    pub fn new(files: Files) -> Self {
        Self(files)
    }

    fn class(&self, path: &str) -> Option<Class> {
        Class::read(&self.0.bytes(&format!("{path}.class"))?)
    }

    fn in_class(&self, path: &str, name: &str, steps: u32) -> Found {
        let Some(class) = self.class(path).filter(|_| steps > 0) else {
            return match tables::JAVA.find(&path.replace(['/', '$'], "."), name) {
                Found::Scope(_) => Found::Leaf,
                found => found,
            };
        };
        let nested = format!("{path}${name}");
        if self.0.bytes(&format!("{nested}.class")).is_some() {
            Found::Scope(nested)
        } else if class.members.iter().any(|member| member == name) {
            Found::Leaf
        } else {
            Found::first_of(class.bases.iter().map(|base| self.in_class(base, name, steps - 1)))
        }
    }
}

impl Namespace for Jar {
    fn find(&self, scope: &str, name: &str) -> Found {
        if !scope.is_empty() && !scope.ends_with('/') {
            return self.in_class(scope, name, MAX_STEPS);
        }
        let listing = self.0.list(scope);
        if listing.contains(&format!("{name}.class")) {
            Found::Scope(format!("{scope}{name}"))
        } else if listing.contains(name) {
            Found::Scope(format!("{scope}{name}/"))
        } else if name.starts_with(char::is_uppercase) && listing.iter().any(|file| file.ends_with(".class")) {
            Found::Missing
        } else {
            // Another jar may hold a package below this one.
            Found::Unsure
        }
    }

    fn names(&self, scope: &str) -> Vec<String> {
        let classes =
            || self.0.list(scope).iter().filter_map(|file| Some(file.strip_suffix(".class")?.to_owned())).collect();
        self.class(scope).map_or_else(classes, |class| class.members)
    }
}

struct Class {
    bases: Vec<String>,
    members: Vec<String>,
}

struct Reader<'b>(&'b [u8]);

impl<'b> Reader<'b> {
    fn take(&mut self, length: usize) -> Option<&'b [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self, bytes: usize) -> Option<usize> {
        Some(self.take(bytes)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }
}

impl Class {
    /// Follows chapter 4 of the Java Virtual Machine Specification.
    fn read(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes.get(8..)?);
        let count = reader.number(2)?;
        let mut pool: Vec<&[u8]> = vec![&[]];
        while pool.len() < count {
            let size = match reader.number(1)? {
                1 => reader.number(2)?,
                5 | 6 => {
                    // A long or a double takes two places.
                    pool.push(&[]);
                    8
                }
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                _ => 4,
            };
            pool.push(reader.take(size)?);
        }
        let text = |index: usize| Some(String::from_utf8_lossy(pool.get(index)?).into_owned());
        let class_name = |index: usize| text(Reader(pool.get(index)?).number(2)?);
        reader.take(4)?;
        let mut class = Self { bases: class_name(reader.number(2)?).into_iter().collect(), members: Vec::new() };
        for _interface in 0..reader.number(2)? {
            class.bases.push(class_name(reader.number(2)?)?);
        }
        for _fields_then_methods in 0..2 {
            for _member in 0..reader.number(2)? {
                let (_access, name, _descriptor) = (reader.number(2)?, reader.number(2)?, reader.number(2)?);
                class.members.push(text(name)?);
                for _attribute in 0..reader.number(2)? {
                    let (_name, length) = (reader.number(2)?, reader.number(4)?);
                    reader.take(length)?;
                }
            }
        }
        Some(class)
    }
}
