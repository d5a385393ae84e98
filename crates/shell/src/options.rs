//! A program's arguments, read the way `getopt` reads them.

use std::borrow::Cow;

#[derive(Debug, Default)]
pub struct Options<'a> {
    /// Each with its dashes, one letter at a time for short ones, and with its value.
    flags: Vec<(Cow<'a, str>, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands come before `--`, if there is one.
    pub before_dashes: Option<usize>,
}

impl<'a> Options<'a> {
    /// `valued` lists, with spaces between them, the options that take a value.
    pub fn parse(args: &'a [String], valued: &str) -> Options<'a> {
        Options::scan(args, valued, false).0
    }

    /// The options before the first operand, and the arguments from that operand on.
    pub fn leading(args: &'a [String], valued: &str) -> (Options<'a>, &'a [String]) {
        Options::scan(args, valued, true)
    }

    fn scan(args: &'a [String], valued: &str, stops_at_operand: bool) -> (Options<'a>, &'a [String]) {
        let takes_value = |flag: &str| is_among(flag, valued);
        let (mut options, mut rest) = (Options::default(), args.iter());
        loop {
            let from_here = rest.as_slice();
            let Some(arg) = rest.next() else { return (options, from_here) };
            if arg == "--" && stops_at_operand {
                return (options, rest.as_slice());
            } else if arg == "--" && options.before_dashes.is_none() {
                options.before_dashes = Some(options.operands.len());
            } else if options.before_dashes.is_some() || !arg.starts_with('-') || arg == "-" {
                if stops_at_operand {
                    return (options, from_here);
                }
                options.operands.push(arg);
            } else if let Some((flag, value)) =
                arg.split_once('=').filter(|(flag, _)| flag.starts_with("--") || flag.len() > 2 && takes_value(flag))
            {
                options.flags.push((flag.into(), Some(value)));
            } else if takes_value(arg) {
                options.flags.push((arg.into(), rest.next().map(String::as_str)));
            } else if arg.starts_with("--") {
                options.flags.push((arg.into(), None));
            } else {
                for (index, letter) in arg.char_indices().skip(1) {
                    let (own, attached) = arg.split_at(index + letter.len_utf8());
                    let flag = if index == 1 { Cow::Borrowed(own) } else { Cow::Owned(format!("-{letter}")) };
                    if takes_value(&flag) {
                        options.flags.push((
                            flag,
                            if attached.is_empty() { rest.next().map(String::as_str) } else { Some(attached) },
                        ));
                        break;
                    }
                    options.flags.push((flag, None));
                }
            }
        }
    }

    /// Whether any of the space-separated `names` was given.
    pub fn has(&self, names: &str) -> bool {
        self.last_of(names).is_some()
    }

    /// Which of the `names` was given last.
    pub fn last_of(&self, names: &str) -> Option<&str> {
        self.flags.iter().map(|(flag, _)| &**flag).rfind(|flag| is_among(flag, names))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.flags.iter().filter(|(flag, _)| is_among(flag, names)).filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }
}

fn is_among(flag: &str, names: &str) -> bool {
    names.as_bytes().split(|&byte| byte == b' ').any(|name| name == flag.as_bytes())
}
