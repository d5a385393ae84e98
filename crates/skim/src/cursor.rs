//! Moves through JSON text, and checks what it passes. `None` says only that serde_json must decide.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use crate::strings;

/// Well within serde_json's own limit.
const MOST_DEPTH: usize = 100;

pub(crate) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        Cursor { text, at: 0, depth: 0 }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    #[inline]
    pub fn word(&mut self, word: &str) -> Option<()> {
        self.text.as_bytes()[self.at..].starts_with(word.as_bytes()).then(|| self.at += word.len())
    }

    /// Enters the list or object that comes next.
    #[inline]
    pub fn open(&mut self) -> Option<()> {
        (self.at, self.depth) = (self.at + 1, self.depth + 1);
        (self.depth <= MOST_DEPTH).then_some(())
    }

    /// Whether another item comes before `closing`.
    #[inline]
    pub fn has_item(&mut self, is_first: &mut bool, closing: u8) -> Option<bool> {
        if self.peek()? == closing {
            return Some(false);
        }
        if std::mem::take(is_first) { Some(true) } else { self.expect(b',').map(|()| true) }
    }

    #[inline]
    pub fn close(&mut self, closing: u8) -> Option<()> {
        self.depth -= 1;
        self.expect(closing)
    }

    pub fn string(&mut self) -> Option<Cow<'a, str>> {
        self.expect(b'"')?;
        let (end, has_escapes) = strings::end(self.text.as_bytes(), self.at)?;
        let inside = &self.text[std::mem::replace(&mut self.at, end + 1)..end];
        if has_escapes { strings::unescaped(inside).map(Cow::Owned) } else { Some(Cow::Borrowed(inside)) }
    }

    pub fn number(&mut self) -> Option<&'a str> {
        let rest = &self.text[self.at..];
        let length = rest.bytes().position(|byte| !matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'))?;
        let number = &rest[..length];
        let is_natural =
            matches!(number.as_bytes(), [b'1'..=b'9', ..] | b"0") && number.bytes().all(|b| b.is_ascii_digit());
        self.at += length;
        (is_natural || serde_json::from_str::<IgnoredAny>(number).is_ok()).then_some(number)
    }

    /// The text of the next value.
    pub fn raw(&mut self) -> Option<&'a str> {
        self.peek()?;
        let start = self.at;
        self.skip()?;
        Some(&self.text[start..self.at])
    }

    pub fn skip(&mut self) -> Option<()> {
        match self.peek()? {
            b'"' => self.skip_string(),
            b'{' => self.skip_items(b'}'),
            b'[' => self.skip_items(b']'),
            b'n' => self.word("null"),
            b't' => self.word("true"),
            b'f' => self.word("false"),
            _ => self.number().map(drop),
        }
    }

    fn skip_items(&mut self, closing: u8) -> Option<()> {
        self.open()?;
        let mut is_first = true;
        while self.has_item(&mut is_first, closing)? {
            if closing == b'}' {
                self.skip_string()?;
                self.expect(b':')?;
            }
            self.skip()?;
        }
        self.close(closing)
    }

    #[inline]
    fn skip_string(&mut self) -> Option<()> {
        self.expect(b'"')?;
        self.at = strings::end(self.text.as_bytes(), self.at)?.0 + 1;
        Some(())
    }
}
