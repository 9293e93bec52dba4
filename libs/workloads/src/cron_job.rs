//! Kubernetes' CronJob. Each of its Jobs is one slice.

use serde_json::Value;
use slicegate_kit::{Context, FieldPath, Finding};

use crate::job;
use crate::kind::{Joining, Kind, ReadFields, WorkloadType};
use crate::object::{Owner, notes};
use crate::plan::{Batch, Plan, PlanOptions};
use crate::workload::Workload;

/// A Job's name ends in its time, in minutes since 1970. This stands in for it.
const RUN_SUFFIX: &str = "-30000000";
const MAX_NAME_LENGTH: usize = 52;

pub(crate) struct CronJob;

impl Kind for CronJob {
    const TYPES: &[WorkloadType] = &[WorkloadType {
        fields: &[
            ReadFields {
                values: "suspend concurrencyPolicy jobTemplate/metadata/labels jobTemplate/metadata/annotations",
                ..ReadFields::SPEC
            },
            job::FIELDS.below("spec/jobTemplate/spec"),
        ],
        is_schedule: true,
        peers: Joining::ByController,
        ..WorkloadType::new("batch/v1", "CronJob", "cronjobs")
    }];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        let (spec, path) = (&object["spec"]["jobTemplate"]["spec"], "/spec/jobTemplate/spec");
        let group = job::group("CronJob", object, spec, FieldPath::new(path));
        let derived_names = job::derived_names(object, &group, MAX_NAME_LENGTH, RUN_SUFFIX);
        Ok(Workload { derived_names, ..Workload::new(&Self::TYPES[0], object, vec![group]) })
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        let owner = Owner::of(object, options.namespace)?;
        let pods = Self::read(object, options.context)?.groups[0].pods.checked()?.into();
        let mut job = owner.make("batch/v1", "Job", &object["spec"]["jobTemplate"]);
        job["metadata"]["name"] = format!("{}{RUN_SUFFIX}", owner.name).into();
        let source = |path: &FieldPath| FieldPath::new("/spec/jobTemplate").join(path.pointer());
        let batches = vec![Batch::of_one(&owner.name, job, pods, source)];
        Ok(Plan { notes: notes(object, pods), batches, ..Plan::default() })
    }
}
