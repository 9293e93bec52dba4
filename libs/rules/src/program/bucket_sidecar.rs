//! GKE mounts a bucket through a sidecar, which it adds only to a pod that asks for it.

use slicegate_kit::Code;
use slicegate_kit::object::{annotation, items};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("bucket-sidecar");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

const DRIVER: &str = "gcsfuse.csi.storage.gke.io";
const ANNOTATION: &str = "gke-gcsfuse/volumes";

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
                && !matches!(annotation(&template.pod, ANNOTATION), Some("true" | "True"))
                && !containers.any(|it| it["name"] == "gke-gcsfuse-sidecar")
            {
                let path = template.path.join("/metadata/annotations").key(ANNOTATION);
                let problem = format!(
                    "{path} is not \"true\", so the pod gets no sidecar, and its bucket never mounts."
                );
                let fix =
                    format!("Give the pod's own metadata the annotation {ANNOTATION}: \"true\".");
                rulings.add(group, CODE.warning(&path, problem).with_fix(fix));
            }
        }
    }
}
