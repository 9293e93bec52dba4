//! On the host's network, a pod asks the node's DNS unless it is told otherwise.

use slicegate_kit::Code;

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("dns-policy");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::OwnLayout), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for (slices, _) in subject.multi_host() {
        for template in slices.group.templates() {
            let spec = &template.pod["spec"];
            // "None" leaves it to the pod's own dnsConfig.
            let resolves =
                matches!(spec["dnsPolicy"].as_str(), Some("ClusterFirstWithHostNet" | "None"));
            if spec["hostNetwork"] == true && !resolves {
                let path = template.path.join("/spec/hostNetwork");
                let problem = format!(
                    "{path} is true, so the pods use the node's DNS, which does not know the names of their peers."
                );
                let finding = CODE
                    .warning(&path, problem)
                    .with_fix("Set dnsPolicy: ClusterFirstWithHostNet.");
                rulings.add(slices.group, finding);
            }
        }
    }
}
