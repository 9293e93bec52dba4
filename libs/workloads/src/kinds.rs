//! The list of kinds, and the questions put to whichever of them an object is.

use serde_json::Value;
use slicegate_kit::context::{Get, MemoryContext};
use slicegate_kit::{Context, Finding};
use slicegate_tpu::class;

use crate::kind::{Kind, ReadFields, Referred, WorkloadType};
use crate::member::Member;
use crate::object::controller;
use crate::plan::{Plan, PlanOptions};
use crate::workload::{Group, Workload};
use crate::wrapper::Parts;
use crate::{claim, queue};

static CLASS: Referred = Referred {
    api_versions: &[class::API_VERSION],
    kind: class::KIND,
    resource: "computeclasses",
    is_namespaced: false,
    fields: &[ReadFields { values: "priorities/tpu", ..ReadFields::SPEC }],
};

macro_rules! kinds {
    ($($kind:ty),+ $(,)?) => {
        /// Every type of object that is a workload.
        pub fn types() -> impl Iterator<Item = &'static WorkloadType> {
            [$(<$kind>::TYPES),+].into_iter().flatten()
        }

        /// The objects, such as a TrainJob's runtime, that the answers for `object` depend on.
        pub fn references(object: &Value, namespace: &str) -> Vec<Get> {
            $(if is::<$kind>(object) { return <$kind>::references(object, namespace); })+
            Vec::new()
        }

        /// The workloads that stand for the object, if it is of a kind that only makes others.
        pub fn parts(
            object: &Value,
            namespace: &str,
            context: &dyn Context,
        ) -> Option<Result<Parts, Finding>> {
            $(if is::<$kind>(object) { return <$kind>::parts(object, namespace, context); })+
            None
        }

        /// Which slices does this object ask for? `None` if it is no workload.
        pub fn read<'a>(
            object: &'a Value,
            context: &dyn Context,
        ) -> Result<Option<Workload<'a>>, Finding> {
            $(if is::<$kind>(object) { return <$kind>::read(object, context).map(Some); })+
            Ok(None)
        }

        /// What will its controller make of this object? `None` if it is no workload.
        pub fn plan(object: &Value, options: &PlanOptions) -> Result<Option<Plan>, Finding> {
            $(if is::<$kind>(object) { return <$kind>::plan(object, options).map(Some); })+
            Ok(None)
        }

        /// The kind and the name of the workload that the object's labels make it a part of.
        pub fn maker_named_by(object: &Value) -> Option<(&'static str, &str)> {
            None$(.or_else(|| Some((<$kind>::TYPES[0].kind, <$kind>::maker_named_by(object)?))))+
        }

        /// Which slice is this pod in? `None` if it asks for no TPUs, or no known kind made it.
        pub fn member(pod: &Value) -> Option<Member<'_>> {
            if !slicegate_tpu::requests_tpu(pod) {
                return None;
            }
            None$(.or_else(|| <$kind>::member(pod)))+
        }
    };
}

// A pod can carry the marks of several kinds. The first of them counts.
kinds!(
    crate::ray::Ray,
    crate::lws::LeaderWorkerSet,
    crate::jobset::JobSet,
    crate::job::Job,
    crate::cron_job::CronJob,
    crate::stateful_set::StatefulSet,
    crate::deployment::Deployment,
    crate::bare_pod::BarePod,
    crate::pathways_job::PathwaysJob,
    crate::train_job::TrainJob,
    crate::llm_service::LlmService,
);

/// Whether the object is a part of a workload, which accounts for it. Any pod that has an owner is.
pub fn is_made_by_workload(object: &Value) -> bool {
    match controller(object) {
        Some(_) if object["kind"] == "Pod" => true,
        Some(owner) if type_of(owner).is_some_and(|known| known.accounts_for_parts) => true,
        _ => maker_named_by(object).is_some(),
    }
}

pub fn type_of(object: &Value) -> Option<&'static WorkloadType> {
    types().find(|known| known.is_type_of(object))
}

/// For a kind that is known only by its name, as from a pod. Of an unknown one, nothing is assumed.
pub fn facts_of(kind: &str) -> &'static WorkloadType {
    types().find(|known| known.kind == kind).unwrap_or(&WorkloadType::UNKNOWN)
}

/// Every type of object that a workload or its pods take parts of their spec from.
pub fn referred_types() -> impl Iterator<Item = &'static Referred> {
    types()
        .flat_map(|known| known.refers_to)
        .chain(&claim::TYPES)
        .chain(&queue::TYPES)
        .chain([&CLASS])
}

/// Those that this workload needs.
pub fn referred_types_of(object: &Value) -> Vec<&'static Referred> {
    let Ok(Some(workload)) = read(object, &MemoryContext::default()) else { return Vec::new() };
    let claims = |group: &Group| !group.template.pod["spec"]["resourceClaims"].is_null();
    let own = workload.kind.refers_to.iter().filter(|_| workload.unread.is_some());
    let has = |is: &dyn Fn(&Group) -> bool| workload.groups.iter().any(is);
    own.chain(claim::TYPES.iter().filter(|_| has(&claims)))
        .chain(queue::TYPES.iter().filter(|_| has(&|group| workload.is_queued(group))))
        .chain(
            [&CLASS]
                .into_iter()
                .filter(|_| has(&|it| class::selected_by(&it.template.pod).is_some())),
        )
        .collect()
}

fn is<K: Kind>(object: &Value) -> bool {
    K::TYPES.iter().any(|known| known.is_type_of(object))
}
