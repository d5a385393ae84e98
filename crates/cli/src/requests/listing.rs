//! `assize requests`: the list, and a person's answers.

use assize_report::when;
use assize_requests::{Counts, Page, Query, Request};
use assize_text::visible;

use super::require_person;
use crate::args::requests::{Denial, Requests, RequestsCommand as Command};
use crate::exit::Outcome;

pub fn requests(args: Requests) -> Outcome {
    let Requests { command, state, class, below: before, limit, common } = args;
    let home = common.open()?;
    let request = match command {
        None => return common.print(assize_requests::requests(&home, &Query { state, class, before, limit }), page),
        Some(Command::Show(request)) => assize_requests::request(&home, request.number),
        Some(Command::Grant { request, minutes }) => {
            require_person(&home, "grant a request")?;
            assize_requests::grant(&home, request.number, minutes, None)
        }
        Some(Command::Refuse(Denial { request, reason })) => {
            assize_requests::refuse(&home, request.number, reason.as_deref())
        }
        Some(Command::Revoke(Denial { request, reason })) => {
            assize_requests::revoke(&home, request.number, reason.as_deref())
        }
        Some(Command::Fail { request, reason }) => assize_requests::report_failure(&home, request.number, &reason),
    };
    common.print(request, entry)
}

fn page(page: &Page) -> String {
    let Counts { pending, granted, stopped, passed_alone, passed_by_hand } = page.counts;
    let mut parts = vec![format!(
        "{pending} pending, {granted} granted; {stopped} stopped, {passed_alone} passed alone, {passed_by_hand} passed by hand\n"
    )];
    parts.extend(page.requests.iter().map(entry));
    parts.extend(page.requests.is_empty().then(|| "No requests. `assize request -- COMMAND` makes one.\n".to_owned()));
    parts.extend(page.next.map(|next| format!("Earlier ones: add --below {next}\n")));
    parts.join("\n")
}

fn entry(request: &Request) -> String {
    let until = request.until.map(|until| format!(", until {}", when(Some(until)))).unwrap_or_default();
    let by = request.agent.as_ref().map(|agent| format!(" by {agent}")).unwrap_or_default();
    let wish = request.minutes.filter(|_| request.answered.is_none()).map(|minutes| format!(", for {minutes} min"));
    let mut lines = vec![
        format!("request {}: {}{until}", request.number, request.in_words()),
        format!("  $ {}", request.operation),
        format!("  in {}, asked at {}{by}{}", request.place, when(Some(request.asked)), wish.unwrap_or_default()),
    ];
    for (label, words) in [("reason", &request.reason), ("answer", &request.note), ("failed", &request.failure)] {
        lines.extend(words.as_ref().map(|words| format!("  {label}: {words}")));
    }
    lines.iter().map(|line| format!("{}\n", visible(line))).collect()
}
