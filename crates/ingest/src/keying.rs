//! The key for fingerprints of secrets, which is fetched only once a secret turns up.

use std::sync::OnceLock;

use anyhow::anyhow;
use assize_secrets::Key;

type Fetch = Box<dyn Fn() -> anyhow::Result<Vec<u8>> + Send + Sync>;

pub struct Keying {
    origin: String,
    fetch: Fetch,
    key: OnceLock<Result<Key, String>>,
}

impl Keying {
    /// `origin` differs where `fetch` would give another key.
    pub fn new(origin: String, fetch: impl Fn() -> anyhow::Result<Vec<u8>> + Send + Sync + 'static) -> Keying {
        Keying { origin, fetch: Box::new(fetch), key: OnceLock::new() }
    }

    pub(crate) fn origin(&self) -> &str {
        &self.origin
    }

    pub(crate) fn key(&self) -> anyhow::Result<&Key> {
        let fetch = || (self.fetch)().map(|material| Key::of(&material)).map_err(|error| format!("{error:#}"));
        self.key.get_or_init(fetch).as_ref().map_err(|cause| anyhow!("{cause}"))
    }
}
