//! Whether the names and lists that the pods will get are valid.

use slicegate_kit::names::is_dns_label;
use slicegate_kit::object::wrong_type;
use slicegate_kit::{FieldPath, Finding, Severity};
use slicegate_tpu::TpuPod;
use slicegate_tpu::codes::INVALID_NAME;
use slicegate_tpu::names::{Peers, headless_service};
use slicegate_workloads::Group;
use slicegate_workloads::checks::Report;

pub fn check(cluster: &str, group: &Group, pod: &TpuPod, hosts: u32, report: &mut Report) {
    let path = group.path.key("groupName");
    if !group.spec["groupName"].is_string() {
        return report.add(wrong_type(&path, &group.spec["groupName"], "a string"));
    }
    let service = headless_service(cluster);
    if hosts > 1 && !is_dns_label(&service) {
        let problem = format!(
            "metadata.name gives the headless Service {service:?}, which is not a DNS label of at most 63 characters. Only KubeRay up to 1.3 shortens it."
        );
        let fix = "Use a shorter name of lowercase letters, digits and '-'.";
        report.add(INVALID_NAME.warning(&FieldPath::new("/metadata/name"), problem).with_fix(fix));
    }

    // The last slice has the longest names.
    let last_of = |slices: u32| Peers {
        group: &group.name,
        replica: slices.saturating_sub(1),
        hosts,
        service: &service,
    };
    let (now, at_most) = (last_of(group.slices.value), last_of(group.most_slices()));
    let mut judge = |what: &str, check: &dyn Fn(&Peers) -> Result<(), Finding>| {
        let fault = format!("{what} of {hosts} hosts");
        match (check(&now), check(&at_most)) {
            (Err(finding), _) => report.add_as(&fault, finding),
            (_, Err(finding)) => {
                let problem = format!("At maxReplicas, {}", finding.problem);
                report.add(Finding { severity: Severity::Warning, problem, ..finding });
            }
            _ => {}
        }
    };
    judge("names", &|peers| peers.check_names(&path));
    judge("lists", &|peers| pod.check_list_sizes(peers, &path));
}
