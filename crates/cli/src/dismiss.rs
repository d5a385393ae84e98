//! `assize dismiss`: a person's decision, recorded in the ledger.

use assize_desk::lookup;
use assize_hand::{Decision, or_queue};
use assize_home::Home;
use assize_text::count;

use crate::exit::{Done, Outcome};
use crate::{args, output};

pub fn dismiss(args: &args::Dismiss) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let ranking = assize_desk::ranking(&home)?;
    let mut writer = home.write(Vec::new())?;
    let (snapshot, findings) = (&writer.snapshot, writer.snapshot.findings(&ranking.with_all_on()));
    let finding = lookup::finding(&args.id, snapshot, &findings)?;
    let key = finding.key.clone();
    let decisions = snapshot.ledger.decisions();
    let is_decided = finding.occurrences.iter().all(|sighting| decisions.dismissed.contains(&sighting.signal().id));
    if decisions.always_dismissed.contains(&key) || is_decided && !args.always {
        // The first attempt may have been cut off before all that follows from it was recorded.
        let minted = assize_audit::settle(&mut writer, &ranking)?;
        writer.commit(&[])?;
        output::mention_audits(&home, &minted);
        output::message(&format!("finding {key} was already dismissed"));
        return Ok(Done::Well);
    }
    let covers = if args.always { "and all later ones" } else { "so far" };
    let stays = finding.audit.map(|number| format!("; audit {number} stays on record")).unwrap_or_default();
    let done = format!(
        "dismissed {key} ({}): {} {covers}{stays}\n",
        finding.kind(),
        count(finding.occurrences.len(), "occurrence")
    );

    let dismissal = assize_audit::dismiss(finding, assize_secrets::mask(&args.reason).into_owned(), args.always);
    let mut writer = or_queue(writer, &Decision::of(&dismissal)?)?;
    writer.record(&dismissal)?;
    let minted = assize_audit::settle(&mut writer, &ranking)?;
    writer.commit(&[])?;
    output::mention_audits(&home, &minted);
    output::print(&done)?;
    Ok(Done::Well)
}
