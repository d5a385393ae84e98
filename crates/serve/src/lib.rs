//! Internal to assize, with no stable API: the panel, the HTTP API and MCP. The only async code.
#![doc(hidden)]

mod api;
mod failure;
mod guard;
mod latest;
mod mcp;
mod panel;
mod server;
mod view;

use std::sync::Arc;

use assize_home::Home;

pub use crate::api::saalis::settings::ignored_variables;
use crate::failure::Failure;
pub use crate::guard::Tokens;
use crate::latest::Latest;
pub use crate::mcp::serve_mcp;
pub use crate::server::{Server, Settings};
use crate::view::View;

/// What the panel, the API and MCP all work on.
struct Core {
    home: Home,
    view: Latest<View>,
    arbiter: api::saalis::Arbiter,
}

impl Core {
    fn new(home: Home) -> anyhow::Result<Core> {
        home.create()?;
        Ok(Core { view: Latest::default(), arbiter: api::saalis::Arbiter::new()?, home })
    }

    fn view(&self) -> anyhow::Result<Arc<View>> {
        self.view.get(self.home.stamp(), view::FRESH_FOR, |_| View::of(&self.home))
    }
}

/// Runs what reads files or waits for a lock.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Failure> + Send + 'static) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await?
}
