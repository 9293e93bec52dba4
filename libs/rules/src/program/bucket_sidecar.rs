//! GKE mounts a bucket through a sidecar, which it adds only to a pod that asks for it.

use slicegate_kit::Code;
use slicegate_kit::object::items;
use slicegate_tpu::keys::BUCKET_SIDECAR;
use slicegate_workloads::program::has_bucket_sidecar;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("bucket-sidecar");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

const DRIVER: &str = "gcsfuse.csi.storage.gke.io";

fn check(subject: &Subject, rulings: &mut Rulings) {
    for group in &subject.workload.groups {
        for template in group.templates() {
            let spec = &template.pod["spec"];
            let needs_it = items(&spec["volumes"]).iter().map(|volume| &volume["csi"]).any(|csi| {
                csi["driver"] == DRIVER && csi["volumeAttributes"]["sharedMount"] != "true"
            });
            let mut containers =
                items(&spec["containers"]).iter().chain(items(&spec["initContainers"]));
            if needs_it
                && !has_bucket_sidecar(&template.pod)
                && !containers.any(|it| it["name"] == "gke-gcsfuse-sidecar")
            {
                let path = template.path.join("/metadata/annotations").key(BUCKET_SIDECAR);
                let problem = format!(
                    "{path} is not \"true\", so the pod gets no sidecar, and its bucket never mounts."
                );
                let fix = format!(
                    "Give the pod's own metadata the annotation {BUCKET_SIDECAR}: \"true\"."
                );
                rulings.add(group, CODE.warning(&path, problem).with_fix(fix));
            }
        }
    }
}
