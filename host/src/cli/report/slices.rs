//! A table for each slice of a plan.

use slicegate_pipeline::PlannedSlice;
use slicegate_tpu::count;
use slicegate_workloads::slice_objects::WantedSlice;

use crate::cli::console::{BOLD, DIM, printable};

pub fn render(slices: &[PlannedSlice]) -> String {
    slices.iter().map(table).collect()
}

fn table(PlannedSlice { slice, expected }: &PlannedSlice) -> String {
    let hardware: Vec<_> = slice.accelerator.iter().chain(&slice.topology).cloned().collect();
    let mut facts = vec![count(slice.hosts.len() as u64, "host"), count(slice.chips, "chip")];
    facts.extend((!hardware.is_empty()).then(|| hardware.join(" ")));
    facts.extend(slice.megascale_id.iter().map(|id| format!("multislice ID {id}")));
    let (name, facts) = (printable(&slice.name), facts.join(", "));
    let mut text = format!("\n{BOLD}slice {name}{BOLD:#}: {}\n", printable(&facts));
    text += &format!("  {DIM}WORKER ID  CHIPS  HOSTNAME{DIM:#}\n");
    for host in &slice.hosts {
        let ids = if host.worker_ids.is_empty() { "-".into() } else { host.worker_ids.join(",") };
        let hostname = printable(host.hostname.as_deref().unwrap_or("-"));
        text += &format!("  {:<9}  {:<5}  {hostname}\n", printable(&ids), host.chips);
    }
    if *expected {
        text += &format!("  {DIM}The IDs are expected from GKE's own webhook.{DIM:#}\n");
    }
    text
}

/// The Slice objects that the provisioner would make.
pub fn objects(slices: &[WantedSlice]) -> String {
    let Some(width) = slices.iter().map(|slice| slice.name.len()).max() else {
        return String::new();
    };
    let mut text = format!(
        "\n{BOLD}Slice objects{BOLD:#}\n  {DIM}{:width$}  TOPOLOGY  PARTITIONS{DIM:#}\n",
        "NAME"
    );
    for WantedSlice { name, spec, .. } in slices {
        let (topology, partitions) = match spec {
            Some(spec) => (spec.topology.as_str(), spec.partitions.join(", ")),
            None => ("-", "none are selected yet".into()),
        };
        text += &format!("  {:width$}  {topology:<8}  {partitions}\n", printable(name));
    }
    text + &format!(
        "  {DIM}Each name has the start of the workload's UID, which the cluster gives.{DIM:#}\n"
    )
}
