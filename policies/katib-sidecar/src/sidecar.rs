//! The container of a stock collector.

use serde_json::{Value, json};
use slicegate_kit::Finding;

use crate::codes::{COLLECTOR_CONFIG, LOGS_IN_SIDECAR};
use crate::config::KatibConfig;
use crate::field::{Field, owners_path};
use crate::metrics_path::MetricsPath;
use crate::resources;
use crate::script::hide_from_kubelet;
use crate::settings::Settings;
use crate::trial::{CollectorKind, Suggestion, Trial};

const EARLY_STOPPING_PORT: u16 = 6788;
const FILTERS: &str = "metricsCollector.source.filter.metricsFormat";

pub fn container(
    name: &str,
    args: Vec<String>,
    config: &KatibConfig,
    primary: &Value,
) -> Result<Value, Finding> {
    let KatibConfig { collector, source, .. } = config;
    let pull_policy = match collector.image_pull_policy.as_str() {
        policy @ ("Always" | "Never") => policy,
        _ => "IfNotPresent",
    };
    let resources = resources::with_defaults(&collector.resources).map_err(|fault| {
        let problem = format!("For the collector {} in {source}, {fault}.", collector.kind);
        COLLECTOR_CONFIG.error(&owners_path(), problem)
    })?;
    let mut container =
        json!({"name": name, "image": collector.image.trim(), "imagePullPolicy": pull_policy});
    container["args"] = args.into();
    container["resources"] = resources;
    if config.inject_security_context && !primary["securityContext"].is_null() {
        container["securityContext"] = primary["securityContext"].clone();
    }
    Ok(container)
}

pub fn args(
    trial: &Trial,
    kind: CollectorKind,
    path: Option<&MetricsPath>,
    suggestion: &Suggestion,
    config: &KatibConfig,
    settings: &Settings,
) -> Result<Vec<String>, Finding> {
    let mut args = Vec::new();
    let mut flag = |name: &str, value: &str| args.extend([name.into(), hide_from_kubelet(value)]);
    flag("-t", &trial.name);
    let metrics = metric_names(trial)?;
    flag("-m", &metrics.iter().map(Field::required_text).collect::<Result<Vec<_>, _>>()?.join(";"));
    flag("-o-type", trial.spec("objective.type")?.text()?);
    flag("-s-db", &settings.db_manager_address());
    if let Some(path) = path {
        flag("-path", &path.path);
    }
    let filters = trial.spec(FILTERS)?.texts()?;
    if !filters.is_empty() {
        flag("-f", &filters.join(";"));
    }
    match (kind, trial.spec("metricsCollector.source.fileSystemPath.format")?.text()?) {
        (CollectorKind::StdOut, _) | (CollectorKind::File, "") => flag("-format", "TEXT"),
        (CollectorKind::File, format) => flag("-format", format),
        _ => {}
    }
    if let Some(wait) = config.collector.wait_all_processes {
        flag("-w", if wait { "true" } else { "false" });
    }
    let rules = trial.stop_rules()?;
    for rule in &rules {
        flag("-stop-rule", &stop_rule(rule)?);
    }
    if !rules.is_empty() {
        if kind == CollectorKind::TensorFlowEvent {
            let field = trial.spec("earlyStoppingRules")?;
            return Err(field
                .fault("is set, but the TensorFlowEvent collector cannot stop a trial early")
                .with_fix(
                    "Remove the Experiment's earlyStopping, or collect from StdOut or a File.",
                ));
        }
        let Suggestion { resource_name, namespace, .. } = suggestion;
        flag("-s-earlystop", &format!("{resource_name}.{namespace}:{EARLY_STOPPING_PORT}"));
    }
    Ok(args)
}

/// With `StdOut`, the program writes to a file, which the collector prints.
pub fn note_on_logs(trial: &Trial, kind: CollectorKind) -> Result<Option<Finding>, Finding> {
    if kind != CollectorKind::StdOut {
        return Ok(None);
    }
    let (primary, sidecar) = (trial.primary_container()?, trial.sidecar_name(kind)?);
    let problem = format!(
        "With the StdOut collector, the logs of container {primary:?} move to the sidecar: read \
         them with kubectl logs -c {sidecar}."
    );
    Ok(Some(LOGS_IN_SIDECAR.note(problem).with_fix(
        "To keep them where they are, use the collector File or Push in the Experiment.",
    )))
}

/// Stock collectors split their lists at `;`, and know no escape.
pub fn warnings(trial: &Trial, kind: CollectorKind) -> Result<Vec<Finding>, Finding> {
    let mut warnings = Vec::new();
    if kind == CollectorKind::Custom {
        return Ok(warnings);
    }
    let lists = [
        (metric_names(trial)?, "Rename the metric."),
        (trial.spec(FILTERS)?.items()?, r"Write \x3b to match a semicolon."),
    ];
    for (fields, fix) in lists {
        for field in fields {
            if field.text()?.contains(';') {
                warnings.push(splits(&field).into_warning().with_fix(fix));
            }
        }
    }
    Ok(warnings)
}

fn splits(field: &Field) -> Finding {
    field.fault(&format!("is {}, which the collector splits at \";\"", field.value))
}

fn metric_names(trial: &Trial) -> Result<Vec<Field<'_>>, Finding> {
    let mut names = trial.spec("objective.additionalMetricNames")?.items()?;
    names.insert(0, trial.spec("objective.objectiveMetricName")?);
    Ok(names)
}

fn stop_rule(rule: &Field) -> Result<String, Finding> {
    let mut text = String::new();
    for key in ["name", "value", "comparison"] {
        let field = rule.key(key)?;
        let part = field.required_text()?;
        if part.contains(';') {
            return Err(
                splits(&field).with_fix("Remove the semicolon, or the collector cannot start.")
            );
        }
        text.extend([part, ";"]);
    }
    Ok(format!("{text}{}", rule.key("startStep")?.number()?.unwrap_or(0)))
}
