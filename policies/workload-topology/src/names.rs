//! Whether the names that controllers derive from a workload's are valid.

use slicegate_kit::names::{MAX_LABEL_LENGTH, is_dns_label, is_dns_subdomain};
use slicegate_kit::object::non_empty;
use slicegate_kit::{FieldPath, Finding, Severity};
use slicegate_tpu::codes::INVALID_NAME;
use slicegate_tpu::names::is_service_name;
use slicegate_tpu::unfilled;
use slicegate_workloads::checks::Report;
use slicegate_workloads::cron_job::RUN_SUFFIX;
use slicegate_workloads::pathways_job::HEAD;
use slicegate_workloads::{Count, Group, Workload, jobset, lws, stateful_set};

use crate::jobs::entry_path;

const MAX_CRON_JOB: usize = 52;

/// A name that is made from a field.
struct Derived {
    what: &'static str,
    name: String,
    most: usize,
    form: Form,
    path: FieldPath,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// May hold dots.
    Subdomain,
    Label,
    /// A label that starts with a letter.
    ServiceName,
}

pub fn check(workload: &Workload, kind: &str, report: &mut Report) {
    let metadata = &workload.object["metadata"];
    let generated = || {
        let prefix = non_empty(&metadata["generateName"])?;
        Some((format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(58)]), "generateName"))
    };
    let Some((name, key)) =
        non_empty(&metadata["name"]).map(|name| (name.into(), "name")).or_else(generated)
    else {
        return;
    };
    let path = FieldPath::new("/metadata").key(key);
    let parts = workload
        .groups
        .iter()
        .filter(|_| kind == "JobSet")
        .map(|group| (group.name.as_str(), entry_path(group).key("name")));
    if let Some(placeholder) = [(name.as_str(), path.clone())]
        .into_iter()
        .chain(parts)
        .find_map(|(name, path)| unfilled(&path, name))
    {
        return report.add(placeholder);
    }
    // One fault is enough: the others go with it.
    let derived = derived(workload, kind, &name, &path);
    if let Some(finding) = derived.iter().find_map(Derived::fault) {
        report.add_as("name", finding);
    }
}

fn derived(workload: &Workload, kind: &str, name: &str, path: &FieldPath) -> Vec<Derived> {
    let of =
        |what, name: String, most, form| Derived { what, name, most, form, path: path.clone() };
    let last = |count: u32| count.saturating_sub(1);
    let hostname = |job: &str, group: &Group| {
        let completions = Count::read(group.spec, &group.path, "completions", group.pods.value);
        format!("{job}-{}", last(completions.value))
    };
    let (object, mut names) = (workload.object, Vec::new());
    match (kind, workload.groups.as_slice()) {
        ("Job" | "CronJob", [group]) => {
            let (job, most) = if kind == "Job" {
                (name.into(), MAX_LABEL_LENGTH)
            } else {
                (format!("{name}{RUN_SUFFIX}"), MAX_CRON_JOB)
            };
            names.push(of("name", name.into(), most, Form::Subdomain));
            if group.spec["completionMode"] == "Indexed" {
                names.push(of("hostname", hostname(&job, group), MAX_LABEL_LENGTH, Form::Label));
            }
        }
        ("JobSet" | "TrainJob", groups) => {
            for group in groups {
                let job = format!("{name}-{}-{}", group.name, last(group.slices.value));
                // Otherwise the fault would be laid to the JobSet's own name.
                if kind == "JobSet" && !group.name.bytes().all(is_label_character) {
                    let path = entry_path(group).key("name");
                    names.push(Derived {
                        path,
                        ..of("Job", job.clone(), MAX_LABEL_LENGTH, Form::Label)
                    });
                }
                let pods = if kind == "JobSet" {
                    hostname(&job, group)
                } else {
                    format!("{job}-{}", last(group.pods.value))
                };
                names.extend(
                    jobset::is_indexed(group.spec).then(|| {
                        of("hostname", pods, jobset::MAX_HOSTNAME_LENGTH, Form::ServiceName)
                    }),
                );
                names.push(of("Job", job, MAX_LABEL_LENGTH, Form::ServiceName));
            }
            if let Some(subdomain) = non_empty(&object["spec"]["network"]["subdomain"])
                .filter(|text| !slicegate_tpu::is_placeholder(text))
            {
                let path = FieldPath::new("/spec/network/subdomain");
                names.push(Derived {
                    path,
                    ..of("Service", subdomain.into(), MAX_LABEL_LENGTH, Form::ServiceName)
                });
            }
            names.extend(
                jobset::coordinator(object, name)
                    .map(|host| of("coordinator label", host, MAX_LABEL_LENGTH, Form::Subdomain)),
            );
        }
        ("PathwaysJob", _) => {
            names.push(of("JobSet", name.into(), MAX_LABEL_LENGTH, Form::ServiceName));
            names.push(of(
                "coordinator label",
                format!("{name}-{HEAD}-0-0.{name}"),
                MAX_LABEL_LENGTH,
                Form::Subdomain,
            ));
        }
        ("LeaderWorkerSet", _) => {
            let spec = lws::Spec::of(object);
            let longest = if spec.size.value > 1 {
                format!("{name}-{}", last(spec.replicas.value))
            } else {
                name.into()
            };
            names.push(of(
                "StatefulSet",
                longest,
                stateful_set::MAX_NAME_LENGTH,
                Form::ServiceName,
            ));
        }
        ("StatefulSet", _) => {
            names.push(of("StatefulSet", name.into(), stateful_set::MAX_NAME_LENGTH, Form::Label))
        }
        _ => {}
    }
    names
}

fn is_label_character(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')
}

impl Derived {
    fn fault(&self) -> Option<Finding> {
        let Self { what, name, most, form, path } = self;
        let (length, is_set) = (name.len(), *what == "StatefulSet");
        if length > *most {
            // With one character too many, a shorter hash sometimes fits.
            let (severity, effect) = match (is_set, length - most) {
                (true, 1) => (Severity::Warning, "so for most templates its pods are refused"),
                (true, _) => (Severity::Error, "so its pods are refused"),
                _ => (Severity::Error, "so no pods are made"),
            };
            let problem = format!(
                "{path} gives the {what} {name:?}, which has {length} characters. The limit is {most}, {effect}."
            );
            let repeats = if name.matches(name.rsplit('.').next().unwrap_or_default()).count() > 1
                && name.contains('.')
            {
                2
            } else {
                1
            };
            let fix = format!(
                "Shorten it by {}.",
                slicegate_tpu::count((length - most).div_ceil(repeats) as u64, "character")
            );
            return Some(INVALID_NAME.finding(severity, path, problem).with_fix(fix));
        }
        let (is_valid, rule) = match form {
            Form::Subdomain => (is_dns_subdomain(name), "lowercase letters, digits, '-' and '.'"),
            Form::Label => (is_dns_label(name), "lowercase letters, digits and '-'"),
            Form::ServiceName => {
                (is_service_name(name), "lowercase letters, digits and '-', with a letter first")
            }
        };
        let problem = format!("{path} gives the {what} {name:?}, which Kubernetes refuses.");
        (!is_valid).then(|| INVALID_NAME.error(path, problem).with_fix(format!("Use only {rule}.")))
    }
}
