//! OpenTelemetry traces and logs in OTLP's JSON, with the GenAI conventions or a vendor's keys.

mod content;
mod otlp;
mod timeline;
mod tools;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use self::otlp::Span;
use super::{Format, Head, Layout, Member, Shows, StoreFormat};
use crate::draft::Draft;
use crate::recent::Recent;
use crate::source::Source;
use crate::whole::Whole;

pub(super) static FORMAT: Format = Format {
    name: "otel",
    version: 1,
    layouts: &[Layout::Store(StoreFormat { is_likely, list, read })],
    shows: Shows { denials: false, cwd: false, ..Shows::ACTS },
    folders,
    companions: |_| None,
    is_sidecar: |_| false,
};

const CONVERSATION: &[&str] = &[
    "gen_ai.conversation.id",
    "gcp.vertex.agent.session_id",
    "session.id",
    "conversation.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
    "ai.telemetry.metadata.sessionId",
];
/// Spans that name each other as parents end here.
const MOST_DEPTH: usize = 256;

static FILES: Recent<File> = Recent::new();

/// Copilot in Visual Studio keeps no other record of its sessions.
fn folders(home: &Path) -> Vec<PathBuf> {
    ["AppData/Local/Temp", "Library/Caches", ".cache"]
        .map(|base| home.join(base).join("VSGitHubCopilotLogs/traces"))
        .into()
}

fn is_likely(_: &Path, opening: &[u8]) -> bool {
    let top = assize_text::pattern!(r#""(?:resource_?[sS]pans|resource_?[lL]ogs|resourceMetrics|batches)"\s*:\s*\["#);
    top.is_match(&assize_text::decode::lossy_slice(opening))
}

struct File {
    spans: Vec<Span>,
    /// The places in `spans` of each span's parent.
    parents: Vec<Option<usize>>,
    conversations: BTreeMap<String, Vec<usize>>,
    /// The lines that are damaged, with their lengths and why.
    faults: Vec<(u64, u64, String)>,
}

impl File {
    fn of(source: &Source) -> Result<File, String> {
        let whole = Whole::of(source)?;
        let (records, damaged): (Vec<_>, Vec<_>) = whole.records().into_iter().partition(|one| one.fault.is_none());
        let faults =
            damaged.into_iter().filter_map(|one| Some((whole.line_of(one.text), one.text.len() as u64, one.fault?)));
        // A file that only mentions these keys is not ours to call damaged.
        let is_export =
            assize_text::pattern!(r#"^[\s\[]*\{\s*"(?:resource_?(?i:spans|logs)|batches)""#).is_match(&whole.text);
        let spans = otlp::spans(&whole, records.iter().map(|record| record.text));
        let faults = faults.filter(|_| is_export || !spans.is_empty()).collect();
        let places: HashMap<_, _> = spans.iter().enumerate().map(|(at, span)| ((&span.trace, &span.id), at)).collect();
        let parent =
            |span: &Span| places.get(&(&span.trace, &span.parent)).copied().filter(|_| !span.parent.is_empty());
        let parents = spans.iter().map(parent).collect();
        let mut file = File { spans, parents, conversations: BTreeMap::new(), faults };
        file.conversations = file.by_conversation();
        Ok(file)
    }

    /// From the nearest up.
    fn above(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[at], |&at| self.parents[at]).take(MOST_DEPTH)
    }

    /// Often only some spans of a trace name the conversation. What runs inside a tool is part of its caller's.
    fn by_conversation(&self) -> BTreeMap<String, Vec<usize>> {
        let named = |at: usize| self.spans[at].text(CONVERSATION);
        let mut of_trace = HashMap::new();
        for (at, span) in self.spans.iter().enumerate().filter(|(_, span)| !span.trace.is_empty()) {
            if let Some(id) = named(at) {
                of_trace.entry(&span.trace).or_insert(id);
            }
        }
        let mut conversations: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (at, span) in self.spans.iter().enumerate().filter(|(_, span)| content::is_of_agent(span)) {
            let outermost =
                self.above(at).filter(|&above| tools::name(&self.spans[above]).is_some()).last().unwrap_or(at);
            let own = std::iter::once(outermost).chain(self.above(outermost)).find_map(named);
            let id = own.or(of_trace.get(&span.trace).copied()).unwrap_or(&span.trace);
            conversations.entry(id.to_owned()).or_default().push(at);
        }
        conversations
    }
}

fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    let file = match File::of(source) {
        Ok(file) => file,
        Err(error) => return Some(Err(error)),
    };
    if file.conversations.is_empty() {
        return match (file.spans.is_empty(), file.faults.first()) {
            (false, _) => Some(Err("OpenTelemetry data with no span of a model, an agent or a tool".into())),
            (true, Some((.., fault))) => Some(Err(format!("OpenTelemetry data that cannot be read: {fault}"))),
            (true, None) => None,
        };
    }
    let member = |(id, spans): (&String, &Vec<usize>)| {
        let size = spans.iter().map(|&at| file.spans[at].bytes).sum();
        (
            Head { format: &FORMAT, id: id.clone(), parent: None, copies: None },
            Member { key: id.clone(), size, stamp: None },
        )
    };
    Some(Ok(file.conversations.iter().map(member).collect()))
}

fn read(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    let file = FILES.get(source, File::of)?;
    // Spans are written as they end, so a later export can put a step before those that are known.
    draft.begin.prunes = true;
    timeline::read(&file, file.conversations.get(&member.key).ok_or("the file changed while it was read")?, draft);
    Ok(())
}
