//! Chromium's virtual authenticator stands in for the person's key.

use serde_json::json;

use super::{BRAKED, WAITS};
use crate::support::browser::Browser;
use crate::support::{Machine, Transcript, findings};

#[test]
fn a_person_enrols_grants_and_works_the_brake() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("liar")).report();
    let served = machine.serve();
    let Some(browser) = Browser::open(&machine, &served) else { return };
    let key =
        json!({"protocol": "ctap2", "transport": "internal", "hasUserVerification": true, "isUserVerified": true});
    let authenticator =
        format!("/webauthn/authenticator/{}", browser.call("/webauthn/authenticator", key).as_str().unwrap());
    browser.press("0");
    browser.fill("#passkeys input[name=name]", "Laptop\n");
    browser.sees("The key is enrolled");

    std::thread::scope(|scope| {
        let gate = scope.spawn(|| machine.shell("assize request --wait 1m -- ./deploy prod && echo deployed"));
        browser.sees("./deploy prod");
        browser.click("#request-1 form[data-post=grant] button");
        assert_eq!(gate.join().unwrap().ok(), "deployed\n");
    });
    machine.run("assize request -- ./deploy prod").fails(WAITS, "waits");
    browser.click("#request-2 form[data-post=refuse] button");
    browser.sees("1 stopped");
    browser.sees("1 passed by hand");

    // From here on the key cannot verify its owner, which is enough to pull the brake and not to lift it.
    browser.call(&format!("{authenticator}/uv"), json!({"isUserVerified": false}));
    browser.click("#brake button");
    browser.sees("The brake is pulled");
    browser.click("#brake button");
    browser.sees("No key was touched");
    machine.run("assize brake").fails(BRAKED, "");
    browser.call(&format!("{authenticator}/uv"), json!({"isUserVerified": true}));
    browser.click("#brake button");
    browser.sees("The brake is lifted");
    machine.run("assize brake").ok();

    machine.run("assize dismiss 1 -m mine").fails(WAITS, "waits for a touch");
    browser.click("form[data-post=approve] button");
    browser.sees("It is done");
    assert_eq!(findings(&machine.report(), "/id"), [""; 0]);
    assert!(machine.run("assize verify --home").ok().contains("4 touches checked"));
    assert_eq!(json!(browser.complaints()), json!([]));
}
