//! Whether the names and lists that the pods will get are valid.

use slicegate_kit::object::wrong_type;
use slicegate_kit::{Finding, Severity};
use slicegate_tpu::TpuPod;
use slicegate_tpu::names::{Peers, headless_service};
use slicegate_workloads::Group;
use slicegate_workloads::checks::Report;

use crate::kuberay::check_replica_name;

pub fn check(cluster: &str, group: &Group, pod: &TpuPod, hosts: u32, report: &mut Report) {
    let path = group.path.key("groupName");
    if !group.spec["groupName"].is_string() {
        return report.add(wrong_type(&path, &group.spec["groupName"], "a string"));
    }
    let service = headless_service(cluster);
    // The last slice has the longest names.
    let last_of = |slices: u32| Peers {
        group: &group.name,
        replica: slices.saturating_sub(1),
        hosts,
        service: &service,
    };
    let (now, at_most) = (last_of(group.slices.value), last_of(group.most_slices()));
    let judge = |check: &dyn Fn(&Peers) -> Result<(), Finding>| {
        check(&now).err().or_else(|| {
            let finding = check(&at_most).err()?;
            let problem = format!("At maxReplicas, {}", finding.problem);
            Some(Finding { problem, ..finding }.into_warning())
        })
    };
    // One shorter name mends both, so they make one finding.
    let label = check_replica_name(group).filter(|_| hosts > 1);
    let names = match (judge(&|peers| peers.check_names(&path)), label) {
        (Some(names), Some(label)) if names.severity == Severity::Warning => {
            Some(Finding { problem: format!("{} {}", label.problem, names.problem), ..label })
        }
        (names, label) => names.or(label),
    };
    let lists = judge(&|peers| pod.check_list_sizes(peers, &path));
    for (what, finding) in [("names", names), ("lists", lists)] {
        if let Some(finding) = finding {
            report.add_as(&format!("{what} of {hosts} hosts"), finding);
        }
    }
}
