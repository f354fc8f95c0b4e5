//! Lists of byte strings, each after its length: how we talk to our own Python code.

use std::io;

pub fn join<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<Vec<u8>> {
    let mut joined = Vec::new();
    for part in parts {
        joined.extend(u32::try_from(part.len()).map_err(io::Error::other)?.to_le_bytes());
        joined.extend(part);
    }
    Ok(joined)
}

/// Stops at the first part that is cut short.
pub fn split(mut joined: &[u8]) -> Vec<Vec<u8>> {
    let mut parts = Vec::new();
    while let Some((length, rest)) = joined.split_first_chunk()
        && let Some((part, rest)) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)
    {
        parts.push(part.to_vec());
        joined = rest;
    }
    parts
}
