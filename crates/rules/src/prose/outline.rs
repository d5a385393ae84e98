//! A Markdown file as blocks of sentences, each with the heading and the lead-in that govern it.

use assize_text::markdown::split_front_matter;
use assize_text::pattern;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::sentence::{self, Sentence};
use super::work::Work;

/// Far more than a rule takes. It bounds the work on text that is no prose.
const MOST_BLOCK_BYTES: usize = 8 << 10;
const TOO_LONG: &str = "what follows the first 8 KiB of a paragraph, an item or a block of commands was not read";
const MOST_LEADS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Heading,
    Paragraph,
    /// Of a list, or a table's row.
    Item,
    /// One line of a code block. Its first sentence is the line, and any second one its comment.
    Code,
}

#[derive(Debug)]
pub(super) struct Block {
    pub form: Form,
    pub sentences: Vec<Sentence>,
    /// The item that it lies in, or what comes just before its list or code block.
    pub lead: Option<usize>,
    pub heading: Option<usize>,
}

impl Block {
    pub fn plain(&self) -> String {
        self.sentences.iter().map(|sentence| sentence.plain.as_str()).collect::<Vec<_>>().join(". ")
    }

    pub fn size(&self) -> usize {
        self.sentences.iter().map(|sentence| sentence.text.len()).sum()
    }

    pub fn comment(&self) -> Option<&Sentence> {
        self.sentences.get(1).filter(|_| self.form == Form::Code)
    }
}

/// The blocks, and the limits that kept others from being read.
pub(super) struct Outline(pub Vec<Block>, pub Vec<(u64, &'static str)>);

impl Outline {
    pub fn of(text: &str) -> Outline {
        // Markdown takes neither for the space or the line's end that people see.
        let text = &*pattern!(r"\r\n?").replace_all(text, "\n").replace('\u{a0}', " ");
        let body = split_front_matter(text).1;
        let skipped = text[..text.len() - body.len()].matches('\n').count();
        // A line with only a tag would turn the Markdown below it into HTML.
        let body = pattern!(r"(?m)^[ \t]*</?[A-Za-z][\w -]*>[ \t]*$").replace_all(body, "");
        let mut reader = Reader {
            ends: body.match_indices('\n').map(|(at, _)| at).collect(),
            skipped,
            work: Work::for_text(text),
            ..Reader::default()
        };
        for (event, range) in
            Parser::new_ext(&body, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
        {
            reader.event(event, range.start);
        }
        let unread = reader.first_cut.map(|line| (line, TOO_LONG)).into_iter().chain(reader.work.unread());
        Outline(reader.blocks, unread.collect())
    }

    /// What introduces a block, nearest first.
    pub fn leads<'o>(&'o self, block: &'o Block) -> impl Iterator<Item = &'o Block> {
        std::iter::successors(Some(block), |block| block.lead.map(|lead| &self.0[lead])).skip(1).take(MOST_LEADS)
    }

    /// The headings above a block, nearest first.
    pub fn headings<'o>(&'o self, block: &'o Block) -> impl Iterator<Item = &'o Block> {
        std::iter::successors(Some(block), |block| block.heading.map(|heading| &self.0[heading])).skip(1)
    }
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    ends: Vec<usize>,
    skipped: usize,
    /// The open block's text and code, and the line at each of its parts.
    marked: String,
    spans: Vec<String>,
    lines: Vec<(usize, u64)>,
    headings: Vec<(u8, usize)>,
    /// For each open list, what leads it and its latest item.
    lists: Vec<(Option<usize>, Option<usize>)>,
    /// What would lead a list or a code block that started now.
    last: Option<usize>,
    /// In a code block: whether it is for a shell.
    code: Option<bool>,
    is_struck: bool,
    /// The bytes of the code in the open block's text.
    bytes: usize,
    first_cut: Option<u64>,
    work: Work,
}

impl Reader {
    fn event(&mut self, event: Event, offset: usize) {
        let line = (self.ends.partition_point(|&end| end < offset) + self.skipped) as u64 + 1;
        match event {
            Event::Text(text) | Event::InlineHtml(text) if !self.is_struck && !text.starts_with("<!--") => {
                self.add(&text.replace('§', " "), line)
            }
            Event::Code(code) if !self.is_struck => {
                self.bytes += code.len();
                self.add(&format!("§{}§", self.spans.len()), line);
                self.spans.push(code.into_string());
            }
            Event::SoftBreak | Event::HardBreak => self.marked.push('\n'),
            Event::Start(Tag::Strikethrough) => self.is_struck = true,
            Event::End(TagEnd::Strikethrough) => self.is_struck = false,
            Event::End(TagEnd::TableCell) => self.marked += " - ",
            Event::Start(Tag::List(_) | Tag::Table(_)) => {
                self.close_text();
                self.lists.push((self.last, None));
            }
            Event::End(TagEnd::List(_) | TagEnd::Table) => {
                self.last = self.lists.pop().and(self.lists.last()).and_then(|list| list.1)
            }
            Event::Start(Tag::Item | Tag::TableRow) => {
                self.lists.iter_mut().last().into_iter().for_each(|list| list.1 = None)
            }
            Event::End(TagEnd::Item | TagEnd::Paragraph | TagEnd::TableRow | TagEnd::TableHead) => self.close_text(),
            Event::End(TagEnd::Heading(level)) => {
                self.headings.retain(|(above, _)| *above < level as u8);
                self.last = self.close(Form::Heading, None);
                self.headings.extend(self.last.map(|heading| (level as u8, heading)));
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                self.close_text();
                let is_shell = |name: &str| {
                    pattern!(r"^(?:(?:ba|z|fi)?sh|shell\S*|console|terminal|powershell|pwsh|cmd|text|txt)?(?: |$)")
                        .is_match(name)
                };
                self.code = Some(if let CodeBlockKind::Fenced(name) = kind { is_shell(&name) } else { true });
            }
            Event::End(TagEnd::CodeBlock) => self.close_code(),
            _ => {}
        }
    }

    fn add(&mut self, text: &str, line: u64) {
        if self.marked.len() + text.len() <= MOST_BLOCK_BYTES && self.bytes <= MOST_BLOCK_BYTES {
            self.lines.push((self.marked.len(), line));
            self.marked += text;
        } else if self.code != Some(false) {
            self.first_cut.get_or_insert(line);
        }
    }

    fn close_text(&mut self) {
        let after_heading = self.last.filter(|&last| self.blocks[last].form == Form::Heading);
        let (form, lead) = match self.lists.last() {
            Some(&(lead, None)) => (Form::Item, lead),
            Some(&(_, item)) => (Form::Paragraph, item),
            None => (Form::Paragraph, after_heading),
        };
        if let Some(block) = self.close(form, lead) {
            self.last = Some(block);
            self.lists.iter_mut().last().into_iter().for_each(|list| list.1 = list.1.or(Some(block)));
        }
    }

    fn close(&mut self, form: Form, lead: Option<usize>) -> Option<usize> {
        let (marked, spans, lines) =
            (std::mem::take(&mut self.marked), std::mem::take(&mut self.spans), std::mem::take(&mut self.lines));
        self.bytes = 0;
        let starts = if form == Form::Heading { vec![0] } else { sentence::starts(&marked) };
        if !self.work.spend(starts.len() * (spans.len() + lines.len()) * 8, lines.first().map_or(1, |first| first.1)) {
            return None;
        }
        let sentence = |(index, &start): (usize, &usize)| {
            let text = marked[start..starts.get(index + 1).copied().unwrap_or(marked.len())]
                .trim_end_matches([' ', '\n', '-']);
            let line = lines.iter().rfind(|(at, _)| *at <= start).or(lines.first())?.1;
            Some(Sentence::new(line, &text.trim().replace('\n', " "), &spans))
                .filter(|sentence| !sentence.plain.is_empty())
        };
        self.push(form, starts.iter().enumerate().filter_map(sentence).collect(), lead)
    }

    fn close_code(&mut self) {
        let (text, first) =
            (std::mem::take(&mut self.marked), std::mem::take(&mut self.lines).first().map_or(0, |first| first.1));
        let lead = self.last;
        let lines = if self.code == Some(true) { text.lines().collect() } else { Vec::new() };
        // A comment speaks of all the lines up to the next comment or blank line.
        let (mut above, mut is_used, mut command) = (String::new(), false, String::new());
        for (text, line) in lines.into_iter().map(str::trim).zip(first..) {
            let mark = pattern!(r"(?:^|\s)(?:#+|//|←|<-)(?:\s|$)").find(text);
            let (code, beside) = mark.map_or((text, ""), |mark| (&text[..mark.start()], &text[mark.end()..]));
            command += code.trim_start_matches("$ ").trim_end_matches('\\');
            if code.is_empty() {
                if std::mem::take(&mut is_used) || text.is_empty() {
                    above.clear();
                }
                above += &format!("{beside} ");
            } else if !code.ends_with('\\') && self.work.spend(above.len(), line) {
                let comment = Sentence::new(line, format!("{above}{beside}").trim(), &[]);
                let own = Sentence::new(line, "§0§", &[std::mem::take(&mut command).trim().to_owned()]);
                self.push(Form::Code, [own, comment].into_iter().filter(|one| !one.text.is_empty()).collect(), lead);
                is_used = true;
            }
        }
        self.code = None;
        self.last = self.lists.last().and_then(|list| list.1);
    }

    fn push(&mut self, form: Form, sentences: Vec<Sentence>, lead: Option<usize>) -> Option<usize> {
        let heading = self.headings.last().map(|&(_, heading)| heading);
        (!sentences.is_empty()).then(|| {
            self.blocks.push(Block { form, sentences, lead, heading });
            self.blocks.len() - 1
        })
    }
}
