//! A template against the catalog. These are warnings, so that new hardware is never blocked.

use slicegate_kit::Finding;
use slicegate_tpu::keys::ACCELERATOR;
use slicegate_tpu::{TpuPod, catalog, check_filled_in, count};

use super::report::Report;
use crate::codes::{ACCELERATOR_MISSING, ACCELERATOR_UNKNOWN, HOST_SIZE, TOPOLOGY_UNKNOWN};

/// `unnamed` ends the sentence on an absent accelerator, with what that means for the kind.
pub fn hardware(pod: &TpuPod, unnamed: &str, report: &mut Report) {
    if let Some(finding) = report.take(doubt(pod, unnamed)).flatten() {
        report.add(finding);
    }
}

fn doubt(pod: &TpuPod, unnamed: &str) -> Result<Option<Finding>, Finding> {
    let Some((name, path)) = pod.accelerator()? else {
        let path = pod.selector_path(ACCELERATOR);
        let problem = format!("{path} is not set, and {unnamed}.");
        return Ok(Some(
            ACCELERATOR_MISSING.warning(&path, problem).with_fix("Add it, such as tpu-v6e-slice."),
        ));
    };
    check_filled_in(&path, name)?;
    let Some(accelerator) = catalog::find(name) else {
        let fix = match catalog::nearest(name) {
            Some(nearest) => format!("Did you mean {}?", nearest.name),
            None => "If it is new hardware, ignore this.".into(),
        };
        let problem = format!("{path} is {name:?}, which is not a known accelerator.");
        return Ok(Some(ACCELERATOR_UNKNOWN.warning(&path, problem).with_fix(fix)));
    };
    // A topology that cannot be read, or filled, is denied elsewhere.
    let topology = pod.topology().and_then(|pool| Ok(pool.or(pod.slice_topology()?)));
    let (Ok(Some((topology, path))), Ok(_)) = (topology, pod.hosts()) else {
        return Ok(None);
    };
    Ok(match accelerator.host_sizes_for(&topology) {
        Err(rule) => {
            let problem =
                format!("{path} is {topology}, which is not a known shape of {name}: {rule}.");
            Some(TOPOLOGY_UNKNOWN.warning(&path, problem).with_fix("Check that GKE offers it."))
        }
        Ok(sizes) if !sizes.contains(&pod.chips()) => {
            let (path, chips) = (pod.first_chips_path(), count(pod.chips(), "chip"));
            let sizes = sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(" or ");
            let problem = format!(
                "{path} makes {chips} per pod, but {name} {topology} has {sizes} per host."
            );
            Some(
                HOST_SIZE
                    .warning(&path, problem)
                    .with_fix(format!("Ask for {sizes}, so that one pod fills one host.")),
            )
        }
        Ok(_) => None,
    })
}
