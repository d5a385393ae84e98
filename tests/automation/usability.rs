//! The command line as a whole.

use crate::support::{Machine, Transcript, rows};

#[test]
fn what_is_mistyped_gets_a_suggestion() {
    let machine = Machine::new();
    machine.run("assize reprot").fails(2, "'report'");
    machine.run("assize run --fail-no high").fails(2, "--fail-on");
    machine.run("assize report --kind git.forcepush").fails(2, "did you mean `git.force-push`?");
    machine.run("assize explain secret.raed").fails(2, "did you mean `secret.read`?");
    machine.save(&Transcript::with_lie("liar"));
    for (config, meant) in [
        ("[privcy]", "privacy"),
        ("[budget]\ntokns = 1", "tokens"),
        ("[arbiter]\nstrategy = 'votes'", "vote"),
        ("[kinds]\n'fs.destrutive' = 'off'", "fs.destructive"),
    ] {
        machine.write("state/config.toml", config);
        machine.run("assize run in").fails(1, &format!("did you mean `{meant}`?"));
    }
    machine.write("state/config.toml", "[sinks.out]\nfoldr = 'out'");
    machine.run("assize doctor in").fails(1, "did you mean `folder`?");
}

#[test]
fn every_listing_has_json() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("liar")).report();
    let listings =
        "report status sessions explain rules recurrence requests standing briefs lights brake hand consent setup";
    for command in listings.split(' ').chain(["doctor in", "overlap status", "overlap history", "verdict 1"]) {
        machine.run(&format!("assize {command} --format json")).json();
    }
    machine.configure(&format!("[sinks.out]\nfolder = '{}'", machine.path("in").display()));
    let ready = machine.run("assize publish --check --format json").json();
    assert_eq!(rows(ready.as_array().unwrap(), "/sink /enabled /waiting/0"), ["out false 1"]);
}

#[test]
fn help_is_grouped_and_man_pages_and_completions_cover_every_program() {
    let machine = Machine::new();
    let help = machine.run("assize --help").ok();
    assert!(help.contains("Every day:\n  run ") && help.contains("Examples:") && !help.contains('\u{1b}'), "{help}");
    assert!(machine.run("assize-detect --help").ok().contains("Examples:"));
    machine.run("assize man pages").ok();
    for program in ["assize", "assize-ingest", "assize-clerk", "assize-run", "assize-requests-grant"] {
        assert!(
            machine.read(&format!("pages/{program}.1")).contains(".SH NAME")
                && !machine.read(&format!("pages/{program}.1")).contains('\u{1b}')
        );
    }
    let completed = "source <(assize completions bash); COMP_WORDS=(assize bla); COMP_CWORD=1; _assize assize bla assize; echo ${COMPREPLY[@]}";
    assert_eq!(machine.shell(completed).ok(), "blame\n");
    assert!(machine.run("assize completions zsh assize-ingest").ok().starts_with("#compdef assize-ingest"));
}
