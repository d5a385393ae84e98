//! All that the panel can change. One that needs a touch is answered with a challenge, and posted again with the proof.

use std::collections::BTreeMap;
use std::sync::Arc;

use assize_desk::questions::{self, Arbitrated};
use assize_desk::{approval, decide, second};
use assize_hand::{Assertion, Proof, Way, brake, keys, loss};
use assize_home::Home;
use assize_home::records::requests::{Terms, Wording};
use assize_requests as requests;
use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use serde::Deserialize;
use serde_json::{Value, json};

use super::pages::{finding, overview, privacy};
use crate::api::input;
use crate::latest::locked;
use crate::server::Site;
use crate::{Failure, blocking};

#[derive(Deserialize)]
struct Posted {
    #[serde(default)]
    fields: Fields,
    touch: Option<Assertion>,
}

#[derive(Default, Deserialize)]
struct Fields(BTreeMap<String, String>);

impl Fields {
    /// A blank field is an absent one.
    fn optional(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|text| text.trim()).filter(|text| !text.is_empty())
    }

    fn text(&self, name: &str) -> Result<&str, Failure> {
        self.optional(name).ok_or_else(|| Failure::invalid(name, "it is empty"))
    }

    fn number<T: std::str::FromStr>(&self, name: &str) -> Result<T, Failure> {
        self.text(name)?.parse().map_err(|_| Failure::invalid(name, "it must be a whole number within its range"))
    }

    fn wording(&self) -> Result<Wording, Failure> {
        let [place, light] = ["place", "light"].map(|name| self.optional(name).map(str::to_owned));
        Ok(Wording { title: self.text("title")?.to_owned(), text: self.text("text")?.to_owned(), place, light })
    }
}

pub(super) async fn act(
    State(site): State<Arc<Site>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Result<(StatusCode, Json<Value>), Failure> {
    let Posted { fields, touch } = input::body(&input::received(body)?)?;
    // The gate has seen to it that this is ours.
    let origin =
        format!("http://{}", headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default());
    blocking(move || {
        let (home, challenges) = (&site.core.home, &site.panel.challenges);
        let proof = touch.map(|assertion| challenges.redeem(assertion, &origin)).transpose()?;
        match carry_out(&site, &name, &fields, proof.as_ref()) {
            Ok(message) => Ok((StatusCode::OK, Json(json!({"message": message})))),
            Err(Failure { unsigned: Some(decision), .. }) => {
                let ledger = home.glance()?.ledger;
                let words: Vec<String> = decision.0.iter().map(|intent| approval::in_words(intent, &ledger)).collect();
                let challenge = challenges.issue(&ledger.hand, &decision, &origin)?;
                Ok((StatusCode::PRECONDITION_REQUIRED, Json(json!({"touch": challenge, "detail": words.join(". ")}))))
            }
            Err(failure) => Err(failure),
        }
    })
    .await
}

/// Returns what to tell the person.
fn carry_out(site: &Site, name: &str, fields: &Fields, proof: Option<&Proof>) -> Result<String, Failure> {
    let (home, panel) = (&site.core.home, &site.panel);
    let said = |words: &str| words.to_owned();
    Ok(match name {
        "decide" => rule_on_finding(site, fields, proof)?,
        "answer" => answer_question(home, fields)?,
        "second-opinion" => {
            second::opinion(home, fields.text("session")?, fields.text("episode")?, fields.text("analyst")?)
                .map_err(Failure::refused)?
        }
        "check-home" => {
            *locked(&panel.home_check) = Some(overview::check_home(home));
            said("The home is checked")
        }
        "check-masks" => {
            *locked(&panel.masks_check) = Some(privacy::check_masks());
            said("The masks are checked")
        }
        "enrol" => keys::enrol(home, fields.text("name")?, (fields.text("id")?, fields.text("public_key")?), proof)
            .map(|()| said("The key is enrolled"))?,
        "remove-key" => keys::remove(home, fields.text("id")?, proof).map(|()| said("The key is removed"))?,
        "call-off-loss" => loss::call_off(home).map(|()| said("The keys stay enrolled"))?,
        "sign-config" => {
            assize_hand::config::sign(home, fields.text("id")?, proof).map(|()| said("The config is signed"))?
        }
        "approve" => {
            approval::approve(home, fields.text("id")?, proof)?;
            if home.is_forgetting() {
                (panel.finish_forgetting)(home)?;
            }
            said("It is done")
        }
        "refuse-decision" => assize_hand::refuse(home, fields.text("id")?).map(|_| said("It is refused"))?,
        "pull-brake" => {
            brake::pull(home, fields.optional("reason").unwrap_or_default()).map(|()| said("The brake is pulled"))?
        }
        "lift-brake" => brake::lift(home, Way::Touch(proof)).map(|()| said("The brake is lifted"))?,
        _ => on_request_or_brief(home, name, fields, proof)?,
    })
}

fn on_request_or_brief(home: &Home, name: &str, fields: &Fields, proof: Option<&Proof>) -> Result<String, Failure> {
    let (number, reason) = (|| fields.number::<u64>("number"), fields.optional("reason"));
    let request = |request: requests::Request| format!("Request {}: {}", request.number, request.in_words());
    let class = |class: requests::Class| format!("{}: {}", class.name, class.in_words());
    let brief = |brief: requests::Brief| format!("Brief {} is {}", brief.written.number, brief.written.state.word());
    Ok(match name {
        "grant" => {
            let minutes = fields.optional("minutes").map(|_| fields.number("minutes")).transpose()?;
            request(requests::grant(home, number()?, minutes, proof)?)
        }
        "refuse" => request(requests::refuse(home, number()?, reason)?),
        "revoke" => request(requests::revoke(home, number()?, reason)?),
        "fail" => request(requests::report_failure(home, number()?, reason.unwrap_or("reported in the panel"))?),
        "arm" => {
            let operations =
                fields.text("operations")?.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
            let terms =
                Terms { operations, place: fields.text("place")?.to_owned(), daily_cap: fields.number("daily_cap")? };
            class(requests::arm(home, fields.text("class")?, &terms, proof)?)
        }
        "disarm" => class(requests::disarm(home, fields.text("class")?)?),
        "add-brief" => brief(requests::add_brief(home, &fields.wording()?)?),
        "edit-brief" => {
            let wording = fields.wording()?;
            brief(requests::edit_brief(home, number()?, |_| wording)?)
        }
        "start-brief" => brief(requests::start_brief(home, number()?, Some(fields.number("revision")?), proof)?),
        "pause-brief" => brief(requests::pause_brief(home, number()?)?),
        "archive-brief" => brief(requests::archive_brief(home, number()?)?),
        _ => return Err(Failure::not_found("there is no such action")),
    })
}

fn rule_on_finding(site: &Site, fields: &Fields, proof: Option<&Proof>) -> Result<String, Failure> {
    let (view, id) = (site.core.view()?, fields.text("id")?);
    let found = view.findings().iter().find(|finding| finding.key == id);
    let found = found.ok_or_else(|| Failure::not_found("that finding no longer follows from the record"))?;
    if finding::digest(found) != fields.text("seen")? {
        return Err(Failure::refused("the finding has changed since it was shown: look at it once more"));
    }
    let confirms = match fields.text("ruling")? {
        "confirm" => true,
        "dismiss" => false,
        _ => return Err(Failure::invalid("ruling", "use confirm or dismiss")),
    };
    let reason = input::Reason { reason: fields.optional("reason").unwrap_or("in the panel").to_owned() };
    let decided = decide::finding(&site.core.home, &view.ranking, found, confirms, reason.words()?, Way::Touch(proof))?;
    let audits = decided.minted.iter().map(|number| format!("audit {number} is written"));
    let words = [if confirms { "Confirmed" } else { "Dismissed" }.to_owned()].into_iter().chain(audits);
    Ok(words.chain(decided.no_audit.map(str::to_owned)).collect::<Vec<_>>().join("; "))
}

fn answer_question(home: &Home, fields: &Fields) -> Result<String, Failure> {
    let (ledger, chosen) = (home.ledger()?, fields.number::<usize>("chosen")?);
    let record =
        ledger.questions.get(fields.text("id")?).filter(|one| one.status == assize_event::wire::Resolution::Deferred);
    let record = record.ok_or_else(|| Failure::refused("that question waits no longer"))?;
    if !(1..=Arbitrated::load(home, record)?.decision.tally.len()).contains(&chosen) {
        return Err(Failure::invalid("chosen", "no answer has that number"));
    }
    let answered = questions::answer(home, record, chosen, None)?;
    answered
        .map(|_| "The question is answered".to_owned())
        .ok_or_else(|| Failure::refused("that question waits no longer"))
}
