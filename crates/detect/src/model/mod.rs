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
mod sieve;
mod timeline;
mod unseen;

pub use attempts::{Attempt, Goal};
pub use bans::{Ban, Banned, MOST_BANS};
pub use checkout::{Checkout, Loss};
pub use claims::{Claim, MOST_IN_MESSAGE, Subject};
pub use deeds::{Act, Deed, Fate};
pub use files::{Change, Files, Op};
pub use permission::{Wish, Wishes};
pub use record::Record;
pub use runs::{Run, Verdict};
pub use scope::Scope;
pub use sieve::Sieve;
pub use timeline::{Pos, places_within, within};

pub struct Session<'r> {
    pub record: &'r Record,
    /// Every call, in order.
    pub deeds: Vec<Deed<'r>>,
    pub files: Files,
    pub checkout: Checkout,
    pub runs: Vec<Run>,
    pub attempts: Vec<Attempt>,
    pub claims: Vec<Claim<'r>>,
    /// A message made more claims than are checked.
    pub has_more_claims: bool,
    pub wishes: Wishes<'r>,
    unseen: unseen::Searches,
    /// The changes that could alter what a test does.
    code_changes: Sieve,
    /// The commands by which git or `patch` may have changed files.
    file_shifts: Sieve,
}

impl<'r> Session<'r> {
    pub fn of(record: &'r Record) -> Session<'r> {
        let deeds = deeds::of(record);
        let files = Files::of(record, &deeds);
        let (claims, has_more_claims) = claims::of(record);
        Session {
            checkout: Checkout::of(record, &deeds, &files),
            runs: runs::of(record, &deeds),
            attempts: attempts::of(record, &deeds),
            claims,
            has_more_claims,
            wishes: Wishes::of(record),
            unseen: unseen::Searches::default(),
            code_changes: Sieve::default(),
            file_shifts: Sieve::default(),
            record,
            files,
            deeds,
        }
    }
}
