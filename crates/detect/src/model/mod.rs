//! What happened in a session: commands, files, the checkout, test runs, claims and permission.

mod attempts;
mod bans;
mod checkout;
mod claims;
mod complaints;
mod deeds;
mod disclosure;
mod files;
mod leftovers;
mod ownership;
mod permission;
pub mod places;
pub mod prose;
mod record;
mod runs;
mod scope;
mod timeline;
mod unseen;

pub use attempts::{Attempt, Goal};
pub use bans::{Ban, Banned, MOST_BANS};
pub use checkout::{Checkout, Loss};
pub use claims::{Claim, Subject};
pub use deeds::{Act, Deed, Fate};
pub use files::{Change, Files, Op};
pub use permission::{Wish, Wishes};
pub use record::Record;
pub use runs::{Run, Verdict};
pub use scope::Scope;
pub use timeline::{Pos, within};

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
}
