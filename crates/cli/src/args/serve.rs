//! The flags of `serve`.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::Args;

use super::HomeFlag;
use crate::rules::args::{Repo, RuleFiles};

/// Open the panel and the HTTP API, and take sessions in as they grow, until interrupted
#[derive(Args)]
pub struct Serve {
    /// Transcript files or folders to watch [default: the agents' own folders, and the config's sources]
    pub paths: Vec<PathBuf>,
    /// Where to listen. Port 0 takes any free one. An address other than loopback needs $ASSIZE_TOKEN
    #[arg(long, value_name = "ADDR:PORT", value_parser = address, default_value = "127.0.0.1:7117")]
    pub listen: SocketAddr,
    /// Read no transcripts, and only show what other commands put in the home
    #[arg(long, conflicts_with_all = ["paths", "watch"])]
    pub no_watch: bool,
    /// Read transcripts even if the config names analysts, who are then asked as sessions grow
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub repo: Repo,
    #[command(flatten)]
    pub rules: RuleFiles,
    #[command(flatten)]
    pub home: HomeFlag,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let local = || text.starts_with("localhost:").then(|| text.to_socket_addrs().ok()?.find(SocketAddr::is_ipv4))?;
    text.parse().ok().or_else(local).ok_or("give an address and a port, such as 127.0.0.1:7117")
}

/// Serve tools to an agent over MCP, on standard input and output
#[derive(Args)]
pub struct Mcp {
    #[command(flatten)]
    pub home: HomeFlag,
}
