//! The provisioner makes a Slice only from partitions that fit its shape, and are in no other.

use slicegate_kit::FieldPath;
use slicegate_kit::object::label;
use slicegate_workloads::slice_objects::keys::SLICE_PROVISIONING;
use slicegate_workloads::slice_objects::{SLICE_SELECTION as CODE, SliceRequest};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let object = subject.workload.object;
    let Some(mode) = label(object, SLICE_PROVISIONING) else { return };
    if let Some(request) = SliceRequest::of(object, subject.around.namespace) {
        request.findings().into_iter().for_each(|finding| rulings.add_to_workload(finding));
    } else if !["sync", "async", "false", ""].contains(&mode) {
        let path = FieldPath::new("/metadata/labels").key(SLICE_PROVISIONING);
        let problem =
            format!("{path} is {mode:?}, so the workload gets neither Slices nor node pools.");
        rulings.add_to_workload(CODE.warning(&path, problem).with_fix("Set it to sync or async."));
    }
}
