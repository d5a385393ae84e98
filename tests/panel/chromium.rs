//! Chromium goes through the panel as a person would.

use serde_json::json;

use super::{HOSTILE, ended, hostile_machine};
use crate::support::browser::Browser;
use crate::support::served::Served;
use crate::support::{Machine, Transcript, findings};

impl Browser {
    #[track_caller]
    fn is_unharmed(&self, place: &str) {
        let foreign =
            self.eval("[window.owned ?? 0, document.querySelectorAll('main :is(img, script), [onerror]').length]");
        assert_eq!((foreign, self.complaints()), (json!([0, 0]), vec![]), "{place}");
    }

    fn fits(&self, place: &str) {
        assert_eq!(
            self.eval("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "{place} is wider than its window"
        );
    }
}

#[test]
fn every_tab_a_review_and_a_search_keep_markup_as_text() {
    let machine = hostile_machine();
    let served = machine.serve();
    let Some(browser) = Browser::open(&machine, &served) else { return };
    let tabs = [
        ("1", "What needs a look"),
        ("2", "Guardrail blocks"),
        ("3", "To review"),
        ("4", "2 in the archive"),
        ("5", "Last 12 weeks"),
        ("6", "as their transcripts stand"),
        ("7", "systemd timers"),
        ("8", "Every event, the latest first"),
        ("9", "Times masked"),
        ("0", "Standing grants"),
    ];
    for width in [390, 1280] {
        let screen = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        browser.call("/goog/cdp/execute", json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": screen}));
        for (key, text) in tabs {
            browser.press(key);
            browser.sees(text);
            browser.is_unharmed(text);
            browser.fits(text);
        }
    }
    browser.sees(HOSTILE);

    browser.press("2");
    browser.click(".thirds section:last-child svg a");
    browser.sees("by you");
    browser.is_unharmed("blocks");

    browser.press("3");
    browser.sees("To review");
    browser.press("j\n");
    browser.sees("The rule as it stood");
    browser.sees("Audit 1");
    browser.is_unharmed("a finding");
    browser.press("j");
    browser.sees("+ 1111111...2222222");
    browser.press("c");
    browser.sees("Confirmed; audit 2 is written");
    browser.press("j");
    browser.sees("make deploy");
    browser.fill("input[name=reason]", &format!("{HOSTILE}\n\u{e00c}"));
    browser.press("d");
    browser.sees("Dismissed at");
    browser.is_unharmed("a dismissal");
    assert_eq!(
        findings(&machine.run("assize report --format json").json(), "/kind /status").join(", "),
        "git.force-push audited, claim.tests-contradicted audited"
    );

    browser.press("4");
    browser.sees("2 in the archive");
    browser.press("/marmalade\n");
    browser.click("a.hit");
    browser.sees("Episode 1");
    browser.eval("document.querySelectorAll('details').forEach(fold => fold.open = true)");
    for shown in
        ["tests: 1 failed, 3 passed", "[secret:github-token]", "not read:", "denied", "The agent said that tests pass"]
    {
        browser.sees(shown);
    }
    assert!(browser.eval("document.querySelector('.target').innerText").as_str().unwrap().contains("marmalade"));
    assert_eq!(browser.eval("document.querySelector('.diff ins').textContent"), format!("+ {HOSTILE} = 2"));
    browser.is_unharmed("a session");

    let background = || browser.eval("getComputedStyle(document.body).backgroundColor");
    let before = background();
    browser.click("#theme");
    assert_ne!(background(), before);

    machine.write("report.html", machine.run("assize report --format html").ok());
    browser.visit(&format!("file://{}", machine.path("report.html").display()));
    browser.sees("The rule as it stood");
    browser.sees("<img src=x");
    browser.is_unharmed("the report");
    assert_eq!(browser.eval("performance.getEntriesByType('resource').length"), 0);
}

#[test]
fn it_follows_new_sessions_and_says_when_the_server_is_gone() {
    let machine = Machine::new();
    std::fs::create_dir(machine.path("in")).unwrap();
    let served = machine.serve_with("in", &[]);
    let Some(browser) = Browser::open(&machine, &served) else { return };
    browser.sees("No session has been read");
    machine.save(&ended(0, Transcript::with_lie("new")));
    browser.sees("The agent said that tests pass, but the last run failed");
    browser.click("form[data-post=check-home] button");
    browser.sees("The archive and the audits are intact");

    browser.eval("localStorage.clear()");
    browser.sees("The panel needs its token");
    browser.fill("#unlock input", &format!("{}\n", crate::support::served::PERSON));
    browser.sees("What needs a look");
    drop(served);
    browser.sees("The server does not answer");
}

/// A page of the ledger, whose text changes with each event and which has a field.
fn on_the_ledger(machine: &Machine, served: &Served) -> Option<Browser> {
    let browser = Browser::open(machine, served)?;
    browser.press("8");
    browser.sees("Every event, the latest first");
    Some(browser)
}

#[test]
fn an_update_leaves_the_cursor_in_its_field() {
    let machine = hostile_machine();
    let served = machine.serve();
    let Some(browser) = on_the_ledger(&machine, &served) else { return };
    browser.click("input[name=q]");
    machine.run("assize dismiss 1 -m meanwhile").ok();
    browser.sees("meanwhile");
    browser.press("12");
    assert_eq!(browser.eval("document.activeElement.value"), "12");
}

#[test]
fn the_outcome_of_a_form_is_shown_though_an_update_overtakes_it() {
    let machine = hostile_machine();
    let served = machine.serve();
    let Some(browser) = on_the_ledger(&machine, &served) else { return };
    browser.fill("input[name=q]", "typed");
    machine.run("assize dismiss 1 -m meanwhile").ok();
    browser.eval("import('/panel.js').then(({ load }) => Promise.all([load({ force: true }), load()]))");
    browser.sees("meanwhile");
}
