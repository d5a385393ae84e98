//! Reading JSON that vendors change without notice, and without building what is not needed.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

pub(crate) use assize_skim::{Raw, first};
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::records;

/// A part that was left unparsed, or the default if it is absent or of another shape.
pub(crate) fn part<'a, T: Deserialize<'a> + Default>(raw: Option<impl Into<Raw<'a>>>) -> T {
    raw.and_then(|raw| assize_skim::whole(raw.into().get()).ok()).unwrap_or_default()
}

/// JSON as a client writes it, though a script may have saved it again with spaces or escapes.
pub(crate) fn plain(raw: &str) -> String {
    let may_be_resaved = raw.contains("\": ") || raw.contains("\\u") || raw.contains("\\/");
    let value = may_be_resaved.then(|| serde_json::from_str::<serde_json::Value>(raw).ok()).flatten();
    value.map_or_else(|| raw.to_owned(), |value| value.to_string())
}

/// The object that a cell or a small file holds. The error says why there is none.
pub(crate) fn object(text: &str) -> Result<Value, String> {
    match serde_json::from_str(&records::without_lone_surrogates(text)) {
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err("the record is not a JSON object".to_owned()),
        Err(error) => Err(records::describe(&error)),
    }
}

/// A value that may be JSON in a string. Null if it is other text.
pub(crate) fn embedded(value: &Value) -> Value {
    match value {
        Value::String(text) => {
            serde_json::from_str(&assize_text::nesting::pruned(&records::without_lone_surrogates(text)))
                .unwrap_or_default()
        }
        other => other.clone(),
    }
}

/// A field that holds text in one record, and a list or an object in another.
#[derive(Default)]
pub(crate) enum Shape<'a, Item = IgnoredAny, Object = IgnoredAny> {
    Text(Cow<'a, str>),
    List(Vec<Item>),
    Object(Object),
    #[default]
    Other,
}

/// Text, where anything else counts as none.
pub(crate) type Text<'a> = Shape<'a>;

impl<Item, Object> Shape<'_, Item, Object> {
    /// The text, if there is any.
    pub fn get(&self) -> Option<&str> {
        match self {
            Shape::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    pub fn as_str(&self) -> &str {
        self.get().unwrap_or_default()
    }

    pub fn owned(&self) -> Option<String> {
        self.get().map(str::to_owned)
    }

    pub fn object(self) -> Option<Object> {
        if let Shape::Object(object) = self { Some(object) } else { None }
    }
}

/// One block of a message's content, of which only the text matters.
#[derive(serde::Deserialize, Default)]
#[serde(default)]
pub(crate) struct TextBlock<'a> {
    #[serde(borrow)]
    pub text: Text<'a>,
}

/// Text, or blocks of text and images.
pub(crate) type Content<'a> = Shape<'a, TextBlock<'a>>;

impl Content<'_> {
    pub fn into_text(self) -> String {
        match self {
            Shape::Text(text) => text.into_owned(),
            Shape::List(blocks) => blocks.iter().filter_map(|block| block.text.get()).collect::<Vec<_>>().join("\n"),
            _ => String::new(),
        }
    }
}

impl<'de: 'a, 'a, Item: Deserialize<'de>, Object: Deserialize<'de>> Deserialize<'de> for Shape<'a, Item, Object> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyShape(PhantomData))
    }
}

struct AnyShape<Item, Object>(PhantomData<(Item, Object)>);

macro_rules! other_shapes {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<Self::Value, E> {
            Ok(Shape::Other)
        })*
    };
}

impl<'de, Item: Deserialize<'de>, Object: Deserialize<'de>> Visitor<'de> for AnyShape<Item, Object> {
    type Value = Shape<'de, Item, Object>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Shape::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Shape::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_string<E>(self, text: String) -> Result<Self::Value, E> {
        Ok(Shape::Text(Cow::Owned(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(items)).map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        Object::deserialize(serde::de::value::MapAccessDeserializer::new(fields)).map(Shape::Object)
    }

    other_shapes!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));
}

/// The text between `<name>` and `</name>`, as clients wrap what they add.
pub(crate) fn tagged<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>")).map_or(rest, |(inner, _)| inner))
}
