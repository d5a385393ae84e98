//! `assize rebind`: binds archived sessions again, once a repository is at hand.

use std::io;

use assize_event::wire::{Binding, stage};
use assize_event::{Frame, apply_stage, map_ordered, run_stage};
use assize_findings::Session;
use assize_home::Staged;
use assize_home::records::Admitted;
use assize_report::Since;
use assize_text::count;

use super::args;
use crate::exit::{Done, Outcome, Usage};
use crate::pipeline::Pipeline;
use crate::{inspect, output, report};

pub fn rebind(args: &args::Rebind) -> Outcome {
    if args.file.is_none() {
        return in_home(args);
    }
    let scope = &args.scope;
    let has_scope = scope.since.is_some() || !scope.project.is_empty() || !scope.agent.is_empty();
    if has_scope || !args.rules.is_empty() || !args.analysts.names.is_empty() || args.home.dir.is_some() {
        return Err(
            Usage("a stream takes only --repo, --pin and --protocol: the later stages take the rest".into()).into()
        );
    }
    run_stage(&args.repo.binder(&[])?, output::open_stream(args.file.as_deref())?, io::stdout().lock())?;
    Ok(Done::Well)
}

fn in_home(args: &args::Rebind) -> Outcome {
    let (home, snapshot, ranking) = inspect::open(&args.home)?;
    let configured = home.rule_sources()?;
    let (binder, detect) = (args.repo.binder(&configured.protocols)?, args.rules.detect(&configured)?);
    let pipeline = Pipeline::one_by_one(&home, detect, &args.analysts)?;
    let filter = report::filter(&args.scope, &snapshot.sessions)?;
    let is_chosen = |(_, session): &(&Admitted, &Session)| {
        filter.allows_session(session)
            && !matches!(filter.since, Since::Time(since) if session.begin.ended < Some(since))
    };
    let chosen: Vec<_> = snapshot.ledger.sessions.values().zip(&snapshot.sessions).filter(is_chosen).collect();

    let told = args.repo.told(&home)?;
    let again = |stored: &Admitted| -> anyhow::Result<Option<Staged>> {
        let earlier = home.frame(&stored.object)?;
        let mut frame = earlier.clone();
        apply_stage(&binder, &mut frame)?;
        assize_authority::keep_stronger(&mut frame, &earlier, told)?;
        let seal = |frame: &Frame| frame.seal_of(stage::BIND).map(|seal| seal.hash());
        (seal(&frame) != seal(&earlier)).then(|| pipeline.redo(stored, frame)).transpose()
    };
    let (mut staged, mut bindings) = (Vec::new(), Vec::new());
    map_ordered(
        chosen.iter().map(|chosen| (chosen, 0)),
        |(stored, session)| again(stored).map(|new| (new, session.binding())),
        |result| {
            let (new, binding) = result?;
            bindings.push(new.as_ref().map_or(binding, |new| new.session.binding()));
            staged.extend(new);
            anyhow::Ok(())
        },
    )?;

    let changed = staged.len();
    let mut writer = home.write(staged)?;
    let minted = assize_audit::settle(&mut writer, &ranking)?;
    writer.commit(&[])?;
    output::mention_audits(&home, &minted);
    let with = |wanted| format!("{} {wanted}", bindings.iter().filter(|binding| **binding == wanted).count());
    let now = [Binding::Bound, Binding::Partial, Binding::Unknown].map(with).join(", ");
    output::print(&format!("bound {changed} of {} anew; now {now}\n", count(chosen.len(), "session")))?;
    Ok(Done::Well)
}
