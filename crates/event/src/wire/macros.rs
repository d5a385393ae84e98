//! Declares wire types so that all of them can grow without breaking a reader or a caller.

/// Makes a wire type from some of its fields, as a struct literal would. The others take their defaults.
///
/// ```
/// let gap = assize_event::build!(assize_event::wire::Gap { line: Some(7), reason: "not JSON".into() });
/// assert_eq!(gap.file, None);
/// ```
#[macro_export]
macro_rules! build {
    ($($type:ident)::+ { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut built = <$($type)::+ as ::core::default::Default>::default();
        $(built.$field = $crate::build!(@value $field $($value)?);)*
        built
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

/// A struct. Its `optional` fields are left out of the JSON when they hold their default.
macro_rules! record {
    (
        $(#[$meta:meta])*
        $name:ident $(as $wire_name:literal)? { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* }
        $(optional { $($(#[$optional_meta:meta])* $optional:ident: $optional_type:ty,)* })?
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
            $($(
                $(#[$optional_meta])*
                #[serde(default, skip_serializing_if = "crate::wire::is_default")]
                pub $optional: $optional_type,
            )*)?
        }
        $(impl crate::wire::Payload for $name {
            const TYPE: &'static str = $wire_name;
        })?
    };
}

/// An enum that is a word in the JSON, and displays as that word.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)*
        }
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)* })
            }
        }
    };
}
