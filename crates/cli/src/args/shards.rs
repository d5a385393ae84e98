//! The flags with which `ingest` does a part of a job.

use assize_event::build;
use assize_event::wire::Shard;
use clap::Args;

const MOST_SHARDS: u32 = 1_000_000;

#[derive(Args)]
#[command(next_help_heading = "Shards")]
#[group(skip)]
pub struct Sharding {
    /// Read only the I-th of N shares of the sessions, from 1. Give every shard the same paths
    #[arg(long, value_name = "I/N", value_parser = shard, group = "part")]
    pub shard: Option<Shard>,
    /// Read all of the paths, and mark the stream as shard I of N
    #[arg(long, value_name = "I/N", value_parser = shard, group = "part")]
    pub as_shard: Option<Shard>,
    /// Name the job, so that a shard of another cannot stand in for one of its own
    #[arg(long, value_name = "NAME", requires = "part")]
    pub job: Option<String>,
    /// Write no stream, but share the files out for --as-shard: each as its shard's number, a tab, its path and NUL
    #[arg(long, value_name = "N", conflicts_with = "part")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_SHARDS)))]
    pub split: Option<u32>,
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    match numbers {
        Some((index, count @ ..=MOST_SHARDS)) if (1..=count).contains(&index) => Ok(build!(Shard { index, count })),
        _ => Err(format!("use I/N, such as 2/8, where I is from 1 to N, and N is at most {MOST_SHARDS}")),
    }
}
