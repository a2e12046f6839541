//! One pass over a value that gives its hash, its size on the wire and, on request, its type.

use std::any::type_name;
use std::fmt;

use serde::{Serialize, Serializer, ser};

/// A value's hash and its size on the simulated wire, the same on every platform.
///
/// A number weighs its width, a variant tag or an `Option` one byte, and a length four.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::Digest;
///
/// assert_eq!(Digest::of(&vec![0_u32; 10]).bytes(), 4 + 10 * 4);
/// assert_ne!(Digest::of(&(1, 2)).hash(), Digest::of(&(2, 1)).hash());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest {
    hash: u64,
    bytes: u64,
}

/// Marks a digest that stands in for a value.
const READY_MADE: &str = "$sandtable::Digest";
/// Marks a variant that is only there to be named in a type path, and weighs nothing.
pub(super) const WEIGHTLESS: &str = "$sandtable::Label";
/// Marks a signed number of bytes.
pub(super) const WEIGHT: &str = "$sandtable::Weight";
/// The key of each message in a bundle.
pub(super) const PART: &str = "$sandtable::Bundle";
/// Stands between the paths of a bundle's messages.
const AND: &str = "+";
const CHAINED_WORDS: u64 = 12;
const SPREAD: u64 = 0xd6e8_feb8_6659_fd93;

/// Whether this is the digesting serializer. Serde has no way to ask, and a `TypeId` needs
/// `'static`.
pub(super) fn is_digesting<S: Serializer>() -> bool {
    type_name::<S::Error>() == type_name::<Unserializable>()
}

impl Digest {
    /// Digests a value.
    ///
    /// # Panics
    /// If the value's `Serialize` fails.
    #[inline]
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        Walk::<false>::over(value).digest
    }

    /// The hash. It is not cryptographic.
    pub fn hash(self) -> u64 {
        self.hash
    }

    /// The size in bytes.
    pub fn bytes(self) -> u64 {
        self.bytes
    }

    pub(super) fn weighing(bytes: u64) -> Self {
        Self { hash: bytes, bytes }
    }

    /// The digest of bytes that go on the wire as they are, with no length before them.
    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        Self { bytes: bytes.len() as u64, ..Self::of(bytes) }
    }

    /// Gives this digest to the digesting serializer, and `value` to any other.
    pub(super) fn serialize_instead_of<S: Serializer>(
        self,
        value: &impl Serialize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        if is_digesting::<S>() {
            let packed = u128::from(self.hash) << 64 | u128::from(self.bytes);
            serializer.serialize_newtype_struct(READY_MADE, &packed)
        } else {
            value.serialize(serializer)
        }
    }
}

/// Folds one word into a hash.
#[inline]
#[doc(hidden)]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

/// A hash of some words, in their order.
#[inline]
pub(crate) fn hash_of<const N: usize>(words: [u64; N]) -> u64 {
    words.into_iter().fold(N as u64, |hash, word| mix(mix(hash, 0), word))
}

/// A hash that is only ever compared with others of the same process.
#[expect(clippy::disallowed_types, reason = "no result depends on its value")]
pub(crate) fn hash_by_std<T: std::hash::Hash>(value: &T) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// A message's enum variants from the outside in, such as `Data::Routed::Publish`.
///
/// The path goes on through a newtype variant or a field named `body`.
#[doc(hidden)]
pub fn type_path<T: Serialize>(value: &T) -> String {
    let path = variants_of(value);
    if path.is_empty() { short_type_name::<T>().to_owned() } else { join_path(&path) }
}

/// The type path and size of each message in a value. Those of a bundle share its head, by size.
pub(crate) fn parts_of<T: Serialize>(value: &T) -> Vec<(String, u64)> {
    let Walk { digest, path, sizes, .. } = Walk::<true>::over(value);
    if sizes.len() < 2 {
        return vec![(type_path(value), digest.bytes)];
    }
    let paths = Vec::from_iter(path.split(|&name| name == AND));
    let size = |place: usize| u128::from(sizes.get(place).map_or(1, |&size| size.max(1)));
    let (mut bytes_left, mut size_left) = (digest.bytes, (0..paths.len()).map(size).sum::<u128>());
    let part = |(place, path): (usize, &[&str])| {
        let bytes = (u128::from(bytes_left) * size(place) / size_left) as u64;
        (bytes_left, size_left) = (bytes_left - bytes, size_left - size(place));
        (path.join("::"), bytes)
    };
    paths.into_iter().enumerate().map(part).collect()
}

pub(super) fn join_path(variants: &[&str]) -> String {
    Vec::from_iter(variants.split(|&name| name == AND).map(|path| path.join("::"))).join(" + ")
}

pub(super) fn variants_of<T: Serialize>(value: &T) -> Vec<&'static str> {
    Walk::<true>::skim(value).path
}

/// A hash of what sort of value it is: its variants, its flags, and which of its own fields are
/// empty. Numbers and text do not count.
pub(crate) fn form_of<T: Serialize>(value: &T) -> u64 {
    Walk::<true>::skim(value).form
}

#[doc(hidden)]
pub fn short_type_name<T: ?Sized>() -> &'static str {
    let name = type_name::<T>();
    if name.starts_with(['(', '[']) {
        return name;
    }
    let bare = name.split('<').next().unwrap_or(name);
    bare.rsplit(':').next().unwrap_or(bare)
}

#[derive(Debug)]
struct Unserializable(String);

impl fmt::Display for Unserializable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unserializable {}

impl ser::Error for Unserializable {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self(cause.to_string())
    }
}

/// What the next number of 128 bits stands for.
enum Special {
    ReadyMade,
    Weight,
}

type Done = Result<(), Unserializable>;

struct Walk<const PATH: bool> {
    digest: Digest,
    words: u64,
    next: Option<Special>,
    path: Vec<&'static str>,
    /// How many fields and elements that are off the path enclose the present value.
    off_path: u32,
    /// How much of the path the messages of a bundle share.
    shared: Option<usize>,
    /// The size of each of those messages.
    sizes: Vec<u64>,
    /// Whether to pass over what lies deeper than the fields beside the path.
    skims: bool,
    form: u64,
}

impl<const PATH: bool> Walk<PATH> {
    #[inline]
    fn over<T: Serialize + ?Sized>(value: &T) -> Self {
        Self::through(value, false)
    }

    fn skim<T: Serialize + ?Sized>(value: &T) -> Self {
        Self::through(value, true)
    }

    #[inline]
    fn through<T: Serialize + ?Sized>(value: &T, skims: bool) -> Self {
        let digest = Digest { hash: 0, bytes: 0 };
        let (path, sizes) = (Vec::new(), Vec::new());
        let mut walk = Self {
            digest,
            words: 0,
            next: None,
            path,
            off_path: 0,
            shared: None,
            sizes,
            skims,
            form: 0,
        };
        if let Err(cause) = value.serialize(&mut walk) {
            panic!("a {} could not be serialized: {cause}", type_name::<T>());
        }
        walk
    }

    #[inline]
    fn word(&mut self, word: u64, bytes: u64) -> Done {
        // In a chain each product waits for the last, so a long value's other words are summed.
        self.words += 1;
        self.digest.hash = match self.words {
            ..=CHAINED_WORDS => mix(self.digest.hash, word),
            place => self.digest.hash.wrapping_add(mix(place.wrapping_mul(SPREAD), word)),
        };
        self.digest.bytes = self.digest.bytes.saturating_add(bytes);
        Ok(())
    }

    /// A word that is part of the value's form too.
    #[inline]
    fn tag(&mut self, word: u64) -> Done {
        if PATH {
            self.form = mix(self.form, word);
        }
        self.word(word, 1)
    }

    /// The form takes the name, since a label's variants all have one index.
    fn add_to_path(&mut self, name: &'static str) {
        self.path.push(name);
        self.form = mix(
            self.form,
            name.bytes().fold(0, |word: u64, it| word.rotate_left(7) ^ u64::from(it)),
        );
    }

    #[inline]
    fn variant(&mut self, index: u32, name: &'static str) -> Result<&mut Self, Unserializable> {
        if PATH && self.off_path == 0 {
            self.add_to_path(name);
        }
        self.tag(index.into()).map(|()| self)
    }

    #[inline]
    fn inside<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Done {
        let (is_part, before) = (PATH && key == PART && self.off_path == 0, self.digest.bytes);
        if is_part {
            match self.shared {
                Some(shared) => {
                    self.add_to_path(AND);
                    self.path.extend_from_within(..shared);
                }
                None => self.shared = Some(self.path.len()),
            }
        }
        let leaves_path = u32::from(PATH && key != "body" && key != PART);
        if PATH && self.skims && self.off_path + leaves_path > 1 {
            return Ok(());
        }
        self.off_path += leaves_path;
        value.serialize(&mut *self)?;
        self.off_path -= leaves_path;
        if is_part {
            self.sizes.push(self.digest.bytes.saturating_sub(before));
        }
        Ok(())
    }
}

struct Text<'a, const PATH: bool> {
    walk: &'a mut Walk<PATH>,
    word: u64,
    bytes: u64,
}

impl<const PATH: bool> fmt::Write for Text<'_, PATH> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            (self.word, self.bytes) = (self.word << 8 | u64::from(byte), self.bytes + 1);
            if self.bytes.is_multiple_of(8) {
                self.walk.word(std::mem::take(&mut self.word), 8).map_err(|_| fmt::Error)?;
            }
        }
        Ok(())
    }
}

macro_rules! numbers {
    ($($method:ident: $number:ty),*) => {$(
        #[inline]
        fn $method(self, value: $number) -> Done {
            self.word(value as u64, size_of::<$number>() as u64)
        }
    )*};
}

#[rustfmt::skip]
impl<const PATH: bool> Serializer for &mut Walk<PATH> {
    type Ok = ();
    type Error = Unserializable;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    numbers!(serialize_char: char);
    numbers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    numbers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);

    #[inline]
    fn serialize_u128(self, value: u128) -> Done {
        match self.next.take() {
            Some(Special::ReadyMade) => self.word((value >> 64) as u64, value as u64),
            Some(Special::Weight) => {
                self.digest.bytes = self.digest.bytes.saturating_add_signed(value as i64);
                self.word(value as u64, 0)
            }
            None => {
                self.word((value >> 64) as u64, 8)?;
                self.word(value as u64, 8)
            }
        }
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        let (words, rest) = bytes.as_chunks();
        words.iter().try_for_each(|&word| self.word(u64::from_be_bytes(word), 8))?;
        if !rest.is_empty() {
            let word = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
            self.word(word, rest.len() as u64)?;
        }
        self.word(bytes.len() as u64, 4)
    }

    /// The same as `serialize_str` of the text, which is never built.
    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Done {
        let mut text = Text { walk: self, word: 0, bytes: 0 };
        fmt::write(&mut text, format_args!("{value}")).map_err(ser::Error::custom)?;
        let Text { word, bytes, .. } = text;
        if bytes % 8 > 0 {
            self.word(word, bytes % 8)?;
        }
        self.word(bytes, 4)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Done {
        self.next = match name {
            READY_MADE => Some(Special::ReadyMade),
            WEIGHT => Some(Special::Weight),
            _ => None,
        };
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, of: &'static str, index: u32, name: &'static str, value: &T) -> Done {
        self.variant(index, name)?;
        self.digest.bytes -= u64::from(of == WEIGHTLESS);
        value.serialize(self)
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Self, Unserializable> {
        if PATH {
            self.form = mix(self.form, u64::from(len == Some(0)));
        }
        self.word(len.unwrap_or(0) as u64, 4).map(|()| self)
    }

    fn serialize_i128(self, value: i128) -> Done { self.serialize_u128(value as u128) }
    fn serialize_f32(self, value: f32) -> Done { self.word(value.to_bits().into(), 4) }
    fn serialize_f64(self, value: f64) -> Done { self.word(value.to_bits(), 8) }
    fn serialize_str(self, text: &str) -> Done { self.serialize_bytes(text.as_bytes()) }
    fn serialize_bool(self, value: bool) -> Done { self.tag(value.into()) }
    fn serialize_none(self) -> Done { self.tag(0) }
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done { self.tag(1)?; self.inside("", value) }
    fn serialize_unit(self) -> Done { Ok(()) }
    fn serialize_unit_struct(self, _: &'static str) -> Done { Ok(()) }
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Done { self.variant(index, name).map(drop) }
    fn serialize_map(self, len: Option<usize>) -> Result<Self, Unserializable> { self.serialize_seq(len) }
    fn serialize_tuple(self, _: usize) -> Result<Self, Unserializable> { Ok(self) }
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Unserializable> { Ok(self) }
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Unserializable> { Ok(self) }
    fn serialize_tuple_variant(self, _: &'static str, index: u32, name: &'static str, _: usize) -> Result<Self, Unserializable> { self.variant(index, name) }
    fn serialize_struct_variant(self, _: &'static str, index: u32, name: &'static str, _: usize) -> Result<Self, Unserializable> { self.variant(index, name) }
    fn is_human_readable(&self) -> bool { false }
}

macro_rules! compounds {
    ($($compound:ident { $($method:ident($($key:ident)?)),+ })*) => {$(
        impl<const PATH: bool> ser::$compound for &mut Walk<PATH> {
            type Ok = ();
            type Error = Unserializable;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Done {
                self.inside([$($key,)? ""][0], value)
            })+

            #[inline]
            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(key) }
    SerializeStructVariant { serialize_field(key) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::actor::{Label, Padding, Shared};

    #[derive(Serialize)]
    enum Outer {
        Wrapped(Inner),
        Framed { other: Inner, body: Inner },
    }

    #[derive(Serialize)]
    enum Inner {
        Ping,
        Pong(u32),
    }

    #[test]
    fn sizes_follow_the_stated_rule() {
        assert_eq!(Digest::of(&(1_u64, 2_u32, 3_u8, 4_u128)).bytes(), 29);
        assert_eq!(Digest::of(&Outer::Wrapped(Inner::Pong(1))).bytes(), 6);
        assert_eq!(Digest::of(&vec![Some(1_u16), None]).bytes(), 8);
        assert_eq!(Digest::of("ten bytes!").bytes(), 14);
        assert_eq!(Digest::of(&Padding(125_000)).bytes(), 125_000);
    }

    #[test]
    fn similar_values_hash_apart() {
        let hash = |value: &[&[u8]]| Digest::of(value).hash();
        assert_ne!(hash(&[&[1], &[2]]), hash(&[&[1, 2], &[]]));
        assert_ne!(hash(&[&[1, 2]]), hash(&[&[2, 1]]));
        let long = |one: usize, other: usize| {
            let mut words = [0_u64; 32];
            (words[one], words[other]) = (1, 2);
            Digest::of(&words).hash()
        };
        let pairs = (0..32).flat_map(|one| (0..32).map(move |other| (one, other)));
        let hashes = pairs.filter(|(one, other)| one != other).map(|(one, other)| long(one, other));
        assert_eq!(std::collections::BTreeSet::from_iter(hashes).len(), 32 * 31);
        assert_ne!(Digest::of(&0.0_f64), Digest::of(&-0.0_f64));
    }

    #[test]
    fn a_shared_payload_weighs_and_prints_as_its_content() {
        let shared = Shared::new(vec![7_u32; 100]);
        assert_eq!(Digest::of(&shared).bytes(), 404);
        assert_ne!(Digest::of(&shared), Digest::of(&Shared::new(vec![8_u32; 100])));
        assert_eq!(serde_json::to_string(&Shared::new([1, 2])).unwrap(), "[1,2]");
    }

    #[test]
    fn a_type_is_the_path_of_variants() {
        assert_eq!(type_path(&Outer::Wrapped(Inner::Pong(1))), "Wrapped::Pong");
        let framed = Outer::Framed { other: Inner::Pong(1), body: Inner::Ping };
        assert_eq!(type_path(&framed), "Framed::Ping");
        assert_eq!(type_path(&vec![Inner::Ping]), "Vec");
    }

    #[test]
    fn a_form_tells_variants_flags_and_emptiness_apart_but_not_numbers() {
        assert_eq!(
            form_of(&(Inner::Pong(1), true, vec![1])),
            form_of(&(Inner::Pong(2), true, vec![2, 3]))
        );
        let forms = [
            (Inner::Ping, true, vec![1]),
            (Inner::Pong(1), true, vec![1]),
            (Inner::Ping, false, vec![1]),
            (Inner::Ping, true, vec![]),
        ];
        assert_eq!(std::collections::BTreeSet::from_iter(forms.iter().map(form_of)).len(), 4);
    }

    #[test]
    fn labels_have_forms_of_their_own() {
        assert_ne!(form_of(&Label::of(&Inner::Ping)), form_of(&Label::of(&Inner::Pong(1))));
    }

    #[test]
    fn formatted_text_has_the_digest_of_the_string() {
        for length in 0..20 {
            let (start, end) = "abcdefghijklmnopqrst"[..length].split_at(length / 3);
            assert_eq!(
                Digest::of(&format_args!("{start}{end}")),
                Digest::of(&[start, end].concat())
            );
        }
    }
}
