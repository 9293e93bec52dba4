use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, ValueEnum};
use tracing::level_filters::LevelFilter;

use crate::duration::parse_duration;
use crate::logging::{self, LogFormat};

// The names are those of Go's controller-runtime, so existing manifests keep working.
#[derive(Args, Clone, Debug)]
pub struct Flags {
    /// Where to serve /metrics; 0 turns it off
    #[arg(long, value_name = "ADDRESS", default_value = ":8080")]
    pub(crate) metrics_bind_address: String,

    /// Where to serve /healthz and /readyz; 0 turns them off
    #[arg(long, value_name = "ADDRESS", default_value = ":8081")]
    pub(crate) health_probe_bind_address: String,

    /// The cluster to work on [default: $KUBECONFIG, ~/.kube/config or the pod's own cluster]
    #[arg(long, value_name = "FILE")]
    pub(crate) kubeconfig: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) election: ElectionFlags,

    #[command(flatten)]
    pub(crate) logs: LogFlags,
}

#[derive(Args, Clone, Debug)]
pub(crate) struct ElectionFlags {
    /// Act only while holding the Lease, so that several replicas can run
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1)]
    #[arg(require_equals = true, default_value = "false", default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub leader_elect: bool,

    /// The namespace of the Lease [default: the pod's or the kubeconfig's]
    #[arg(long = "leader-elect-resource-namespace", value_name = "NAMESPACE")]
    pub lease_namespace: Option<String>,

    /// How long the other replicas wait for a silent leader
    #[arg(long = "leader-elect-lease-duration", value_name = "DURATION")]
    #[arg(default_value = "15s", value_parser = parse_duration)]
    pub lease_duration: Duration,

    /// How long the leader works on without renewing the Lease
    #[arg(long = "leader-elect-renew-deadline", value_name = "DURATION")]
    #[arg(default_value = "10s", value_parser = parse_duration)]
    pub renew_deadline: Duration,

    /// The time between attempts to take or renew the Lease
    #[arg(long = "leader-elect-retry-period", value_name = "DURATION")]
    #[arg(default_value = "2s", value_parser = parse_duration)]
    pub retry_period: Duration,
}

#[derive(Args, Clone, Debug)]
pub(crate) struct LogFlags {
    /// debug, info, warn, error, or a number for more detail; RUST_LOG overrides it
    #[arg(long, value_name = "LEVEL", default_value = "info", value_parser = parse_level)]
    pub zap_log_level: LevelFilter,

    /// The format of log lines [default: console, or json with --zap-devel=false]
    #[arg(long, value_name = "FORMAT")]
    pub zap_encoder: Option<Encoder>,

    /// Whether logs are for people
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1)]
    #[arg(require_equals = true, default_value = "true", default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub zap_devel: bool,

    /// Accepted and ignored: logs have no stack traces
    #[arg(long = "zap-stacktrace-level", value_name = "LEVEL")]
    _stacktrace_level: Option<String>,

    /// Accepted and ignored: times are RFC 3339
    #[arg(long = "zap-time-encoding", value_name = "FORMAT")]
    _time_encoding: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Encoder {
    Console,
    Json,
}

impl LogFlags {
    pub fn init(&self) {
        let level = self.zap_log_level;
        // Libraries log request bodies at their lower levels.
        let libraries = level.min(LevelFilter::WARN);
        let format = match (self.zap_encoder, self.zap_devel) {
            (Some(Encoder::Console), _) | (None, true) => LogFormat::Console,
            (Some(Encoder::Json), _) | (None, false) => LogFormat::Json { with_target: true },
        };
        logging::init(&format!("{libraries},slicegate={level}"), format);
    }
}

impl ElectionFlags {
    pub fn in_namespace(lease_namespace: Option<String>) -> Self {
        let [lease_duration, renew_deadline, retry_period] = [15, 10, 2].map(Duration::from_secs);
        Self { leader_elect: true, lease_namespace, lease_duration, renew_deadline, retry_period }
    }

    /// A leader must give up before the others may take over.
    pub fn check(&self) -> Result<()> {
        let Self { retry_period, renew_deadline, lease_duration, .. } = self;
        ensure!(
            !retry_period.is_zero()
                && retry_period < renew_deadline
                && renew_deadline < lease_duration,
            "--leader-elect-retry-period ({retry_period:?}), --leader-elect-renew-deadline \
             ({renew_deadline:?}) and --leader-elect-lease-duration ({lease_duration:?}) must be \
             above zero and increase in that order"
        );
        Ok(())
    }
}

fn parse_level(text: &str) -> Result<LevelFilter, String> {
    match (text.to_ascii_lowercase().as_str(), text.parse::<u8>()) {
        ("error" | "panic", _) => Ok(LevelFilter::ERROR),
        ("warn", _) => Ok(LevelFilter::WARN),
        ("info", _) | (_, Ok(0)) => Ok(LevelFilter::INFO),
        ("debug", _) | (_, Ok(1)) => Ok(LevelFilter::DEBUG),
        (_, Ok(_)) => Ok(LevelFilter::TRACE),
        _ => Err("expected debug, info, warn, error or a number".into()),
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Cli {
        #[command(flatten)]
        flags: Flags,
    }

    fn parse(line: &str) -> Flags {
        Cli::try_parse_from(["controller"].into_iter().chain(line.split_whitespace()))
            .unwrap()
            .flags
    }

    #[test]
    fn switches_take_the_forms_of_go() {
        assert!(!parse("").election.leader_elect);
        assert!(parse("--leader-elect --zap-devel").election.leader_elect);
        assert!(parse("--leader-elect=true").election.leader_elect);
        assert!(!parse("--leader-elect=false").election.leader_elect);
    }

    #[test]
    fn every_zap_flag_is_accepted() {
        let line = "--zap-log-level=2 --zap-encoder json --zap-devel=false \
                    --zap-stacktrace-level=panic --zap-time-encoding=iso8601";
        let logs = parse(line).logs;
        assert_eq!(logs.zap_log_level, LevelFilter::TRACE);
        assert_eq!((logs.zap_encoder, logs.zap_devel), (Some(Encoder::Json), false));
    }

    #[test]
    fn a_leader_that_would_outlive_its_lease_is_refused() {
        parse("").election.check().unwrap();
        let error = parse("--leader-elect-renew-deadline=15s").election.check().unwrap_err();
        assert!(error.to_string().contains("--leader-elect-renew-deadline (15s)"), "{error}");
    }
}
