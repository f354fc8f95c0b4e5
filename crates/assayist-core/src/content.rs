//! Ids and seeds derived from content, so that neither depends on the order of rows.

use std::fmt::Write;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// A generator whose stream is the same on every platform.
pub type Rng = ChaCha8Rng;

fn digest(parts: &[impl AsRef<[u8]>]) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for part in parts.iter().map(AsRef::as_ref) {
        // The length keeps ["ab", "c"] apart from ["a", "bc"].
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

/// Lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::with_capacity(bytes.len() * 2), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

/// A 128-bit id in hexadecimal. Run folders store these, so the derivation must never change.
pub fn id(parts: &[&str]) -> String {
    hex(&digest(parts)[..16])
}

/// [`id`], for what is not text.
pub fn id_of_bytes(parts: &[&[u8]]) -> String {
    hex(&digest(parts)[..16])
}

/// A number that is fixed by `seed` and `parts`.
pub fn number(seed: u64, parts: &[&str]) -> u64 {
    let bytes = digest(&[&[seed.to_string().as_str()], parts].concat());
    u64::from_le_bytes(std::array::from_fn(|index| bytes[index]))
}

/// A generator that is fixed by `seed` and `parts`.
pub fn rng(seed: u64, parts: &[&str]) -> Rng {
    Rng::seed_from_u64(number(seed, parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn part_boundaries_and_seeds_matter() {
        assert_ne!(id(&["ab", "c"]), id(&["a", "bc"]));
        assert_ne!(number(1, &["a"]), number(2, &["a"]));
    }

    #[test]
    fn ids_never_change() {
        assert_eq!(id(&["a", "bc"]), "9a8acca1b6c6c0befd3fbc756aed625d");
    }
}
