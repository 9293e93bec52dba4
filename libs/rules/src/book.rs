//! Which rules there are, in the order of their findings. There are two lists, so that each module
//! links only the rules that it can use.

use serde_json::Value;
use slicegate_kit::{Code, Finding};
use slicegate_workloads::{Joining, Parts, Workload, parts, ray, read, type_of};

use crate::host::compute_class::with_classes;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Claimed, Subject, Surroundings};
use crate::{host, placement, program, queue, slice, unreadable};

const SHARED: &[Rule] = &[
    slice::duplicate_group::RULE,
    host::no_chips::RULE,
    host::tpu_limit::RULE,
    slice::topology_missing::RULE,
    slice::topology_choice::RULE,
    slice::sub_slice::RULE,
    slice::host_count::RULE,
    host::accelerator_missing::RULE,
    host::accelerator_unknown::RULE,
    host::topology_unknown::RULE,
    host::host_size::RULE,
    host::container_chips::RULE,
    host::host_resources::RULE,
    slice::invalid_name::RULE,
    slice::fixed_worker_id::RULE,
    slice::dns_policy::RULE,
    slice::slice_count::RULE,
    slice::multislice_variables::RULE,
    slice::multislice_unsupported::RULE,
    placement::no_placement::RULE,
    queue::no_queue::RULE,
    queue::partial_slice::RULE,
    queue::queue_topology::RULE,
    queue::queue_never_fits::RULE,
    placement::selector_conflict::RULE,
    placement::misplaced_key::RULE,
    program::image_without_tpu::RULE,
    program::jax_platforms::RULE,
    program::bucket_sidecar::RULE,
];

/// For the kinds whose pods get their place from tpu-pod.
const OF_RAY: &[Rule] = &[
    slice::missing_field::RULE,
    slice::kuberay_refuses::RULE,
    slice::variable_too_long::RULE,
    slice::fixed_slice_name::RULE,
    slice::copied_from_pod::RULE,
    slice::shape_changed::RULE,
];

const OF_OTHERS: &[Rule] = &[
    slice::unchecked_workload::RULE,
    slice::no_worker_ids::RULE,
    slice::completions::RULE,
    slice::start_order::RULE,
    slice::peer_service::RULE,
    slice::leader_mismatch::RULE,
    slice::subgroups::RULE,
    slice::lws_variables::RULE,
    slice::backoff_limit::RULE,
    placement::exclusive_placement::RULE,
    placement::slice_selection::RULE,
    host::tpu_claim::RULE,
    slice::peer_address::RULE,
    program::pathways_arguments::RULE,
    program::maxtext_mesh::RULE,
    program::vllm_parallelism::RULE,
    program::vllm_service::RULE,
    program::sglang_parallelism::RULE,
    program::torchrun_nodes::RULE,
];

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    [unreadable::RULES, SHARED, OF_RAY, OF_OTHERS].into_iter().flatten()
}

/// `None` for a code that is no rule's.
pub fn effect_of(code: &Code) -> Option<Effect> {
    rules().find(|rule| rule.code == *code).map(|rule| rule.effect)
}

/// What the rules say of a workload of any kind.
pub fn check(object: &Value, around: &Surroundings) -> Rulings {
    match type_of(object) {
        Some(known) if known.peers == Joining::ByWebhook => check_ray(object, known.kind, around),
        _ => check_other(object, around),
    }
}

/// `kind` is the request's, since an object under review need not name its own.
pub fn check_ray(object: &Value, kind: &str, around: &Surroundings) -> Rulings {
    match ray::read(object, kind) {
        Ok(Some(workload)) => with_classes(workload, around, &|workload| {
            apply([SHARED, OF_RAY], &Subject::new(workload, Vec::new(), around))
        }),
        other => other.err().into(),
    }
}

pub fn check_other(object: &Value, around: &Surroundings) -> Rulings {
    let of_workload = |read: Result<Option<Workload>, Finding>| match read {
        Ok(Some(workload)) => with_classes(workload, around, &|workload| {
            let claimed = Claimed::all_in(workload, around);
            apply([SHARED, OF_OTHERS], &Subject::new(workload, claimed, around))
        }),
        other => other.err().into(),
    };
    match parts(object, around.namespace, around.context) {
        None => of_workload(read(object, around.context)),
        Some(Err(finding)) => Some(finding).into(),
        Some(Ok(Parts::Unread(reference))) => slice::unchecked_workload::of(object, &reference),
        Some(Ok(Parts::Known(parts))) => {
            let mut all = Rulings::default();
            for part in &parts {
                let rulings = of_workload(part.workload().map(Some));
                all.append(rulings, |finding| part.locate(object, finding));
            }
            all
        }
    }
}

fn apply(lists: [&[Rule]; 2], subject: &Subject) -> Rulings {
    let (mut rulings, has_chips) = (Rulings::default(), subject.has_chips());
    let rules = lists.into_iter().flatten().filter(|rule| has_chips || rule.is_for_chipless);
    rules.for_each(|rule| (rule.check)(subject, &mut rulings));
    subject.faults.iter().for_each(|(group, fault)| rulings.add(group, fault.clone()));
    rulings.finish(subject)
}
