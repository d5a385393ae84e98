//! The tools. The comments on their arguments are what an agent reads.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use assize_arbiter::Question;
use assize_desk::{cases, claims, overlaps, rulebooks};
use assize_home::records::claims::{ClaimAct, Declaration, Operation};
use assize_overlap::{Desk, Target, Words};
use assize_report::Filter;
use assize_requests::{Ask, BriefQuery, NewReport};
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::analysis::{self, Analyst};
use crate::api::input::{self, Nothing};
use crate::api::record;
use crate::{Core, Failure};

const LONGEST_WAIT_SECONDS: u16 = 600;

type Run = dyn Fn(&Core, Value) -> Result<Value, Failure> + Send + Sync;

pub(super) struct Tool {
    pub described: rmcp::model::Tool,
    pub run: Arc<Run>,
}

impl Tool {
    fn new<I: DeserializeOwned + JsonSchema + 'static, O: Serialize + 'static>(
        name: &'static str,
        description: &'static str,
        handler: fn(&Core, I) -> Result<O, Failure>,
    ) -> Tool {
        // Not every client follows references.
        let types = SchemaSettings::draft2020_12().with(|own| own.inline_subschemas = true).into_generator();
        let mut schema = types.into_root_schema_for::<I>().as_object().cloned().unwrap_or_default();
        schema.entry("properties").or_insert_with(|| json!({}));
        let run: Arc<Run> = Arc::new(move |core, arguments| Ok(json!(handler(core, input::read(arguments)?)?)));
        Tool { described: rmcp::model::Tool::new(name, description, schema), run }
    }

    fn read_only(self) -> Tool {
        Tool { described: self.described.annotate(ToolAnnotations::new().read_only(true)), ..self }
    }
}

pub(super) fn all() -> Vec<Tool> {
    vec![
        Tool::new("report", "What the agents did in the last day, and what was found against it", report).read_only(),
        Tool::new("findings", "The findings, worst first, with their evidence", |core, query| {
            record::findings(core, "", query)
        })
        .read_only(),
        Tool::new("rules", "A project's written rules, and how often each was kept", rules).read_only(),
        Tool::new("next", "The most urgent case on which you have given no opinion. Answer it with `submit`", next)
            .read_only(),
        Tool::new("submit", "Hand in an opinion on a case", |core, opinion| analysis::submit(core, "", opinion)),
        Tool::new("arbitrate", "Make one answer of several agents' proposals, and record it", arbitrate),
        Tool::new("overlap", "See who is working on what, claim a file, or release a claim", overlap),
        Tool::new("request", "Ask the person for a go on an exact command. Run it only if `go` is true", request),
        Tool::new("briefs", "Read the person's notes to the agents, or report on one", briefs),
    ]
}

fn report(core: &Core, _: Nothing) -> Result<String, Failure> {
    let view = core.view()?;
    let found = overlaps::of_last_day(&core.home, view.glance())?;
    let text = assize_report::report_text(&view.report().with_overlaps(found, &Filter::default()), false);
    Ok(assize_text::strip_escapes(&text).into_owned())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rules {
    /// The project's folder. The default is the one in which the server was started.
    folder: Option<PathBuf>,
    /// Whether to list only the rules that assize checks by itself.
    #[serde(default)]
    compiled: bool,
}

fn rules(core: &Core, Rules { folder, compiled }: Rules) -> Result<Value, Failure> {
    if folder.as_ref().is_some_and(|folder| !folder.is_dir()) {
        return Err(Failure::invalid("folder", "there is no such folder"));
    }
    let (view, mut unread) = (core.view()?, Vec::new());
    let books = rulebooks::of(folder.as_deref(), &view.whole(&core.home)?.sessions, |limit| unread.push(limit))?;
    Ok(json!({"rules": books.iter().flat_map(|book| book.json(compiled)).collect::<Value>(), "unread": unread}))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Next {
    #[serde(default)]
    analyst: Analyst,
}

fn next(core: &Core, Next { analyst }: Next) -> Result<Value, Failure> {
    Ok(json!({"case": cases::waiting(&core.home, core.view()?.whole(&core.home)?, &analyst.0, 0..1)?.pop()}))
}

fn arbitrate(core: &Core, question: Question) -> Result<Value, Failure> {
    question.check().map_err(|flaw| Failure::invalid(flaw.field, flaw.message))?;
    let stored = core.arbiter.decide(&core.home, &question)?;
    Ok(stored.arbitrated.json(Some(&stored.record)))
}

/// With no argument: the open claims, the sessions at work, and the last day's overlaps.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Overlap {
    claim: Option<NewClaim>,
    release: Option<OwnClaim>,
}

/// Say that you work on a file. The answer's `signal` is CLEAR, CONFLICT or UNKNOWN.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewClaim {
    project: String,
    /// Your name.
    agent: String,
    operation: Operation,
    /// A file or a folder.
    target: String,
    /// Your session's id, so that your own writes are no conflict.
    session: Option<String>,
    /// The `instance_id` of an earlier claim of yours.
    instance_id: Option<String>,
}

/// End a claim of yours.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OwnClaim {
    claim_id: String,
    instance_id: String,
}

fn overlap(core: &Core, Overlap { claim, release }: Overlap) -> Result<Value, Failure> {
    match (claim, release) {
        (None, None) => {
            let (mut status, view) = (record::claims(core, "", Nothing {})?, core.view()?);
            status["overlaps"] = json!(overlaps::of_last_day(&core.home, view.glance())?.found);
            Ok(status)
        }
        (Some(new), None) => declare(core, new),
        (None, Some(OwnClaim { claim_id, instance_id })) => {
            let mut desk = Desk::open(&core.home)?;
            let update =
                desk.update(&claim_id, ClaimAct::Release, Words { token: Some(instance_id), ..Words::default() })?;
            desk.close()?;
            Ok(claims::updated(&update).json)
        }
        _ => Err(Failure::invalid("release", "give either `claim` or `release`")),
    }
}

fn declare(core: &Core, new: NewClaim) -> Result<Value, Failure> {
    let NewClaim { project, agent: actor, operation, target, session, instance_id } = new;
    if operation == Operation::Other {
        return Err(Failure::invalid("claim.operation", "use READ, WRITE or REVIEW"));
    }
    let (place, token) = (Target::new(&target, None)?, instance_id.map_or_else(assize_overlap::new_token, Ok)?);
    let (recorded_by, relation, relates_to, note) = Default::default();
    let declared = Declaration { project, actor, operation, target, session, recorded_by, relation, relates_to, note };
    let mut desk = Desk::open(&core.home)?;
    // The client keeps this process for as long as its agent works.
    desk.worker = Some(std::process::id());
    let claim = desk.claim(declared, &place, &token)?;
    let evaluation = desk.evaluate(&claim)?;
    desk.close()?;
    Ok(claims::evaluated(&claim, Some(&evaluation), Some(&token)).json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Request {
    /// The exact command, on one line. Ask again with the same one to learn the answer.
    operation: String,
    /// The whole path of the folder in which it is to run. The default is the one in which the server was started.
    place: Option<String>,
    /// Why, for the person.
    reason: Option<String>,
    /// Your name.
    agent: Option<String>,
    /// For how long you want the go, from 1 to 60. Without it, for one use.
    minutes: Option<u8>,
    /// How long to wait for the answer, up to 600.
    #[serde(default)]
    wait_seconds: u16,
}

fn request(core: &Core, request: Request) -> Result<assize_requests::Answer, Failure> {
    let Request { operation, place, reason, agent, minutes, wait_seconds } = request;
    let ask = Ask { operation, place: place.map_or_else(here, Ok)?, reason, agent, minutes };
    let patience = Duration::from_secs(wait_seconds.min(LONGEST_WAIT_SECONDS).into());
    Ok(assize_requests::ask_and_wait(&core.home, ask, patience, |_| ())?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Briefs {
    /// The whole path of the folder in which you work. The default is the one in which the server was started.
    place: Option<String>,
    /// The number of the brief to report on.
    number: Option<u64>,
    report: Option<NewReport>,
}

fn briefs(core: &Core, Briefs { place, number, report }: Briefs) -> Result<Value, Failure> {
    let briefs = match (number, report) {
        (Some(number), Some(report)) => vec![assize_requests::report_on_brief(&core.home, number, report)?],
        (None, None) => {
            assize_requests::briefs(&core.home, &BriefQuery { place: Some(place.map_or_else(here, Ok)?), all: false })?
        }
        _ => return Err(Failure::invalid("number", "`number` and `report` go together")),
    };
    Ok(json!({"briefs": briefs}))
}

fn here() -> std::io::Result<String> {
    Ok(std::env::current_dir()?.to_string_lossy().into_owned())
}
