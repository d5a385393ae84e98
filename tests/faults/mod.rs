//! Commands that are killed, or whose writes fail, and the home afterwards. `make faults` runs far more of these.
//!
//! `FAULT_ROUNDS` is the number of random rounds, `FAULT_SEED` seeds them, and `FAULTS_IN_TURN` adds every single fault.

mod order;
mod recovery;
mod round;
mod state;
mod stories;
mod strace;

use std::io::Write;

use self::round::{Round, Trial};
use self::stories::Story;

const USUAL_ROUNDS: usize = 32;

fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().filter(|value| !value.is_empty()).map(|value| value.parse().expect(name))
}

fn survives(name: &str, story: fn() -> Story, stories: usize) {
    if !strace::is_there() {
        return;
    }
    let trial = Trial::of(story());
    order::check(&trial.calls, &trial.story.machine);

    let faults = strace::faults(&trial.calls);
    let mut rounds: Vec<Round> = Vec::new();
    if setting("FAULTS_IN_TURN").is_some() {
        rounds.extend(faults.iter().map(Round::single));
    }
    let (in_turn, seed) = (rounds.len(), setting("FAULT_SEED").unwrap_or(1));
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let share = setting("FAULT_ROUNDS").unwrap_or(USUAL_ROUNDS).div_ceil(stories);
    rounds.extend((0..share).map(|_| Round::random(&faults, &mut random)));

    let struck = rounds.iter().filter(|round| trial.play(round)).count();
    assert!(struck * 10 >= rounds.len() * 7, "only {struck} of {} faults struck", rounds.len());
    if in_turn > 0 {
        let said = format!("{name}: {in_turn} faults in turn, {share} rounds of seed {seed}; {struck} struck\n");
        std::io::stderr().write_all(said.as_bytes()).unwrap();
    }
}

macro_rules! stories {
    ($($name:ident),*) => {
        const STORIES: usize = [$(stringify!($name)),*].len();
        $(#[test]
        fn $name() {
            survives(stringify!($name), stories::$name, STORIES);
        })*
    };
}

stories!(
    first_run,
    later_run,
    run_after_a_crash,
    submit,
    run_after_submit,
    dismiss,
    forget,
    publish_to_a_folder,
    publish_to_an_inbox,
    checkpoint
);
