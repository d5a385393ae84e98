//! Your hand: what waits for the person, the brake, and the keys.

use assize_desk::approval::in_words;
use assize_desk::questions::Arbitrated;
use assize_event::wire::{Resolution, Status};
use assize_home::records::Minted;
use assize_home::{ChangedFile, Hand, Home, Ledger};
use assize_report::html::{Light, Tone, badge, block, brief, lights, line, time};
use assize_requests::{Brief, BriefQuery, Class, Counts, Query, Request, State};
use assize_text::count;
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use super::{briefs, grants, steps};
use crate::panel::parts::{ROWS, ago, button, empty, form, heading};

const RECENT_REQUESTS: u32 = 20;
const MOST_QUESTIONS: usize = 20;
const LONG_WEEKEND: SignedDuration = SignedDuration::from_hours(96);

/// All that is the person's to decide or to know.
pub struct Affairs {
    hand: Hand,
    /// Each one's id, time and words.
    proposals: Vec<(String, Timestamp, Vec<String>)>,
    /// The id of a config that nobody has signed, and what is new in it; or why it cannot be read.
    unsigned: Option<Result<(String, Vec<ChangedFile>), String>>,
    questions: Vec<(String, Arbitrated)>,
    deferred: usize,
    /// The numbers of the audits whose findings have lately gone away.
    withdrawn: Vec<String>,
    pub(super) open: Vec<Request>,
    pub(super) recent: Vec<Request>,
    pub(super) counts: Counts,
    pub(super) classes: Vec<Class>,
    pub(super) briefs: Vec<Brief>,
    pub(super) checks: Vec<assize_requests::Light>,
}

impl Affairs {
    pub fn of(home: &Home, ledger: &Ledger) -> anyhow::Result<Affairs> {
        let proposal = |(id, own): (&String, &assize_home::records::hand::Proposal)| {
            (id.clone(), own.time, own.decision.0.iter().map(|intent| in_words(intent, ledger)).collect())
        };
        let edit =
            || home.written_config().and_then(|own| Ok((assize_hand::config::id(&own)?, home.changed_files(&own)?)));
        let is_damaged = ledger.hand.signed_config().is_some_and(|signed| home.check_copies(signed).is_err());
        let deferred = || ledger.questions.values().filter(|record| record.status == Resolution::Deferred);
        let questions =
            deferred().filter_map(|record| Some((record.question.clone(), Arbitrated::load(home, record).ok()?)));
        let mut affairs = Affairs {
            hand: ledger.hand.clone(),
            proposals: assize_hand::waiting(ledger).into_iter().map(proposal).collect(),
            unsigned: (is_damaged || home.has_unsigned_config()?).then(|| edit().map_err(|error| format!("{error:#}"))),
            questions: questions.take(MOST_QUESTIONS).collect(),
            deferred: deferred().count(),
            withdrawn: withdrawn(ledger),
            open: Vec::new(),
            recent: Vec::new(),
            counts: Counts::default(),
            classes: Vec::new(),
            briefs: Vec::new(),
            checks: Vec::new(),
        };
        if assize_requests::has_any(ledger) {
            let list = |state, limit| {
                assize_requests::requests(home, &Query { state, limit: Some(limit), ..Query::default() })
            };
            let latest = list(None, RECENT_REQUESTS)?;
            affairs.open =
                [list(Some(State::Pending), 200)?.requests, list(Some(State::Granted), 200)?.requests].concat();
            affairs.recent = latest.requests.into_iter().filter(|request| !request.state.is_open()).collect();
            (affairs.counts, affairs.classes) = (latest.counts, assize_requests::classes(home)?);
            affairs.briefs = assize_requests::briefs(home, &BriefQuery { place: None, all: true })?;
            affairs.checks = assize_requests::lights(home)?;
        }
        Ok(affairs)
    }

    pub fn waiting(&self) -> usize {
        self.proposals.len() + self.deferred + self.counts.pending as usize + usize::from(self.unsigned.is_some())
    }

    /// For the overview.
    pub fn lights(&self) -> Vec<Light> {
        let waiting = (self.waiting() > 0).then(|| {
            let title = format!("{} for your hand", count(self.waiting(), "decision"));
            Light::amber(title, "Requests, questions or changes wait until you answer.")
        });
        let brake = self.hand.brake.as_ref().map(|brake| {
            Light::amber("The brake is pulled", "Analysts, publishing and grants are stopped.").at(brake.time)
        });
        let withdrawn = (!self.withdrawn.is_empty()).then(|| {
            let detail = format!(
                "A transcript was mended, edited, forgotten or read otherwise. Audits stay: see `assize show` for {}.",
                assize_text::list(&self.withdrawn, 10)
            );
            Light::amber(format!("The record no longer supports {}", count(self.withdrawn.len(), "audit")), detail)
        });
        let own = self.losses().into_iter().chain(waiting).chain(withdrawn).chain(brake).chain(briefs::lights_of(self));
        own.map(|light| light.link("#/hand")).collect()
    }

    fn losses(&self) -> Vec<Light> {
        let reported = self.hand.loss.as_ref().map(|report| {
            let detail = format!(
                "All of them can be removed after {}. The reason given: {}",
                assize_report::when(Some(report.due())),
                report.reason
            );
            Light::red("Your keys are reported lost", detail).at(report.time).action(button(
                "call-off-loss",
                &[],
                "They are not lost",
            ))
        });
        let removed = assize_hand::loss::recent(&self.hand)
            .map(|loss| Light::red("All keys were removed as lost", &loss.reason).at(loss.time));
        reported.into_iter().chain(removed).collect()
    }
}

/// A changed transcript needs no touch, so its effect is at least shown.
fn withdrawn(ledger: &Ledger) -> Vec<String> {
    let is_gone = |audit: &&Minted| {
        let finding = ledger.findings.get(&audit.finding).filter(|finding| finding.status == Status::Withdrawn);
        ledger.hand.has_keys()
            && finding.is_some_and(|finding| Timestamp::now().duration_since(finding.time) < LONG_WEEKEND)
    };
    ledger.audits.iter().filter(is_gone).map(|audit| audit.number.to_string()).collect()
}

pub fn page(affairs: &Affairs) -> Markup {
    let about = match affairs.hand.has_keys() {
        true => {
            "Whatever lowers scrutiny takes a touch of your key. Refusing, revoking and pulling the brake take a click."
        }
        false => "No key is enrolled, so any program of yours can decide in your name. Enrol one below.",
    };
    html! {
        (heading("hand", "Your hand", html! { (about) }))
        @let losses = affairs.losses();
        @if !losses.is_empty() { section.card { (lights(losses)) } }
        (brake(&affairs.hand))
        section.card #waiting {
            h2 { "Waiting for you" }
            @if affairs.waiting() == 0 { (empty("Nothing waits.", html! { "An agent asks for a go with " code { "assize request -- COMMAND" } "." })) }
            ul.rows {
                @for request in affairs.open.iter().filter(|request| request.state == State::Pending) { (grants::request(request)) }
                @for (id, time, words) in affairs.proposals.iter().take(ROWS) {
                    li {
                        @for one in words { p.title { (line(one)) } }
                        p.facts { "Asked by a command " (ago(Some(*time))) }
                        div.fields { (form("approve", &[("id", id)], html! { button.primary { "Approve" } })) (button("refuse-decision", &[("id", id)], "Refuse")) }
                    }
                }
                @if let Some(edit) = &affairs.unsigned { li { (config(edit)) } }
                @for (id, arbitrated) in &affairs.questions { li { (question(id, arbitrated)) } }
            }
            @if affairs.deferred > affairs.questions.len() { p.muted { "And " (count(affairs.deferred - affairs.questions.len(), "more question")) "." } }
        }
        (grants::sections(affairs))
        (briefs::sections(affairs))
        section.card #passkeys { h2 { "Keys" } (keys(&affairs.hand)) }
    }
}

fn brake(hand: &Hand) -> Markup {
    html! {
        section.card.brake #brake {
            @match &hand.brake {
                Some(brake) => {
                    div { h2 { (badge(Tone::Bad, "pulled")) " The brake" } p.muted { "Since " (time(brake.time)) ". Analysts, publishing and all grants are stopped. " (line(&brake.reason)) } }
                    (button("lift-brake", &[], "Lift the brake"))
                },
                None => {
                    div { h2 { "The brake is off" } p.muted { "It stops analysts, publishing and all grants." } }
                    (form("pull-brake", &[], html! { input name="reason" placeholder="Why (optional)" aria-label="Reason" maxlength="400"; button.danger { "Pull the brake" } }))
                },
            }
        }
    }
}

fn config(edit: &Result<(String, Vec<ChangedFile>), String>) -> Markup {
    html! {
        p.title { "The config has an edit that nobody signed. It is not obeyed." }
        @match edit {
            Err(cause) => p.notice.bad { "Put it right before you can sign it: " (block(cause)) },
            Ok((id, files)) => {
                @for file in files { p.muted { code { (line(&file.path.to_string_lossy())) } } (steps::text_diff(&file.signed, &file.written)) }
                (form("sign-config", &[("id", id)], html! { button.primary { "Sign it" } span.muted { "To refuse it, put the file back." } }))
            },
        }
    }
}

fn question(id: &str, Arbitrated { question, decision, .. }: &Arbitrated) -> Markup {
    let answers = html! {
        @for (support, number) in decision.tally.iter().zip(1..).take(9) {
            button name="chosen" value=(number) title=(support.agents.join(", ")) { (brief(&assize_arbiter::shown(&support.answer), 80)) }
        }
    };
    html! {
        p.title { (brief(&question.question, 300)) }
        p.muted { "The arbiter leaves it to you. " (brief(&decision.rationale, 300)) }
        (form("answer", &[("id", id)], answers))
    }
}

fn keys(hand: &Hand) -> Markup {
    html! {
        ul.rows {
            @for key in &hand.keys {
                li.spread {
                    div { p.title { (line(&key.name)) } p.facts { code { (key.fingerprint()) } span { "enrolled at " (time(key.time)) } } }
                    (button("remove-key", &[("id", &key.id)], "Remove"))
                }
            }
        }
        (form("enrol", &[], html! {
            input name="name" placeholder="A name, such as Laptop" aria-label="The key's name" maxlength="100" required;
            button.primary[!hand.has_keys()] { "Enrol a passkey or security key" }
        }))
        p.muted { "Enrol two, so that one can replace the other. If all are lost, " code { "assize hand lost" } " removes them after 24 hours." }
    }
}
