//! The list of kinds, and the three questions put to whichever of them an object is.

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::{Context, Finding};

use crate::kind::{Kind, Type};
use crate::member::Member;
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
kinds!(crate::ray::Ray);

pub fn type_of(object: &Value) -> Option<&'static Type> {
    types().find(|known| known.is_type_of(object))
}

fn is<K: Kind>(object: &Value) -> bool {
    K::TYPES.iter().any(|known| known.is_type_of(object))
}
