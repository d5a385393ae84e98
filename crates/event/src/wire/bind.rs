//! What the repository says of a session.

record! {
    /// The project that a session worked on.
    Project as "project" {
        /// The repository's identity (its remote, else its first commit), else the working directory.
        id: String,
        /// A short name for reports.
        name: String,
    }
    optional {
        /// The top of the checkout, as the session knew it.
        root: Option<String>,
        /// The branch that the remote's `HEAD` names.
        default_branch: Option<String>,
        /// Why no repository could be read.
        unbound: Option<String>,
    }
}

record! {
    /// A Makefile, package.json, justfile or mise.toml, as it was at the time of the session.
    TaskFile as "task-file" {
        /// Its path from the top of the repository.
        path: String,
        /// The commit that it was read from.
        commit: String,
        /// How sure it is that this version applied.
        binding: Binding,
        /// What shows that.
        proof: Proof,
        /// Its text.
        text: String,
    }
}

words! {
    /// How sure it is that a rule was in force when the agent acted.
    Binding {
        /// Nothing shows it.
        #[default]
        Unknown = "UNKNOWN",
        /// Likely, and not proved.
        Partial = "PARTIAL",
        /// Proved.
        Bound = "BOUND",
    }
}

words! {
    /// What a binding rests on.
    Proof {
        /// The client named the commit, and the repository has it.
        Commit = "commit",
        /// The operator says so. The built-in rules are bound this way.
        Operator = "operator",
        /// It is the version that the branch had at that time.
        Time = "time",
        /// A proof that this release does not know.
        #[default]
        #[serde(other)]
        Other = "other",
    }
}
