//! The list of kinds, and the three questions put to whichever of them an object is.

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::{Context, Finding};

use crate::kind::{Kind, Type};
use crate::member::Member;
use crate::object::controller;
use crate::plan::{Plan, PlanOptions};
use crate::workload::Workload;

macro_rules! kinds {
    ($($kind:ty),+ $(,)?) => {
        /// Every type of object that is a workload.
        pub fn types() -> impl Iterator<Item = &'static Type> {
            [$(<$kind>::TYPES),+].into_iter().flatten()
        }

        /// The objects, such as a TrainJob's runtime, that the answers for `object` depend on.
        pub fn references(object: &Value, namespace: &str) -> Vec<Get> {
            $(if is::<$kind>(object) { return <$kind>::references(object, namespace); })+
            Vec::new()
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

        fn is_marked(object: &Value) -> bool {
            false $(|| <$kind>::has_marked(object))+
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
);

/// Whether the object is a part of a workload, which accounts for it. Any pod that has an owner
/// is. A TrainJob's JobSet is not, since the TrainJob alone does not tell what it asks for.
pub fn is_made_by_workload(object: &Value) -> bool {
    let owner = controller(object).and_then(type_of);
    owner.is_some_and(|owner| *owner != crate::train_job::TYPE) || is_marked(object)
}

pub fn type_of(object: &Value) -> Option<&'static Type> {
    types().find(|known| known.is_type_of(object))
}

fn is<K: Kind>(object: &Value) -> bool {
    K::TYPES.iter().any(|known| known.is_type_of(object))
}
