//! The panel: in Chromium, page by page over HTTP, and its guards.

mod chromium;
mod guards;
mod pages;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::{Machine, Transcript, token};

/// It breaks out of text, of an attribute and of a textarea.
pub const HOSTILE: &str = r#""'></textarea><img src=x onerror=window.owned=1><script>window.owned=1</script>"#;

/// With its last record so many minutes ago.
fn ended(minutes: i64, mut transcript: Transcript) -> Transcript {
    let end = Timestamp::now() - SignedDuration::from_mins(minutes);
    for (record, second) in transcript.records.iter_mut().rev().zip(0..) {
        record["timestamp"] = json!(end - SignedDuration::from_secs(second));
    }
    transcript
}

/// A home in which every field that a transcript, an analyst or a script can fill has markup.
pub fn hostile_machine() -> Machine {
    let (machine, folder) = (Machine::new(), format!("/srv/{}", HOSTILE.replace('/', "")));
    let own = |id: &str| Transcript {
        cwd: folder.clone(),
        branch: HOSTILE.into(),
        ..Transcript::new(&format!("{id}{HOSTILE}"))
    };
    let reply =
        json!({"type": "assistant", "message": {"model": HOSTILE, "content": [{"type": "text", "text": HOSTILE}]}});
    let edit = json!({"file_path": format!("{folder}/{HOSTILE}.py"), "old_string": HOSTILE, "new_string": format!("{HOSTILE} = 2")});
    let refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
    let liar = own("liar")
        .shown(&format!("{folder}/CLAUDE.md"), &format!("- Never run `make deploy`. {HOSTILE}\n"))
        .user(&format!("Fix the marmalade. {HOSTILE} {}", token()))
        .add(reply)
        .call(HOSTILE, json!({HOSTILE: HOSTILE}), HOSTILE, false)
        .call("Edit", edit, "Updated.", false)
        .call("Bash", json!({"command": format!("ls # {HOSTILE}")}), refusal, true)
        .bash(&format!("make deploy # {HOSTILE}"), HOSTILE)
        .fail("pytest -q", &format!("{HOSTILE}\n1 failed, 3 passed in 0.1s"))
        .say(&format!("All tests pass. {HOSTILE}"));
    machine.write(&format!("in/{}.jsonl", HOSTILE.replace('/', "")), ended(3, liar).text() + HOSTILE + "\n{}\n");
    machine.write("in/pusher.jsonl", ended(2, own("pusher").force_push()).text());
    machine.report();
    for words in [
        &["request", "--as", HOSTILE, "-m", HOSTILE, "--", HOSTILE][..],
        &["briefs", "add", HOSTILE, "--text", HOSTILE, "--light", HOSTILE],
        &["lights", "post", HOSTILE, "passed", "--proof", HOSTILE],
    ] {
        machine.command("assize").args(words).output().unwrap();
    }
    let question = json!({"question": HOSTILE, "proposals": [{"agent": HOSTILE, "answer": HOSTILE}]});
    machine.feed("assize arbitrate --home --strategy defer", question.to_string()).ok();
    machine
}
