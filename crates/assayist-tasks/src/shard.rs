//! Deals the tasks of a set out to several machines, the same way whatever the order of its rows.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use assayist_core::content;

/// Part `I` of `N`, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub fn index(self) -> usize {
        self.index
    }

    pub fn count(self) -> usize {
        self.count
    }

    /// Whether the item at `position` of an agreed order is this shard's.
    pub fn holds(self, position: usize) -> bool {
        position % self.count == self.index
    }

    /// This shard's ids. They are dealt out in the order of their hashes, so shards differ in size by one at most,
    /// and the order of `ids` does not matter.
    pub fn select<'a>(self, ids: impl IntoIterator<Item = &'a str>) -> HashSet<String> {
        let mut ids: Vec<_> = ids.into_iter().map(|id| (content::number(0, &["shard", id]), id)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.iter().enumerate().filter(|(position, _)| self.holds(*position)).map(|(_, (_, id))| (*id).into()).collect()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse()));
        match numbers {
            Some((Ok(index), Ok(count))) if index < count => Ok(Self { index, count }),
            _ => Err("a shard is I/N with I from 0 to N-1, such as 0/4".to_owned()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_are_even_complete_and_independent_of_order() {
        let ids: Vec<String> = (0..103).map(|number| format!("t/{number}")).collect();
        let mut all = HashSet::new();
        for index in 0..4 {
            let shard = Shard { index, count: 4 };
            let part = shard.select(ids.iter().map(String::as_str));
            assert_eq!(part, shard.select(ids.iter().rev().chain(&ids).map(String::as_str)));
            assert_eq!(part.len(), if index < 3 { 26 } else { 25 });
            all.extend(part);
        }
        assert_eq!(all.len(), ids.len());
    }

    #[test]
    fn shards_count_from_zero() {
        assert_eq!("0/4".parse::<Shard>().unwrap().to_string(), "0/4");
        for wrong in ["4/4", "0/0", "-1/4", "1", "a/b"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }
}
