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
        /// Why no repository, or no commit of that time, could be read, and what would help.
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

record! {
    /// One version of a file of rules, and the part of the session that it governed.
    RuleFile as "rule-file" {
        /// Its path from the top of the repository. Outside the repository, its whole path.
        path: String,
        /// How its text is to be read.
        kind: RuleFileKind,
        /// How sure it is that this version applied.
        binding: Binding,
        /// What shows that.
        proof: Proof,
        /// Its text.
        text: String,
    }
    optional {
        /// A commit that has this text.
        commit: Option<String>,
        /// Why it is not BOUND, and what would bind it.
        unproved: Option<String>,
        /// The id of the first step that it governed. Absent if it held from the start.
        from: Option<String>,
        /// The id of the first step that it no longer governed.
        until: Option<String>,
        /// The folder that its paths start from, from the top of the repository.
        folder: String,
        /// Globs from the top of the repository. If there are any, it governed only the work on such files.
        only: Vec<String>,
        /// The limit that kept it from being read. Its text is then empty.
        unread: Option<String>,
    }
}

words! {
    /// How a file of rules is to be read.
    RuleFileKind {
        /// Prose, such as AGENTS.md.
        Instructions = "instructions",
        /// A rule pack in TOML.
        Pack = "pack",
        /// The tables of a protocol that has a repository of its own.
        Protocol = "protocol",
        /// A kind that this release does not know.
        #[default]
        #[serde(other)]
        Other = "other",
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
        /// The client or the checkout's reflog named the commit, and the repository has it.
        Commit = "commit",
        /// The operator says so. The built-in rules are bound this way.
        Operator = "operator",
        /// It is the version that the branch had at that time.
        Time = "time",
        /// The client recorded the text that it showed the agent, and the repository has that text.
        Captured = "captured",
        /// The client recorded the text, and no repository confirms it.
        Transcript = "transcript",
        /// A proof that this release does not know.
        #[default]
        #[serde(other)]
        Other = "other",
    }
}
