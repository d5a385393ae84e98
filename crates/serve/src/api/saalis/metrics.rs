//! Metrics for Prometheus, under the names that saalis's dashboards ask for.

use std::time::Duration;

use prometheus::{Histogram, HistogramOpts, IntCounter, IntCounterVec, Opts, Registry, TextEncoder};
use serde_json::json;

use super::verdict::Verdict;

pub struct Metrics {
    registry: Registry,
    decisions: IntCounterVec,
    durations: Histogram,
    failed_writes: IntCounter,
}

impl Metrics {
    pub(super) fn new() -> anyhow::Result<Metrics> {
        let decisions = Opts::new("saalis_arbitrations_total", "Decisions recorded since the server started");
        let durations = HistogramOpts::new("saalis_arbitration_duration_seconds", "Time to decide and to record");
        let metrics = Metrics {
            registry: Registry::new(),
            decisions: IntCounterVec::new(decisions, &["strategy", "status"])?,
            durations: Histogram::with_opts(durations)?,
            failed_writes: IntCounter::new(
                "saalis_audit_append_failures_total",
                "Decisions that could not be recorded",
            )?,
        };
        metrics.registry.register(Box::new(metrics.decisions.clone()))?;
        metrics.registry.register(Box::new(metrics.durations.clone()))?;
        metrics.registry.register(Box::new(metrics.failed_writes.clone()))?;
        Ok(metrics)
    }

    pub(super) fn count(&self, verdict: &Verdict, time: Duration) {
        let status = json!(verdict.status);
        self.decisions.with_label_values(&[verdict.strategy_name, status.as_str().unwrap_or_default()]).inc();
        self.durations.observe(time.as_secs_f64());
    }

    pub(super) fn count_failed_write(&self) {
        self.failed_writes.inc();
    }

    pub fn text(&self) -> anyhow::Result<String> {
        Ok(TextEncoder::new().encode_to_string(&self.registry.gather())?)
    }
}
