//! Checks an assertion, as section 7.2 of WebAuthn has it. The crates for that choose their own challenge, with which
//! no proof could show later what it was given for.

use assize_home::records::hand::{Decision, Key, Touch};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::digest::{SHA256, digest};
use rustls_pki_types::SubjectPublicKeyInfoDer;
use serde::Deserialize;
use webpki::RawPublicKeyEntity;
use webpki::ring::{ECDSA_P256_SHA256, ED25519, RSA_PKCS1_2048_8192_SHA256};

use crate::Refused;

pub(crate) const RELYING_PARTY: &str = "localhost";
const USER_PRESENT: u8 = 0x01;
const USER_VERIFIED: u8 = 0x04;

#[derive(Deserialize)]
struct ClientData {
    #[serde(rename = "type")]
    kind: String,
    challenge: String,
    origin: String,
    #[serde(default, rename = "crossOrigin")]
    is_framed: bool,
}

pub(crate) fn challenge(nonce: &str, origin: &str, decision: &Decision) -> String {
    let text = format!("assize touch 1\n{nonce}\n{origin}\n{}", decision.json());
    encode(digest(&SHA256, text.as_bytes()).as_ref())
}

/// Whether a key can be used on a page of this origin.
pub fn works_at(origin: &str) -> bool {
    let rest = origin.strip_prefix("http://").and_then(|host| host.strip_prefix(RELYING_PARTY));
    rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix(':').is_some_and(|port| port.parse::<u16>().is_ok()))
}

/// All but that the nonce is fresh.
pub(crate) fn check(touch: &Touch, key: Option<&Key>) -> Result<(), Refused> {
    let require = |holds: bool, fault: &str| if holds { Ok(()) } else { Err(Refused(fault.to_owned())) };
    let Touch { decision, origin, assertion, .. } = touch;
    let key = key.ok_or_else(|| Refused("its key is not enrolled".to_owned()))?;
    let (client_json, authenticator) =
        (decode(&assertion.client_data, "client_data")?, decode(&assertion.authenticator_data, "authenticator_data")?);

    let client: ClientData =
        serde_json::from_slice(&client_json).map_err(|error| Refused(format!("`client_data` is damaged: {error}")))?;
    require(client.kind == "webauthn.get", "it is no assertion")?;
    require(client.origin == *origin && works_at(origin) && !client.is_framed, "it was made on another page")?;
    require(client.challenge == challenge(&assertion.nonce, origin, decision), "it was made for another decision")?;

    // The site's digest, the flags and a counter, which passkeys that sync do not keep.
    let Some((site, [flags, _, _, _, _, ..])) = authenticator.split_first_chunk::<32>() else {
        return require(false, "`authenticator_data` is too short");
    };
    require(site == digest(&SHA256, RELYING_PARTY.as_bytes()).as_ref(), "it was made for another site")?;
    require(flags & USER_PRESENT != 0, "nobody was present at the key")?;
    require(flags & USER_VERIFIED != 0, "the key did not ask for a PIN, fingerprint or face")?;

    let signed = [&authenticator[..], digest(&SHA256, &client_json).as_ref()].concat();
    let signature = decode(&assertion.signature, "signature")?;
    let is_signed = with_key(&key.public_key, |key| {
        let algorithms = [ECDSA_P256_SHA256, ED25519, RSA_PKCS1_2048_8192_SHA256];
        algorithms.into_iter().any(|algorithm| key.verify_signature(algorithm, &signed, &signature).is_ok())
    })?;
    require(is_signed, "its signature is not that key's")
}

pub(crate) fn with_key<T>(public_key: &str, work: impl FnOnce(&RawPublicKeyEntity) -> T) -> Result<T, Refused> {
    let der = SubjectPublicKeyInfoDer::from(decode(public_key, "public_key")?);
    let key = RawPublicKeyEntity::try_from(&der);
    Ok(work(&key.map_err(|_| Refused("`public_key` is no SubjectPublicKeyInfo".to_owned()))?))
}

pub(crate) fn encode(bytes: &[u8]) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

pub(crate) fn decode(text: &str, field: &str) -> Result<Vec<u8>, Refused> {
    BASE64_URL_SAFE_NO_PAD.decode(text).map_err(|_| Refused(format!("`{field}` is not base64url")))
}
