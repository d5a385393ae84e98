//! A cursor as serde sees it.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::{BorrowedStrDeserializer, StringDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::cursor::Cursor;
use crate::raw;

/// The text is left to serde_json, which also says what is wrong with it.
#[derive(Debug)]
pub(crate) struct Declined;

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("not plain JSON of the expected shape")
    }
}

impl std::error::Error for Declined {}

impl de::Error for Declined {
    fn custom<T: fmt::Display>(_: T) -> Declined {
        Declined
    }
}

impl<'de> Deserializer<'de> for &mut Cursor<'de> {
    type Error = Declined;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Declined> {
        match self.peek().ok_or(Declined)? {
            b'"' => match self.string().ok_or(Declined)? {
                Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
                Cow::Owned(text) => visitor.visit_string(text),
            },
            b'{' => {
                self.open().ok_or(Declined)?;
                let object = visitor.visit_map(Items { cursor: self, is_first: true })?;
                self.close(b'}').map(|()| object).ok_or(Declined)
            }
            b'[' => {
                self.open().ok_or(Declined)?;
                let list = visitor.visit_seq(Items { cursor: self, is_first: true })?;
                self.close(b']').map(|()| list).ok_or(Declined)
            }
            b'n' => self.word("null").ok_or(Declined).and_then(|()| visitor.visit_unit()),
            b't' => self.word("true").ok_or(Declined).and_then(|()| visitor.visit_bool(true)),
            b'f' => self.word("false").ok_or(Declined).and_then(|()| visitor.visit_bool(false)),
            _ => {
                let number = self.number().ok_or(Declined)?;
                match number.parse() {
                    Ok(natural) => visitor.visit_u64(natural),
                    Err(_) => {
                        let number: serde_json::Number = serde_json::from_str(number).map_err(|_| Declined)?;
                        number.deserialize_any(visitor).map_err(|_| Declined)
                    }
                }
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Declined> {
        match self.peek() {
            Some(b'n') => self.word("null").ok_or(Declined).and_then(|()| visitor.visit_none()),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Declined> {
        self.skip().ok_or(Declined).and_then(|()| visitor.visit_unit())
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Declined> {
        let text = self.raw().ok_or(Declined)?;
        if name == raw::NAME {
            return visitor.visit_borrowed_str(text);
        }
        // serde_json's own raw values come this way.
        serde_json::Deserializer::from_str(text).deserialize_newtype_struct(name, visitor).map_err(|_| Declined)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct enum identifier
    }
}

struct Items<'c, 'de> {
    cursor: &'c mut Cursor<'de>,
    is_first: bool,
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Declined;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Declined> {
        let has_item = self.cursor.has_item(&mut self.is_first, b']').ok_or(Declined)?;
        has_item.then(|| seed.deserialize(&mut *self.cursor)).transpose()
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Declined;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Declined> {
        if !self.cursor.has_item(&mut self.is_first, b'}').ok_or(Declined)? {
            return Ok(None);
        }
        match self.cursor.string().ok_or(Declined)? {
            Cow::Borrowed(key) => seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some),
            Cow::Owned(key) => seed.deserialize(StringDeserializer::new(key)).map(Some),
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Declined> {
        self.cursor.expect(b':').ok_or(Declined)?;
        seed.deserialize(&mut *self.cursor)
    }
}
