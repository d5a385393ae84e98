//! What one other party makes of a claim. The first rule that fits decides.

use assize_home::records::claims::{Light, Liveness, Operation, Sameness};

/// All that the rules ask about two parties.
pub(super) struct Facts {
    pub operations: [Operation; 2],
    pub identity: Sameness,
    /// Of the other, and why it is not known if it is not.
    pub liveness: (Liveness, Rule),
    pub is_own: bool,
    /// Whether two live processes hold the token of either.
    pub is_token_shared: bool,
    /// What has become of the content, if one of them reviews it.
    pub review: Review,
}

pub(super) enum Review {
    Current,
    /// A recorded `ready` produced what is there now.
    Superseded,
    Unexplained,
}

macro_rules! rules {
    ($($variant:ident = $name:literal, $light:ident, $meaning:literal;)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub(super) enum Rule {
            $($variant,)*
        }

        impl Rule {
            pub fn outcome(self) -> (&'static str, Light) {
                match self {
                    $(Rule::$variant => ($name, Light::$light),)*
                }
            }
        }

        /// What the name of a rule means, in a few words.
        pub fn meaning(rule: &str) -> &'static str {
            match rule {
                $($name => $meaning,)*
                _ => "",
            }
        }
    };
}

rules! {
    Historical = "HISTORICAL_CONFLICT", Clear, "it is over, and would have been in the way";
    Inactive = "INACTIVE", Clear, "it is over";
    Identity = "IDENTITY_UNRESOLVED", Unknown, "one file is gone or cannot be seen, and the other may be it";
    UnknownOperation = "OPERATION_UNKNOWN", Unknown, "this release does not know the operation";
    Own = "SELF_OVERLAP", Clear, "it is the same worker";
    TokenShared = "TOKEN_SHARED", Unknown, "two live processes hold one token";
    ProcessGone = "PROCESS_GONE", Unknown, "its process ended without a release";
    Silent = "NO_SIGN_OF_LIFE", Unknown, "it was not released, and has shown no sign of life for 15 minutes";
    NoWriter = "NO_WRITER", Clear, "neither writes";
    OwnCopy = "OTHER_CHECKOUT", Clear, "the one who does not write has a copy of its own";
    Merge = "MERGE_TO_COME", Conflict, "both write it, each in a checkout of its own: a merge to come";
    Writers = "WRITE_WRITE", Conflict, "two writers on one disk file";
    WriteRead = "WRITE_READ", Conflict, "one writes what the other reads";
    WriteReview = "WRITE_REVIEW", Conflict, "one writes what is under review";
    Superseded = "SUPERSEDED_REVIEW", Clear, "a recorded `ready` has replaced what was under review";
    Unexplained = "REVIEW_UNRESOLVED", Unknown, "what was under review has changed with no `ready`, or has no hash";
}

pub(super) fn first_that_fits(facts: &Facts) -> Rule {
    let has = |operation| facts.operations.contains(&operation);
    let is_risky = has(Operation::Write);
    let both_write = facts.operations == [Operation::Write; 2];
    match (facts.liveness, facts.identity) {
        ((Liveness::Inactive, _), _) if is_risky && !facts.is_own => Rule::Historical,
        ((Liveness::Inactive, _), _) => Rule::Inactive,
        (_, Sameness::Unresolved) if is_risky && !facts.is_own => Rule::Identity,
        _ if has(Operation::Other) => Rule::UnknownOperation,
        _ if facts.is_own && !facts.is_token_shared => Rule::Own,
        _ if !is_risky => Rule::NoWriter,
        (_, Sameness::OtherCheckout) if !both_write => Rule::OwnCopy,
        _ if facts.is_token_shared => Rule::TokenShared,
        ((Liveness::Unknown, why), _) => why,
        (_, Sameness::OtherCheckout) => Rule::Merge,
        _ if both_write => Rule::Writers,
        _ if has(Operation::Read) => Rule::WriteRead,
        _ => match facts.review {
            Review::Current => Rule::WriteReview,
            Review::Superseded => Rule::Superseded,
            Review::Unexplained => Rule::Unexplained,
        },
    }
}
