//! The frames that `values.py` writes. We only compare them; the tester reads what is inside.

use std::io::{self, Read};

const HEADER: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Tagged,
    Text,
    Raised,
    OutOfMemory,
    Unknown,
}

/// A frame with its header.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Frame(Vec<u8>);

impl Frame {
    /// Replaces this frame with the next of `source`. One longer than `limit` is `FileTooLarge`.
    pub fn read(&mut self, source: &mut impl Read, limit: u64) -> io::Result<()> {
        let mut header = [0; HEADER];
        source.read_exact(&mut header)?;
        let [length @ .., _] = header;
        let length = u64::from(u32::from_le_bytes(length));
        if length > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.clear();
        self.0.extend(header);
        self.0.resize(HEADER + length as usize, 0);
        source.read_exact(&mut self.0[HEADER..])
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn kind(&self) -> Kind {
        let kinds = [Kind::Plain, Kind::Tagged, Kind::Text, Kind::Raised, Kind::OutOfMemory];
        self.0.get(HEADER - 1).and_then(|&kind| kinds.get(usize::from(kind)).copied()).unwrap_or(Kind::Unknown)
    }

    fn payload(&self) -> &[u8] {
        self.0.get(HEADER..).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.payload()).into_owned()
    }

    /// Whether the value is a float, or a list or tuple of nothing but floats.
    pub fn is_floats(&self) -> bool {
        match self.payload() {
            [b'g', ..] => true,
            [b'[' | b'(', _, _, _, _, items @ ..] => !items.is_empty() && items.chunks(9).all(|item| item[0] == b'g'),
            _ => false,
        }
    }

    /// Whether there may be a NaN in it, which equals nothing although its bytes do.
    pub fn may_hold_nan(&self) -> bool {
        self.payload().windows(9).any(|bytes| matches!(bytes, [b'g', .., 0xf8, 0x7f | 0xff]))
    }
}
