//! Signs an edit of the config. Nearly every key in it can lower scrutiny, so it is signed whole.

use assize_home::records::hand::Decision;
use assize_home::{Home, WrittenConfig};

use crate::{Proof, Refused, admit};

/// Names the very bytes that a person is shown.
pub fn id(written: &WrittenConfig) -> anyhow::Result<String> {
    Ok(Decision::of(&written.event)?.id())
}

pub fn sign(home: &Home, shown: &str, proof: Option<&Proof>) -> anyhow::Result<()> {
    let mut writer = home.write_at_a_glance(Vec::new())?;
    let written = home.written_config()?;
    if !writer.snapshot.ledger.hand.has_keys() {
        return Err(Refused("no key is enrolled, so the config counts as it is".to_owned()).into());
    } else if id(&written)? != shown {
        return Err(Refused("the config has changed again since it was shown: look at it once more".to_owned()).into());
    }
    admit(&mut writer, &Decision::of(&written.event)?, proof)?;
    home.keep_copies(&written)?;
    writer.record(&written.event)?;
    writer.commit(&[]).map(drop)
}
