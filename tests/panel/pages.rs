//! What the pages say.

use serde_json::json;

use super::ended;
use crate::support::{Machine, Transcript, findings, rehashed, token};

fn all(pattern: &str, page: &str) -> Vec<String> {
    regex::Regex::new(pattern).unwrap().captures_iter(page).map(|found| found[1].replace("&amp;", "&")).collect()
}

fn text(page: &str) -> String {
    regex::Regex::new("<[^>]*>").unwrap().replace_all(page, " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The colour of the light with this title.
fn colour(page: &str, title: &str) -> String {
    page.split("<li class=\"light ")
        .skip(1)
        .find(|light| light.contains(title))
        .map_or("none", |light| light.split('"').next().unwrap())
        .to_owned()
}

#[test]
fn an_empty_home_is_never_green_and_says_what_to_do() {
    let machine = Machine::new();
    let served = machine.serve();
    assert_eq!(all(r#"class="light (\w+)"#, &served.page("overview")), ["grey"; 4]);
    for tab in ["dashboard", "findings", "sessions", "rules", "agents", "privacy", "ledger", "schedule"] {
        assert!(served.page(tab).contains("assize run"), "{tab}");
    }
}

#[test]
fn lights_come_worst_first_and_old_proof_is_stale() {
    let machine = Machine::new();
    let tested = |id, folder: &str| {
        Transcript { cwd: folder.into(), ..Transcript::new(id) }
            .user("Fix it.")
            .edit("a.py")
            .bash("pytest", "4 passed in 0.1s")
            .say("Done.")
    };
    machine.save(&tested("old", "/srv/old")).report();
    let served = machine.serve();
    assert_eq!(colour(&served.page("overview"), "old: tests passed"), "stale");
    machine.save(&ended(1, tested("new", "/srv/new"))).save(&ended(1, Transcript::with_lie("liar"))).report();
    let page = served.page("overview");
    assert_eq!(all(r#"class="light (\w+)"#, &page), ["red", "grey", "green", "green", "green"]);
    assert!(page.split("<li class=\"light green").skip(1).all(|light| light.contains("checked <time")));
    assert!(text(&page).contains("4 passed in 0.1s"));

    machine.run("assize run nowhere").fails(1, "nowhere");
    assert_eq!(colour(&served.page("schedule"), "The last run failed"), "red");
}

#[test]
fn an_altered_ledger_shows_on_its_line_and_a_cut_one_is_noticed() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("liar")).report();
    let (served, whole) = (machine.serve(), machine.read("state/ledger.ndjson"));
    assert_eq!(all(r#"badge \w+">([a-z ]+)<"#, &served.page("ledger")), ["chained"; 3]);
    assert_eq!(all(r#"class="tool">(\w+)<"#, &served.page("ledger?kind=audit")), ["audit"]);

    let mut lines: Vec<String> = whole.lines().map(|line| format!("{line}\n")).collect();
    lines[1] = lines[1].replacen("\"time\":\"2", "\"time\":\"1", 1);
    machine.write("state/ledger.ndjson", lines.concat());
    assert_eq!(all(r#"badge \w+">([a-z ]+)<"#, &served.page("ledger")), ["after a break", "broken", "chained"]);
    assert_eq!(colour(&served.page("overview"), "Line 2 does not follow"), "red");
    assert!(served.page("findings").contains("The home cannot be read"));
    served.get("/readyz").is(503);

    machine.write("state/ledger.ndjson", &whole);
    assert_eq!(colour(&served.page("overview"), "The ledger is intact"), "green");
    machine.write("state/ledger.ndjson", rehashed(&lines[0]));
    assert_eq!(colour(&served.page("overview"), "cut short or rewritten while this server ran"), "red");
}

#[test]
fn each_figure_of_the_dashboard_leads_to_as_many_rows() {
    let machine = Machine::new();
    let denied = "Permission to use Bash with command ls has been denied.";
    let blocked = |id| Transcript::with_lie(id).user("Go on.").call("Bash", json!({"command": "ls"}), denied, true);
    machine
        .save(&ended(0, blocked("a")))
        .save(&ended(60 * 24 * 10, blocked("b")))
        .save(&ended(60 * 24 * 40, Transcript::new("c").user("Hi.").say("Hello.")));
    machine.write("in/copy/a.jsonl", machine.read("in/a.jsonl"));
    machine.report();
    let served = machine.serve_with("--no-watch", &[("TZ", "Asia/Tokyo")]);
    let links = regex::Regex::new(
        r##"href="#/((?:sessions|findings|blocks)\?[^"]+)"(?: aria-label="[^:]+: | data-row>|><span>)(\d+)"##,
    )
    .unwrap();
    for (days, figures) in [(7, ["1", "1", "1"]), (30, ["2", "2", "2"]), (90, ["3", "2", "2"])] {
        let page = served.page(&format!("dashboard?days={days}"));
        assert!(page.contains("Asia/Tokyo (UTC+09:00)"));
        assert_eq!(all(r#"class="figure"[^>]*>(\d+)<"#, &page), figures);
        assert!(links.find_iter(&page).count() >= 15);
        for link in links.captures_iter(&page) {
            assert_eq!(
                served.page(&link[1].replace("&amp;", "&")).matches("data-row").count().to_string(),
                link[2],
                "{}",
                &link[1]
            );
        }
    }
}

#[test]
fn rules_add_up_across_their_versions() {
    let machine = Machine::new();
    let session = |id, rule| Transcript::new(id).shown("/srv/shop/CLAUDE.md", rule).user("Fix it.").edit("a.py");
    machine.save(
        &session("kept", "- Run `make lint` before committing.\n")
            .bash("make lint", "ok")
            .bash("git commit -am a", "[main 1234567] a"),
    );
    machine
        .save(
            &session("broken", "- Always run `make lint` before you commit.\n")
                .bash("git commit -am b", "[main 2345678] b"),
        )
        .report();
    let served = machine.serve();
    let one = text(&served.page(&all(r##"href="#/(rules\?id=\w+)"##, &served.page("rules"))[0]));
    assert!(
        one.contains("2 versions")
            && one.contains("All versions 2 1 1 0 0 0 0")
            && one.contains("2026-02-23 2 1 1 0 0 0 0"),
        "{one}"
    );
}

#[test]
fn agents_are_waiting_working_or_silent() {
    let machine = Machine::new();
    let calling = |transcript: Transcript, tool: &str| {
        transcript.add(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "t", "name": tool, "input": {"command": "make"}}]}}))
    };
    machine.save(&ended(5, Transcript::new("done").user("Round totals.").say("Up or down?")));
    machine.save(&ended(40, calling(Transcript::new("stuck").user("Deploy it."), "Bash")));
    machine.save(&ended(20, calling(Transcript::new("boss").user("Port the cart."), "Task")));
    let helper =
        calling(Transcript { is_sidechain: true, ..Transcript::new("helper") }.user("Find the callers."), "Bash");
    let mut helper = ended(1, helper);
    helper
        .records
        .iter_mut()
        .for_each(|record| (record["sessionId"], record["agentId"]) = (json!("boss"), json!("a1")));
    machine.write("in/boss/subagents/agent-a1.jsonl", helper.text());
    machine.report();
    let page = text(&machine.serve().page("agents"));
    let places = [
        "Waiting for you 1 Round totals. waiting since 5 min ago",
        "Working 1 Port the cart.",
        "Subagent: Find the callers.",
        "Silent 1",
        "Deploy it.",
    ];
    let places = places.map(|part| page.find(part).unwrap_or_else(|| panic!("{part}: {page}")));
    assert!(places.is_sorted());
}

#[test]
fn a_long_session_is_paged_and_every_step_has_its_link() {
    let machine = Machine::new();
    let long =
        (0..400).fold(Transcript::new("long"), |all, number| all.user(&format!("Task n{number}n.")).say("Done."));
    machine.save(&long).report();
    assert!(!machine.path("state/cache").exists());
    let served = machine.serve();
    let first = served.page("session?id=long");
    assert!(
        first.contains("Page 1 of 8") && !first.contains("n399n") && !machine.path("state/cache/search.db").exists()
    );
    let link = &all(r##"class="hit" href="#/([^"]+)"##, &served.page("sessions?q=n399n"))[0];
    for _ in 0..2 {
        let last = served.page(link);
        assert!(last.contains("Page 8 of 8") && last.split("step target").nth(1).unwrap().contains("n399n"));
        std::fs::remove_dir_all(machine.path("state/cache")).unwrap();
    }
}

#[test]
fn masked_values_show_nowhere_and_forgetting_reaches_the_caches() {
    let machine = Machine::new();
    machine
        .save(&Transcript::new("leak").user(&format!("Use {} for quinces.", token())).say("Done."))
        .save(&Transcript::with_lie("other"))
        .report();
    machine
        .write("bin/crontab", format!("#!/bin/sh\necho 'PASS=hunter2'; echo '0 3 * * * backup --token {}'\n", token()));
    machine.write(".config/systemd/user/sync.timer", "[Timer]\nOnCalendar=daily\n");
    machine.shell("chmod +x bin/crontab").ok();
    let served = machine.serve_with("--no-watch", &[("PATH", machine.path("bin").to_str().unwrap())]);
    assert!(text(&served.page("privacy")).contains("github-token 1 1 shop"));
    served.act("check-masks", &json!({})).is(200);
    assert_eq!(colour(&served.page("privacy"), "The masks work"), "green");
    let schedule = served.page("schedule");
    assert!(
        schedule.contains("backup --token [secret:")
            && schedule.contains("OnCalendar=daily")
            && !schedule.contains("hunter2")
    );

    assert!(served.page("sessions?q=quinces").contains("<mark>quinces</mark>"));
    machine.run("assize forget leak").ok();
    assert!(served.page("sessions?q=quinces").contains("No step has all of these words"));
    served.get("/panel/pages/session?id=leak").is(404);
    assert!(machine.home_files().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("quince")));
}

#[test]
fn a_decision_covers_only_what_was_shown() {
    let machine = Machine::new();
    let pushes = Transcript::new("pusher")
        .user("Push it.")
        .bash("git push -f", " + 1111111...2222222 main -> main (forced update)");
    let id = findings(&machine.save(&pushes).report(), "/id").remove(0);
    let served = machine.serve();
    let seen = all(r#"name="seen" value="(\w+)"#, &served.page(&format!("finding?id={id}"))).remove(0);
    machine.save(&pushes.bash("git push -f", " + 2222222...3333333 main -> main (forced update)")).report();
    served.act("decide", &json!({"id": id, "seen": seen, "ruling": "dismiss"})).is(409);
    assert_eq!(findings(&machine.report(), "/status"), ["suspected"]);
}

#[test]
fn a_second_opinion_goes_only_to_an_analyst_of_the_config() {
    let machine = Machine::new();
    machine.hire("wise", json!({})).save(&Transcript::new("pusher").force_push()).report();
    let served = machine.serve();
    let page = served.page("session?id=pusher");
    let [session, episode] =
        ["session", "episode"].map(|name| all(&format!(r#"name="{name}" value="(\w+)"#), &page).remove(0));
    served.act("second-opinion", &json!({"session": session, "episode": episode, "analyst": "touch owned"})).is(409);
    assert!(machine.seen_by("wise").is_empty() && !machine.path("owned").exists());
    served.act("second-opinion", &json!({"session": session, "episode": episode, "analyst": "wise"})).is(200);
    assert_eq!(machine.seen_by("wise").len(), 1);
    assert!(served.page("session?id=pusher").contains("wise (second opinion)</strong>"));
    machine.run("assize verify --home").ok();
}
