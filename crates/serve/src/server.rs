//! The HTTP server: where it listens, and which routes it has.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use assize_home::Home;
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::serve::ListenerExt;
use tokio::runtime::Runtime;

use crate::guard::{self, Tokens};
use crate::panel::{self, Panel};
use crate::{Core, Failure, api};

const MOST_BODY_BYTES: usize = 1 << 20;
/// Requests that come when so many are at work wait their turn.
const MOST_AT_WORK: usize = 64;
/// For writes that are under way when the server is stopped.
const GRACE: Duration = Duration::from_secs(2);

pub struct Settings {
    pub home: Home,
    pub listen: SocketAddr,
    pub tokens: Tokens,
    /// Whether this process also takes sessions in as they grow.
    pub is_watching: bool,
    /// Carries out a stored request to forget, which takes the whole pipeline.
    pub finish_forgetting: fn(&Home) -> anyhow::Result<()>,
}

/// What every handler has.
pub(crate) struct Site {
    pub core: Core,
    pub address: SocketAddr,
    pub tokens: Tokens,
    pub panel: Panel,
}

pub struct Server {
    site: Arc<Site>,
    runtime: Runtime,
}

impl Server {
    /// It answers from here on. The home is made if there is none.
    pub fn start(
        Settings { home, listen, tokens, is_watching, finish_forgetting }: Settings,
    ) -> anyhow::Result<Server> {
        let listener = TcpListener::bind(listen)
            .with_context(|| format!("cannot listen on {listen} (choose another address with --listen)"))?;
        listener.set_nonblocking(true)?;
        let (core, panel) = (Core::new(home)?, Panel::new(is_watching, finish_forgetting));
        core.arbiter.check_variables(&core.home)?;
        let site = Arc::new(Site { address: listener.local_addr()?, core, tokens, panel });
        let runtime =
            tokio::runtime::Builder::new_multi_thread().max_blocking_threads(MOST_AT_WORK).enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        runtime.spawn(axum::serve(listener, routes(&site)).into_future());
        Ok(Server { site, runtime })
    }

    /// A fresh token is in the fragment, which a browser sends to nobody. One of the user's own may be a lasting one,
    /// and the link may end in a log.
    pub fn link(&self) -> String {
        let address = self.site.address;
        // Passkeys work only under a name.
        let is_localhost = address.ip().is_unspecified() || address.ip() == Ipv4Addr::LOCALHOST;
        let host = if is_localhost { format!("localhost:{}", address.port()) } else { address.to_string() };
        let fragment = self.site.tokens.fresh().map(|token| format!("#token={token}")).unwrap_or_default();
        format!("http://{host}/{fragment}")
    }

    pub fn stop(self) {
        self.runtime.shutdown_timeout(GRACE);
    }
}

fn routes(site: &Arc<Site>) -> Router {
    Router::new()
        .merge(panel::routes().route_layer(from_fn_with_state(site.clone(), guard::person)))
        .merge(panel::assets())
        .merge(api::routes(site))
        .fallback(async || Failure::not_found("there is no such route: /openapi.json lists them"))
        .method_not_allowed_fallback(async || Failure::new(StatusCode::METHOD_NOT_ALLOWED, "use another method"))
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .layer(from_fn_with_state(site.clone(), guard::gate))
        .with_state(site.clone())
}
