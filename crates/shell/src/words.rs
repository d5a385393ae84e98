//! Quotes, variables and substitutions: what a word's value is.

use tree_sitter::Node;

use crate::command::UNKNOWN;
use crate::interpret::Interpreter;
use crate::limits::{MOST_ALTERNATIVES, TOO_MANY_ALTERNATIVES, size_of};
use crate::syntax::children;
use crate::{Flow, is_known};

/// A variable that is doubled again and again must not take all memory.
pub(crate) const MOST_VALUE_BYTES: usize = 16 << 10;

impl Interpreter<'_> {
    /// The arguments that these nodes make. An unquoted variable may make several, and so may `{a,b}`.
    pub fn words(&mut self, nodes: &[Node], source: &str, flow: Flow) -> Vec<String> {
        let (mut words, mut counted) = (Vec::new(), 0);
        for &node in nodes {
            if !self.spend(words.len() - counted, size_of(&words[counted..])) {
                return words;
            }
            counted = words.len();
            let written = &source[node.byte_range()];
            if let (Some(arguments), "$@" | "\"$@\"" | "$*") = (&self.shell.arguments, written) {
                words.extend(arguments.iter().cloned());
                continue;
            }
            let value = self.word(node, source, flow);
            match node.kind() {
                "simple_expansion" | "expansion" if is_known(&value) => {
                    words.extend(value.split_whitespace().map(str::to_owned))
                }
                "concatenation" | "word" if !written.contains(['"', '\'']) => words.extend(self.alternatives(value)),
                _ => words.push(value),
            }
        }
        self.spend(words.len() - counted, size_of(&words[counted..]));
        words
    }

    /// `src/{a,b}` is `src/a` and `src/b`.
    fn alternatives(&mut self, word: String) -> Vec<String> {
        let parts = word.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
        let Some((before, (choices, after))) =
            parts.filter(|(_, (choices, _))| choices.contains(',') && is_known(&word))
        else {
            return vec![word];
        };
        let count = choices.split(',').count();
        if count > MOST_ALTERNATIVES {
            self.stop_at(TOO_MANY_ALTERNATIVES);
        }
        let count = count.min(MOST_ALTERNATIVES);
        let count = if self.spend(0, count * (before.len() + after.len())) { count } else { 0 };
        choices.split(',').take(count).map(|choice| format!("{before}{choice}{after}")).collect()
    }

    pub fn word(&mut self, node: Node, source: &str, flow: Flow) -> String {
        let mut value = UNKNOWN.to_string();
        self.deeper_for_word(node, |this| value = this.value(node, source, flow));
        if self.spend(0, value.len()) { value } else { UNKNOWN.to_string() }
    }

    /// Plain words are not counted against the limits: a long list of files is no threat.
    fn deeper_for_word(&mut self, node: Node, run: impl FnOnce(&mut Self)) {
        if node.named_child_count() == 0 { run(self) } else { self.deeper(run) }
    }

    fn value(&mut self, node: Node, source: &str, flow: Flow) -> String {
        let written = &source[node.byte_range()];
        let inside = |opening: usize| written.get(opening..written.len().saturating_sub(1)).unwrap_or_default();
        match node.kind() {
            "raw_string" => inside(1).to_owned(),
            "ansi_c_string" => unescape(inside(2)),
            "string" => {
                let (mut value, mut done) = (String::new(), node.start_byte() + 1);
                for part in children(node).into_iter().filter(|part| part.is_named() && part.kind() != "string_content")
                {
                    // The grammar gives the blanks before an expansion to the expansion.
                    let start = part.end_byte() - source[part.byte_range()].trim_start().len();
                    value += &unquote(source.get(done..start).unwrap_or_default(), true);
                    value += &self.word(part, source, flow);
                    done = part.end_byte();
                }
                value + &unquote(source.get(done..node.end_byte().saturating_sub(1)).unwrap_or_default(), true)
            }
            "concatenation" => children(node).into_iter().map(|part| self.word(part, source, flow)).collect(),
            "simple_expansion" | "expansion" => {
                self.variable(written.trim_start()).unwrap_or_else(|| format!("{UNKNOWN}{written}"))
            }
            "command_substitution" | "process_substitution" => self.substitution(node, source, flow),
            "arithmetic_expansion" | "array" => UNKNOWN.to_string(),
            _ => unquote(written, false),
        }
    }

    fn variable(&self, written: &str) -> Option<String> {
        let inner = written.strip_prefix('$')?;
        let inner = inner.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(inner);
        let name = inner.split_once(":-").or(inner.split_once(":?")).map_or(inner, |(name, _)| name);
        let argument = || self.shell.arguments.as_ref()?.get(name.parse::<usize>().ok()?.checked_sub(1)?).cloned();
        let value = self.shell.variables.get(name).cloned().or_else(argument).or_else(|| match name {
            "HOME" => Some("~".into()),
            "PWD" => Some(self.shell.cwd.clone()),
            "TMPDIR" | "TMP" | "TEMP" | "RUNNER_TEMP" => Some("/tmp".into()),
            "CLAUDE_PROJECT_DIR" => Some(self.root.to_owned()),
            "$" | "RANDOM" => Some("0".into()),
            _ => None,
        });
        value.filter(|value| value.len() <= MOST_VALUE_BYTES)
    }

    /// Notes the commands inside, and returns what they print where that is plain to see.
    fn substitution(&mut self, node: Node, source: &str, flow: Flow) -> String {
        let before = self.script.commands.len();
        self.in_subshell(|this| this.block(&children(node), source, Flow { is_filtered: true, ..flow.detached() }));
        let printed = self.script.commands[before..].last().and_then(|last| match (last.program(), last.args()) {
            ("mktemp", _) => Some(format!("/tmp/mktemp.{before}")),
            ("pwd", _) => Some(last.cwd.clone()),
            ("git", [verb, flag]) if verb == "rev-parse" && flag == "--show-toplevel" => Some(self.root.to_owned()),
            ("which", [program]) => Some(program.clone()),
            _ => last.printed(),
        });
        printed.map_or_else(|| UNKNOWN.to_string(), |text| text.trim_end_matches('\n').to_owned())
    }
}

fn unquote(text: &str, is_in_double_quotes: bool) -> String {
    let (mut value, mut characters) = (String::with_capacity(text.len()), text.chars());
    while let Some(character) = characters.next() {
        match (character, if character == '\\' { characters.next() } else { None }) {
            (_, Some('\n')) => {}
            (_, Some(escaped)) if is_in_double_quotes && !"$`\"\\".contains(escaped) => {
                value.extend([character, escaped])
            }
            (_, Some(escaped)) => value.push(escaped),
            (_, None) => value.push(character),
        }
    }
    value
}

/// The escapes of `$'…'` and `printf` that matter here.
pub(crate) fn unescape(text: &str) -> String {
    text.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
}
