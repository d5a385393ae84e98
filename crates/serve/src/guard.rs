//! Who may ask. Any web page can send requests to loopback, and any local user can connect.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use anyhow::ensure;
use assize_event::Hash;
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::Failure;
use crate::server::Site;

const MOST_TARGET_BYTES: usize = 4096;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub struct Tokens {
    /// Never empty.
    person: Vec<String>,
    agent: Option<String>,
    is_fresh: bool,
}

impl Tokens {
    /// If the person has none, a fresh one is made.
    pub fn from_environment() -> anyhow::Result<Tokens> {
        let read = |name: &str| {
            let token = std::env::var_os(name)
                .filter(|token| !token.is_empty())
                .map(|token| token.to_string_lossy().into_owned());
            ensure!(
                token.iter().flat_map(|token| token.bytes()).all(|byte| byte.is_ascii_graphic()),
                "{name} must be ASCII, without blanks"
            );
            Ok(token)
        };
        let mut person: Vec<String> =
            [read("ASSIZE_TOKEN")?, read("SAALIS_BEARER_TOKEN")?].into_iter().flatten().collect();
        let (agent, is_fresh) = (read("ASSIZE_AGENT_TOKEN")?, person.is_empty());
        ensure!(
            agent.iter().all(|agent| !person.contains(agent)),
            "ASSIZE_AGENT_TOKEN is the person's token too: choose another"
        );
        person.extend(is_fresh.then(random_hex).transpose()?);
        Ok(Tokens { person, agent, is_fresh })
    }

    pub fn fresh(&self) -> Option<&str> {
        self.person.first().filter(|_| self.is_fresh).map(String::as_str)
    }
}

/// 40 digits.
pub(crate) fn random_hex() -> anyhow::Result<String> {
    let mut bytes = [0; 20];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("cannot get random bytes: {error}"))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// For every route.
pub(crate) async fn gate(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match admit(&site, &request) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn admit(site: &Site, request: &Request) -> Result<(), Failure> {
    let headers = request.headers();
    let host = only(headers, header::HOST).filter(|host| is_our_host(site, host));
    let host = host.ok_or_else(|| Failure::new(StatusCode::FORBIDDEN, "the Host header does not name this server"))?;
    // A proxy in front may add TLS.
    let is_ours = |origin: &str| ["http://", "https://"].iter().any(|scheme| origin.strip_prefix(scheme) == Some(host));
    if headers.contains_key(header::ORIGIN) && !only(headers, header::ORIGIN).is_some_and(is_ours) {
        return Err(Failure::new(StatusCode::FORBIDDEN, "the Origin header names another site"));
    }
    if request.uri().path_and_query().is_some_and(|target| target.as_str().len() > MOST_TARGET_BYTES) {
        return Err(Failure::new(StatusCode::URI_TOO_LONG, format!("the URL has over {MOST_TARGET_BYTES} bytes")));
    }
    Ok(())
}

fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut all = headers.get_all(name).into_iter();
    all.next().filter(|_| all.next().is_none())?.to_str().ok()
}

/// On loopback, any other name is a page that has pointed its own at us. Beyond loopback we cannot know our names, and
/// the token is the only guard.
fn is_our_host(site: &Site, host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let own = [site.address.ip(), Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let is_own_name = authority.host().eq_ignore_ascii_case("localhost")
        || authority.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| own.contains(&ip));
    let is_own = is_own_name && !host.contains('@') && authority.port_u16().unwrap_or(80) == site.address.port();
    is_own || !site.address.ip().is_loopback()
}

/// For the routes that only the person's token opens.
pub(crate) async fn person(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    if site.tokens.agent.iter().any(|token| bears(request.headers(), token)) {
        return Failure::new(StatusCode::FORBIDDEN, "the token for agents cannot decide for a person").into_response();
    }
    agent_or_person(State(site), request, next).await
}

pub(crate) async fn agent_or_person(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    if site.tokens.person.iter().chain(&site.tokens.agent).any(|token| bears(request.headers(), token)) {
        return next.run(request).await;
    }
    let failure = Failure::new(StatusCode::UNAUTHORIZED, "send the token as `Authorization: Bearer TOKEN`");
    ([(header::WWW_AUTHENTICATE, "Bearer")], failure).into_response()
}

/// Digests are compared, so that the time taken says nothing of the token.
fn bears(headers: &HeaderMap, token: &str) -> bool {
    let given = only(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    given.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && Hash::of(given.trim().as_bytes()) == Hash::of(token.as_bytes())
    })
}
