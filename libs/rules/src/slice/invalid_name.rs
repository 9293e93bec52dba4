//! Whether the names that controllers make from a workload's own are valid.

use slicegate_kit::Finding;
use slicegate_kit::names::{is_dns_label, is_dns_subdomain};
use slicegate_kit::object::wrong_type;
use slicegate_tpu::codes::INVALID_NAME as CODE;
use slicegate_tpu::names::{Peers, headless_service, is_service_name};
use slicegate_tpu::{count, unfilled};
use slicegate_workloads::facts::{DerivedName, NameForm};
use slicegate_workloads::future_name;
use slicegate_workloads::ray::ClusterFacts;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let workload = subject.workload;
    let (path, name) = future_name(workload.object);
    let groups = workload.groups.iter().filter(|_| workload.cluster.is_none());
    let mut written = groups.filter_map(|group| Some((group.name_path.as_ref()?, &group.name)));
    // One fault is enough: the others go with it.
    let fault = unfilled(&path, &name)
        .or_else(|| written.find_map(|(path, name)| unfilled(path, name)))
        .or_else(|| workload.derived_names.iter().find_map(fault))
        .or_else(|| of_cluster(workload.cluster.as_ref()?));
    fault.into_iter().for_each(|fault| rulings.add_to_workload(fault));

    for slices in subject.slices().filter(|slices| slices.is_by_webhook()) {
        let (group, path) = (slices.group, slices.group.path.key("groupName"));
        let fault = if group.spec["groupName"].is_string() {
            of_last_slice(subject, slices, &|peers| peers.check_names(&path))
        } else {
            Some(wrong_type(&path, &group.spec["groupName"], "a string"))
        };
        let numbers = (slices.several_hosts().unwrap_or(1), 0);
        fault.into_iter().for_each(|fault| rulings.add_by_numbers(group, numbers, fault));
    }
}

fn of_cluster(
    ClusterFacts { name, name_path: path, name_limit, .. }: &ClusterFacts,
) -> Option<Finding> {
    (!is_dns_subdomain(name)).then(|| {
        let fix = format!(
            "Use at most {} lowercase letters, digits and '-', with a letter first.",
            name_limit.most
        );
        CODE.error(path, format!("{path} gives the name {name:?}, which Kubernetes refuses."))
            .with_fix(fix)
    })
}

/// Judges what tpu-pod writes into the group's last slice, which has the longest names. What holds
/// only once the group has grown is a warning.
pub fn of_last_slice(
    subject: &Subject,
    slices: &TpuTemplate,
    check: &dyn Fn(&Peers) -> Result<(), Finding>,
) -> Option<Finding> {
    let (group, service) =
        (slices.group, headless_service(&subject.workload.cluster.as_ref()?.cluster_name));
    let hosts = slices.several_hosts().unwrap_or(1).min(slicegate_tpu::MAX_HOSTS);
    let last_of = |slices: u32| Peers {
        group: &group.name,
        replica: slices.saturating_sub(1),
        hosts,
        service: &service,
    };
    check(&last_of(group.slices.value)).err().or_else(|| {
        let finding = check(&last_of(group.most_slices())).err()?;
        Some(
            Finding { problem: format!("At maxReplicas, {}", finding.problem), ..finding }
                .into_warning(),
        )
    })
}

fn fault(derived: &DerivedName) -> Option<Finding> {
    let DerivedName { what, name, form, path, .. } = derived;
    if name.len() > derived.most {
        return Some(too_long(derived));
    }
    let (is_valid, rule) = match form {
        NameForm::Subdomain => (is_dns_subdomain(name), "lowercase letters, digits, '-' and '.'"),
        NameForm::Label => (is_dns_label(name), "lowercase letters, digits and '-'"),
        NameForm::ServiceName => {
            (is_service_name(name), "lowercase letters, digits and '-', with a letter first")
        }
    };
    (!is_valid).then(|| {
        let problem = format!("{path} gives the {what} {name:?}, which Kubernetes refuses.");
        CODE.error(path, problem).with_fix(format!("Use only {rule}."))
    })
}

fn too_long(DerivedName { what, name, most, precedes_hash, path, .. }: &DerivedName) -> Finding {
    let (length, excess) = (name.len(), name.len() - most);
    let may_fit = *precedes_hash && excess == 1;
    let effect = match precedes_hash {
        _ if may_fit => "for most templates its pods are refused",
        true => "its pods are refused",
        false => "no pods are made",
    };
    let problem = format!(
        "{path} gives the {what} {name:?}, which has {length} characters. The limit is {most}, so {effect}."
    );
    // A hostname with its subdomain can hold the workload's name twice.
    let is_repeated =
        name.rsplit_once('.').is_some_and(|(host, subdomain)| host.contains(subdomain));
    let cut = excess.div_ceil(if is_repeated { 2 } else { 1 });
    let denial = CODE
        .error(path, problem)
        .with_fix(format!("Shorten it by {}.", count(cut as u64, "character")));
    if may_fit { denial.into_warning() } else { denial }
}
