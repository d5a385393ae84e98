//! An authenticator in software, which can also be made to misbehave.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

use super::served::{Reply, Served};

/// What stands before an Ed25519 key in its SubjectPublicKeyInfo.
const KEY_INFO: [u8; 12] = [0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x03, 0x21, 0x00];

pub struct Passkey {
    pub name: String,
    pub id: String,
    pair: Ed25519KeyPair,
    pub flags: u8,
    pub site: &'static str,
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

impl Passkey {
    pub fn new(name: &str) -> Passkey {
        let pair = Ed25519KeyPair::from_seed_unchecked(blake3::hash(name.as_bytes()).as_bytes()).unwrap();
        Passkey { name: name.into(), id: encode(name), pair, flags: 0x05, site: "localhost" }
    }

    pub fn enrolment(&self) -> Value {
        json!({"name": self.name, "id": self.id, "public_key": encode([&KEY_INFO, self.pair.public_key().as_ref()].concat())})
    }

    pub fn sign(&self, challenge: &Value, origin: &str) -> Value {
        let client = json!({"type": "webauthn.get", "challenge": challenge["challenge"], "origin": origin}).to_string();
        let authenticator = [digest(&SHA256, self.site.as_bytes()).as_ref(), &[self.flags, 0, 0, 0, 0]].concat();
        let signature = self.pair.sign(&[&authenticator, digest(&SHA256, client.as_bytes()).as_ref()].concat());
        json!({"key": self.id, "nonce": challenge["nonce"], "client_data": encode(client), "authenticator_data": encode(authenticator), "signature": encode(signature)})
    }
}

impl Served {
    #[track_caller]
    pub fn challenge(&self, action: &str, fields: &Value) -> Value {
        self.act(action, fields).is(428)["touch"].take()
    }

    pub fn act_with(&self, action: &str, fields: &Value, touch: &Value) -> Reply {
        self.post(&format!("/panel/actions/{action}"), &json!({"fields": fields, "touch": touch}))
    }

    #[track_caller]
    pub fn touch(&self, key: &Passkey, action: &str, fields: &Value) -> Reply {
        self.act_with(action, fields, &key.sign(&self.challenge(action, fields), &self.origin))
    }

    /// The first key.
    #[track_caller]
    pub fn enrol(&self, name: &str) -> Passkey {
        let key = Passkey::new(name);
        self.touch(&key, "enrol", &key.enrolment()).is(200);
        key
    }
}
