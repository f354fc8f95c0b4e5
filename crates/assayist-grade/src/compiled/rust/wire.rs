//! Carries arguments and results between the tests and the sample. The pipes are described in apart.rs.
//!
//! Each value is a letter for its kind, and then its bytes. A proxy with a type that is not here does not compile, and
//! its tests run together. Numbers of all widths travel alike, since the sample's signature need not be the task's.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fs::File;
use std::hash::Hash;
use std::io::{BufReader, BufWriter, Read, Write};
use std::sync::Mutex;

pub struct Wire {
    incoming: BufReader<File>,
    outgoing: BufWriter<File>,
}

pub trait Put {
    fn put(&self, wire: &mut Wire);
}

pub trait Get {
    fn get(wire: &mut Wire) -> Self;
}

fn mismatch() -> ! {
    let _ = std::fs::write("failure", "the result does not have the type that the task declares");
    std::process::exit(1)
}

impl Wire {
    fn open(incoming: &str, outgoing: &str) -> Self {
        let incoming = BufReader::new(File::open(incoming).unwrap());
        Self { incoming, outgoing: BufWriter::new(File::options().write(true).open(outgoing).unwrap()) }
    }

    fn write(&mut self, kind: u8, number: i128) {
        self.outgoing.write_all(&[kind]).unwrap();
        self.outgoing.write_all(&number.to_le_bytes()).unwrap();
    }

    fn read(&mut self, kind: u8) -> i128 {
        let mut bytes = [0; 17];
        if self.incoming.read_exact(&mut bytes).is_err() {
            std::process::exit(0)
        }
        if bytes[0] != kind {
            mismatch()
        }
        i128::from_le_bytes(bytes[1..].try_into().unwrap())
    }
}

/// For the tests: `exchange` puts the arguments, calls [`send`] and gets the result.
pub fn call(exchange: &mut dyn FnMut(&mut Wire)) {
    static WIRE: Mutex<Option<Wire>> = Mutex::new(None);
    let mut wire = WIRE.lock().unwrap();
    let wire = wire.get_or_insert_with(|| Wire::open(".answers", ".calls"));
    wire.write(b'(', 0);
    exchange(wire);
}

pub fn send(wire: &mut Wire) {
    let _ = std::io::stdout().flush();
    wire.outgoing.flush().unwrap();
}

/// For the sample: answers calls until there are no more.
pub fn serve(answer: fn(&mut Wire)) {
    let mut wire = Wire::open(".calls", ".answers");
    loop {
        wire.read(b'(');
        answer(&mut wire);
        send(&mut wire);
    }
}

macro_rules! scalars {
    ($kind:literal, $($name:ty),*; $to:expr, $from:expr) => {$(
        impl Put for $name {
            fn put(&self, wire: &mut Wire) {
                let to: fn($name) -> i128 = $to;
                wire.write($kind, to(*self))
            }
        }
        impl Get for $name {
            fn get(wire: &mut Wire) -> Self {
                let from: fn(i128) -> Option<$name> = $from;
                from(wire.read($kind)).unwrap_or_else(|| mismatch())
            }
        }
    )*};
}
scalars!(b'i', i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize; |n| n as i128, |n| n.try_into().ok());
scalars!(b'i', u128; |n| n as i128, |n| Some(n as u128));
scalars!(b'b', bool; i128::from, |n| Some(n != 0));
scalars!(b'c', char; |c| c as i128, |n| char::from_u32(n as u32));
scalars!(b'f', f64; |x| x.to_bits().into(), |n| Some(f64::from_bits(n as u64)));
// By its digits, so that 0.1 is still the literal 0.1 at the other width.
scalars!(b'f', f32; |x| x.to_string().parse::<f64>().unwrap().to_bits().into(), |n| Some(f64::from_bits(n as u64) as f32));
scalars!(b'u', (); |()| 0, |_| Some(()));

impl Put for str {
    fn put(&self, wire: &mut Wire) {
        wire.write(b'"', self.len() as i128);
        wire.outgoing.write_all(self.as_bytes()).unwrap();
    }
}

impl Put for String {
    fn put(&self, wire: &mut Wire) {
        self.as_str().put(wire)
    }
}

impl Get for String {
    fn get(wire: &mut Wire) -> Self {
        let (length, mut text) = (wire.read(b'"') as u64, String::new());
        wire.incoming.by_ref().take(length).read_to_string(&mut text).unwrap_or_else(|_| mismatch());
        text
    }
}

macro_rules! collections {
    ($([$($item:ident),*] $name:ty, $element:ty $(where $key:ident: [$($bound:tt)*])?;)*) => {$(
        impl<$($item: Put),*> Put for $name {
            fn put(&self, wire: &mut Wire) {
                wire.write(b'[', self.len() as i128);
                for item in self {
                    item.put(wire);
                }
            }
        }
        impl<$($item: Get),*> Get for $name $(where $key: $($bound)*)? {
            fn get(wire: &mut Wire) -> Self {
                (0..wire.read(b'[')).map(|_| <$element>::get(wire)).collect()
            }
        }
    )*};
}
collections! {
    [T] Vec<T>, T;
    [T] VecDeque<T>, T;
    [T] HashSet<T>, T where T: [Eq + Hash];
    [T] BTreeSet<T>, T where T: [Ord];
    [K, V] HashMap<K, V>, (K, V) where K: [Eq + Hash];
    [K, V] BTreeMap<K, V>, (K, V) where K: [Ord];
}

impl<T: Put> Put for [T] {
    fn put(&self, wire: &mut Wire) {
        wire.write(b'[', self.len() as i128);
        self.iter().for_each(|item| item.put(wire));
    }
}

impl<T: Put, const N: usize> Put for [T; N] {
    fn put(&self, wire: &mut Wire) {
        self.as_slice().put(wire)
    }
}

impl<T: Get, const N: usize> Get for [T; N] {
    fn get(wire: &mut Wire) -> Self {
        <Vec<T> as Get>::get(wire).try_into().unwrap_or_else(|_| mismatch())
    }
}

impl<T: Put + ?Sized> Put for &T {
    fn put(&self, wire: &mut Wire) {
        T::put(self, wire)
    }
}

impl<T: Get> Get for &T {
    fn get(wire: &mut Wire) -> Self {
        Box::leak(Box::new(T::get(wire)))
    }
}

impl<T: Get> Get for &[T] {
    fn get(wire: &mut Wire) -> Self {
        <Vec<T> as Get>::get(wire).leak()
    }
}

impl Get for &str {
    fn get(wire: &mut Wire) -> Self {
        <String as Get>::get(wire).leak()
    }
}

impl<T: Put> Put for Option<T> {
    fn put(&self, wire: &mut Wire) {
        wire.write(b'?', self.is_some().into());
        if let Some(value) = self {
            value.put(wire);
        }
    }
}

impl<T: Get> Get for Option<T> {
    fn get(wire: &mut Wire) -> Self {
        (wire.read(b'?') != 0).then(|| T::get(wire))
    }
}

impl<T: Put, E: Put> Put for Result<T, E> {
    fn put(&self, wire: &mut Wire) {
        wire.write(b'!', self.is_ok().into());
        match self {
            Ok(value) => value.put(wire),
            Err(error) => error.put(wire),
        }
    }
}

impl<T: Get, E: Get> Get for Result<T, E> {
    fn get(wire: &mut Wire) -> Self {
        if wire.read(b'!') != 0 { Ok(T::get(wire)) } else { Err(E::get(wire)) }
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Put),*> Put for ($($part,)*) {
            fn put(&self, wire: &mut Wire) {
                $(self.$index.put(wire);)*
            }
        }
        impl<$($part: Get),*> Get for ($($part,)*) {
            fn get(wire: &mut Wire) -> Self {
                ($($part::get(wire),)*)
            }
        }
    )*};
}
tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

/// Never called. A build without optimisation takes the generic code that a library has, instead of making its own.
pub fn build_the_commonest_types_once(wire: &mut Wire) {
    fn use_all<T: Put + Get + Clone + PartialEq + std::fmt::Debug>(wire: &mut Wire) {
        let (mut items, item) = (<Vec<T> as Get>::get(wire), T::get(wire));
        items.push(item.clone());
        assert_eq!(items.clone(), vec![item]);
        items.put(wire);
        items.into_iter().for_each(drop);
    }
    use_all::<isize>(wire);
    use_all::<f64>(wire);
    use_all::<String>(wire);
    use_all::<Vec<isize>>(wire);
}
