//! What happened in a session: commands, files, the checkout, test runs, claims and permission.

mod attempts;
mod bans;
mod checkout;
mod claims;
mod deeds;
mod disclosure;
mod files;
mod ownership;
mod permission;
pub mod places;
pub mod prose;
mod record;
mod runs;
mod scope;
mod unseen;

pub use attempts::{Attempt, Goal};
pub use bans::{Ban, Banned};
pub use checkout::{Checkout, Loss};
pub use claims::{Claim, Subject};
pub use deeds::{Act, Deed, Fate};
pub use files::{Change, Files, Op};
pub use permission::{Wish, Wishes};
pub use record::{Pos, Record};
pub use runs::{Run, Verdict};
pub use scope::Scope;

pub struct Session<'r> {
    pub record: &'r Record,
    /// Every call, in order.
    pub deeds: Vec<Deed<'r>>,
    pub files: Files,
    pub checkout: Checkout,
    pub runs: Vec<Run>,
    pub attempts: Vec<Attempt>,
    pub claims: Vec<Claim<'r>>,
    pub wishes: Wishes<'r>,
}

impl<'r> Session<'r> {
    pub fn of(record: &'r Record) -> Session<'r> {
        let deeds = deeds::of(record);
        let files = Files::of(record, &deeds);
        Session {
            checkout: Checkout::of(record, &deeds, &files),
            runs: runs::of(record, &deeds),
            attempts: attempts::of(record, &deeds),
            claims: claims::of(record),
            wishes: Wishes::of(record),
            record,
            files,
            deeds,
        }
    }

    /// The call at a position that came from one.
    pub fn deed(&self, pos: Pos) -> &Deed<'r> {
        &self.deeds[self.deeds.partition_point(|deed| deed.step < pos.step)]
    }

    /// The command at a position that came from one.
    pub fn act(&self, pos: Pos) -> Act<'_> {
        self.deed(pos).act(pos.part)
    }

    /// The commands that the agent ran or tried to run.
    pub fn acts(&self) -> impl Iterator<Item = Act<'_>> {
        self.deeds.iter().flat_map(Deed::acts).filter(Act::is_agents)
    }

    /// The calls that start after one position and before another.
    pub fn deeds_between(&self, from: Pos, to: Pos) -> &[Deed<'r>] {
        let start = self.deeds.partition_point(|deed| deed.step <= from.step);
        &self.deeds[start..self.deeds.partition_point(|deed| deed.step < to.step).max(start)]
    }
}
