//! Their flags and help.

use std::path::PathBuf;

use assize_authority::{Binder, Sources, Told};
use assize_desk::rule_files as files;
use assize_detect::Detect;
use assize_home::{Home, RuleSources};
use clap::{Args, Subcommand};

use crate::args::{Analysts, HomeFlag, ListFormat, Scope};

/// List what is checked of a project's instruction files and packs, and how often each rule was kept
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Rules {
    #[command(subcommand)]
    pub command: Option<RulesCommand>,
    /// A project's folder, or one file of rules [default: here; if there are no rules here, all of the home's projects]
    pub dir: Option<PathBuf>,
    /// List only the directives that are compiled
    #[arg(long)]
    pub compiled: bool,
    #[command(flatten)]
    pub home: HomeFlag,
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

#[derive(Subcommand)]
pub enum RulesCommand {
    Test(Test),
}

/// Check rule packs for errors, and run their rules' examples
#[derive(Args)]
pub struct Test {
    /// Packs, or projects' folders [default: here]
    pub paths: Vec<PathBuf>,
}

/// Bind the home's sessions, or a stream's, to their repositories again. It needs no transcripts
#[derive(Args)]
pub struct Rebind {
    /// A stream, or - for standard input, to be written out for assize-segment [default: the home]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub repo: Repo,
    #[command(flatten)]
    pub rules: RuleFiles,
    #[command(flatten)]
    pub analysts: Analysts,
    #[command(flatten)]
    pub home: HomeFlag,
    #[command(flatten)]
    pub scope: Scope,
}

/// Show the findings that appear and vanish between two streams
#[derive(Args)]
pub struct Diff {
    /// A stream that has been through assize-detect, or - for standard input
    pub before: PathBuf,
    /// Another
    pub after: PathBuf,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

#[derive(Args, Default)]
pub struct Repo {
    /// The repository for sessions whose own directory is not on this machine
    #[arg(long = "repo", value_name = "DIR", id = "repo")]
    dir: Option<PathBuf>,
    /// Take it as proved that this commit, branch or tag had the rules that governed the sessions
    #[arg(long, value_name = "REV")]
    pin: Option<String>,
    /// A clone of a protocol's own repository (SAIPEN), to prove which version governed. Can be repeated
    #[arg(long, value_name = "DIR")]
    protocol: Vec<PathBuf>,
}

impl Repo {
    /// `configured` are the protocols that a home's config enrols.
    pub fn binder(&self, configured: &[PathBuf]) -> anyhow::Result<Binder> {
        let protocols = self.protocol.iter().chain(configured).cloned().collect();
        Binder::new(&Sources { stand_in: self.dir.clone(), pin: self.pin.clone(), protocols })
    }

    pub fn told(&self, home: &Home) -> anyhow::Result<Told> {
        Ok(match self.dir.is_some() || self.pin.is_some() {
            false => Told::Nothing,
            true if home.hand()?.has_keys() => Told::WhereUnsigned,
            true => Told::Where,
        })
    }
}

#[derive(Args, Default)]
pub struct RuleFiles {
    /// Hold every session against this rule pack (.toml) or instruction file too. Can be repeated
    #[arg(long = "rules", value_name = "FILE", id = "rules")]
    files: Vec<PathBuf>,
}

impl RuleFiles {
    /// `configured` are the files that a home's config names.
    pub fn detect(&self, configured: &RuleSources) -> anyhow::Result<Detect> {
        let mut detect = Detect::default();
        for path in self.files.iter().chain(&configured.files) {
            let signed = configured.signed.get(path).map(|bytes| files::parse(path, bytes));
            detect
                .add(signed.unwrap_or_else(|| files::read(path))?)
                .map_err(|error| files::fault(&path.to_string_lossy(), &error))?;
        }
        Ok(detect)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }
}
