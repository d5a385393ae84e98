//! `assize dismiss`: a person's decision, recorded in the ledger.

use anyhow::{Context, bail};
use assize_home::Home;
use assize_text::count;

use crate::exit::{Done, Outcome};
use crate::lookup::{self, Found};
use crate::{args, explain, output};

pub fn dismiss(args: &args::Dismiss) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let ranking = home.ranking(&explain::kind_names())?;
    let mut writer = home.write(Vec::new())?;
    let (snapshot, findings) = (&writer.snapshot, writer.snapshot.findings(&ranking.with_all_on()));
    let finding = match lookup::find(&args.id, snapshot, &findings)? {
        Some(Found::Finding(finding)) => finding,
        Some(Found::Audit(audit)) => findings
            .iter()
            .find(|finding| finding.key == audit.finding)
            .context("that audit's finding was withdrawn")?,
        Some(Found::Withdrawn(_)) => bail!("finding `{}` was withdrawn, so there is nothing to dismiss", args.id),
        _ => bail!("no finding has the id `{}`: `assize report --all` lists them", args.id),
    };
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
    writer.record(&dismissal)?;
    let minted = assize_audit::settle(&mut writer, &ranking)?;
    writer.commit(&[])?;
    output::mention_audits(&home, &minted);
    output::print(&done)?;
    Ok(Done::Well)
}
