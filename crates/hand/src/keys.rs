//! Enrols and removes keys.

use assize_home::Home;
use assize_home::records::hand::{Decision, Intent, Key};
use jiff::Timestamp;

use crate::{Proof, Refused, admit, webauthn, words};

/// WebAuthn's own limit for an id, and room for the largest RSA key.
const MOST_ID_BYTES: usize = 1023;
const MOST_KEY_BYTES: usize = 2048;

/// The first key signs its own enrolment, and with it the config as it stands. Any other needs one that is enrolled.
pub fn enrol(home: &Home, name: &str, (id, public_key): (&str, &str), proof: Option<&Proof>) -> anyhow::Result<()> {
    let (name, id_bytes) = (words(name, "the name")?, webauthn::decode(id, "id")?.len());
    webauthn::with_key(public_key, |_| ())?;
    let mut writer = home.write_at_a_glance(Vec::new())?;
    let hand = &writer.snapshot.ledger.hand;
    let fault = match () {
        () if name.is_empty() => Some("give the key a name"),
        () if !(1..=MOST_ID_BYTES).contains(&id_bytes) => Some("`id` is empty or too long"),
        () if webauthn::decode(public_key, "public_key")?.len() > MOST_KEY_BYTES => Some("`public_key` is too long"),
        () if hand.keys.iter().any(|key| key.id == id || key.public_key == public_key) => {
            Some("it is enrolled already")
        }
        () if home.is_forgetting() => Some("a `forget` was interrupted: `assize run` finishes it"),
        () => None,
    };
    fault.map_or(Ok(()), |fault| Err(Refused(fault.to_owned())))?;

    let key = Key { id: id.into(), name, public_key: public_key.into(), removed: false, time: Timestamp::now() };
    let config = (!hand.has_keys()).then(|| home.written_config()).transpose()?;
    let intents = config.iter().map(|config| Intent::of(&config.event)).chain([Intent::of(&key)]);
    admit(&mut writer, &Decision(intents.collect::<Result<_, _>>()?), proof)?;
    // The config goes first, so that no prefix of the ledger has a key without one.
    if let Some(config) = config {
        home.keep_copies(&config)?;
        writer.record(&config.event)?;
    }
    writer.record(&key)?;
    writer.commit(&[]).map(drop)
}

pub fn remove(home: &Home, id: &str, proof: Option<&Proof>) -> anyhow::Result<()> {
    let mut writer = home.write_at_a_glance(Vec::new())?;
    let key = writer.snapshot.ledger.hand.keys.iter().find(|key| key.id == id).cloned();
    let key = key.ok_or_else(|| Refused("that key is not enrolled".to_owned()))?;
    let removal = Key { removed: true, time: Timestamp::now(), ..key };
    admit(&mut writer, &Decision::of(&removal)?, proof)?;
    writer.record(&removal)?;
    writer.commit(&[]).map(drop)
}
