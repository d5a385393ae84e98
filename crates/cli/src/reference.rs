//! Shell completions and man pages, from the same definitions as `--help`.

use anyhow::Context;
use clap::Command;

use crate::exit::{Done, Outcome, Usage};
use crate::privacy::command;
use crate::{args, output};

fn programs() -> [Command; 9] {
    [
        command::<args::Assize>(),
        command::<args::Ingest>(),
        command::<args::Segment>(),
        command::<args::Detect>(),
        command::<args::Judge>(),
        command::<args::Audit>(),
        command::<args::Verify>(),
        command::<args::Clerk>(),
        command::<args::Model>(),
    ]
}

pub fn completions(args::Completions { shell, program }: &args::Completions) -> Outcome {
    let names = programs().map(|own| own.get_name().to_owned());
    let found = programs().into_iter().find(|own| own.get_name() == program);
    let mut found = found
        .ok_or_else(|| Usage(format!("`{program}` is no program of assize's; there are: {}", names.join(", "))))?;
    let mut script = Vec::new();
    clap_complete::generate(*shell, &mut found, program, &mut script);
    output::print(&String::from_utf8(script)?).map(|()| Done::Well)
}

pub fn man(args::Man { dir }: &args::Man) -> Outcome {
    let write = || {
        std::fs::create_dir_all(dir)?;
        programs().into_iter().try_for_each(|program| clap_mangen::generate_to(program, dir))
    };
    write().with_context(|| format!("cannot write to {}", dir.display()))?;
    Ok(Done::Well)
}
