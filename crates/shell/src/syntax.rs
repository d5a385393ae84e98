//! From tree-sitter's tree to lists and pipelines.
//!
//! The grammar hangs a redirect on the whole list before it, and what follows a here-document inside that redirect. So
//! the tree is first laid out flat, as it was written, and then grouped by the shell's own precedence.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use assize_text::Memo;
use tree_sitter::{Node, ParseOptions, Parser, Tree};

/// The grammar's lexer may go over a line again and again, which shows only in how often it asks for text.
const CHUNK_BYTES: usize = 1024;
/// The parser reports once in a hundred steps, which take about as long as it does to scan this many bytes.
const WORK_PER_REPORT: usize = 4096;
/// A text that is longer, or takes more work, is seldom seen twice.
const MOST_KEPT_BYTES: usize = 4096;
const MOST_KEPT_WORK: usize = 1 << 20;
/// About what a tree takes for each byte of its source.
const TREE_BYTES_PER_BYTE: usize = 40;

/// Also returns the work that it took, in bytes. If that is more than `most`, there is no sound tree.
pub(crate) fn parse(source: &str, most: usize) -> (Option<Tree>, usize) {
    // Agents repeat their commands, and each run of a task repeats its recipe.
    static KEPT: Memo<String, (Option<Tree>, usize)> = Memo::new(4 << 20);
    let keep = || (parse_anew(source, MOST_KEPT_WORK), source.len() * TREE_BYTES_PER_BYTE);
    let kept = (source.len() <= MOST_KEPT_BYTES).then(|| KEPT.get(source, keep));
    kept.filter(|(_, work)| *work <= most.min(MOST_KEPT_WORK)).unwrap_or_else(|| parse_anew(source, most))
}

fn parse_anew(source: &str, most: usize) -> (Option<Tree>, usize) {
    thread_local! {
        static PARSER: RefCell<Option<Parser>> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser)
        });
    }
    let work = Cell::new(0);
    let spend = |bytes: usize| {
        work.update(|work| work + bytes);
        work.get() <= most
    };
    let mut read = |at: usize, _| {
        let chunk = source.as_bytes().get(at..source.len().min(at + CHUNK_BYTES)).unwrap_or_default();
        if spend(chunk.len()) { chunk } else { &[] }
    };
    let mut report = |_: &_| if spend(WORK_PER_REPORT) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let tree = PARSER.with_borrow_mut(|parser| {
        let parser = parser.as_mut().filter(|_| spend(WORK_PER_REPORT))?;
        let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut report)));
        // A parser that was stopped would go on with that text.
        if tree.is_none() {
            parser.reset();
        }
        tree
    });
    (tree, work.get())
}

pub(crate) fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

pub(crate) fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// A simple or compound command, with its redirects. It has no body when it is only a redirect.
#[derive(Default)]
pub(crate) struct Element<'t> {
    pub body: Option<Node<'t>>,
    pub redirects: Vec<Node<'t>>,
}

#[derive(Default)]
pub(crate) struct Pipeline<'t> {
    pub elements: Vec<Element<'t>>,
    /// Whether `||` comes before it, and not `&&` or nothing.
    pub is_fallback: bool,
    pub is_negated: bool,
}

/// Pipelines joined by `&&` and `||`.
#[derive(Default)]
pub(crate) struct Statement<'t> {
    pub pipelines: Vec<Pipeline<'t>>,
    pub is_background: bool,
}

/// The statements among these sibling nodes. Keywords and comments are passed over.
pub(crate) fn statements<'t>(nodes: &[Node<'t>]) -> Vec<Statement<'t>> {
    let mut layout = Layout::default();
    for &node in nodes {
        if node.kind() == "&" {
            layout.statements.last_mut().into_iter().for_each(|last| last.is_background = true);
        } else if node.is_named() && node.kind() != "comment" {
            layout.statements.push(Statement { pipelines: vec![Pipeline::default()], is_background: false });
            layout.add(node);
        }
    }
    layout.statements
}

#[derive(Default)]
struct Layout<'t> {
    statements: Vec<Statement<'t>>,
}

impl<'t> Layout<'t> {
    fn add(&mut self, top: Node<'t>) {
        let Some(pipelines) = self.statements.last_mut().map(|statement| &mut statement.pipelines) else { return };
        // A stack, since a long chain of `&&` is as deep as it is long.
        let mut pending = vec![top];
        while let Some(node) = pending.pop() {
            let Some(pipeline) = pipelines.last_mut() else { return };
            match node.kind() {
                "list" | "pipeline" | "redirected_statement" | "negated_command" => {
                    pending.extend(children(node).into_iter().rev())
                }
                "&&" | "||" => pipelines.push(Pipeline { is_fallback: node.kind() == "||", ..Pipeline::default() }),
                "!" => pipeline.is_negated = true,
                "file_redirect" | "herestring_redirect" | "heredoc_redirect" => {
                    if pipeline.elements.is_empty() {
                        pipeline.elements.push(Element::default());
                    }
                    pipeline.elements.last_mut().into_iter().for_each(|element| element.redirects.push(node));
                    if node.kind() == "heredoc_redirect" {
                        let right = node.child_by_field_name("right");
                        let goes_on = |child: &Node| {
                            matches!(child.kind(), "&&" | "||" | "pipeline" | "file_redirect") || Some(*child) == right
                        };
                        pending.extend(children(node).into_iter().filter(goes_on).rev());
                    }
                }
                "comment" => {}
                _ if node.is_named() => pipeline.elements.push(Element { body: Some(node), redirects: Vec::new() }),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_tree_is_what_a_new_parse_gives_for_the_same_work() {
        let shown = |(tree, work): (Option<Tree>, usize)| (tree.map(|tree| tree.root_node().to_sexp()), work);
        for source in ["ls", "a && b | c > d", "cat <<EOF\n$x", "echo '", &"a b; ".repeat(300)] {
            for most in [usize::MAX, 0, 5000, 20_000, usize::MAX] {
                assert_eq!(shown(parse(source, most)), shown(parse_anew(source, most)), "{source} within {most}");
            }
        }
    }
}
