//! May this pool go? A pool in use holds days of training, so every doubt keeps it.

use std::fmt;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use slicegate_kit::object::{annotation, items};

use crate::event::ObjectRef;
use crate::jobset::{JobSetFacts, JobSetPhase};
use crate::pool::{Pool, PoolSpec, PoolStatus};
use crate::settings::ProvisionerSettings;

/// How long a pod may stay pending beside its running pool before the pool is in question.
pub const UNUSED_GRACE: Duration = Duration::from_secs(600);

/// Why a pool is no longer wanted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeletionCause {
    JobSetGone,
    Completed,
    Failed,
    Suspended(Option<SystemTime>),
    /// Kueue has given the JobSet's quota to another, which needs the room.
    Evicted,
    /// The JobSet was applied again, without this Job.
    JobRemoved,
    /// A static pool that the ConfigMap does not list.
    Undeclared,
    Broken,
    Differs(String),
    /// It may be why the pod stays pending. That counts only after [`UNUSED_GRACE`].
    Suspect(String),
    /// The JobSet was resumed with this selector, as on another Kueue flavor.
    SelectsOtherNodes(String),
}

/// A cause, and since when this process has seen it without a break.
#[derive(Clone, Debug)]
pub struct PendingDeletion {
    pub cause: DeletionCause,
    pub since: SystemTime,
}

/// What is on a pool's nodes.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The newest node, and when it was made.
    pub newest_node: Option<(ObjectRef, SystemTime)>,
    /// One of the workload pods.
    pub workload: Option<ObjectRef>,
}

/// Uncached reads, made just before a deletion.
pub struct Evidence<'a> {
    pub pool: &'a Pool,
    pub usage: &'a Usage,
    pub jobset: Option<&'a JobSetFacts>,
    /// What the Job's pending pod needs, if it has one.
    pub wanted: Option<&'a PoolSpec>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PoolVerdict {
    Go,
    /// The evidence does not bear the cause out, or the delay has not passed.
    Unfounded,
    InUse(String),
    TooYoung(String),
}

/// Why the pool is no longer wanted, if so. A pool that is not ours always is wanted.
pub fn cause(
    pool: &Pool,
    jobset: Option<&JobSetFacts>,
    wanted: Option<&PoolSpec>,
    settings: &ProvisionerSettings,
) -> Option<DeletionCause> {
    let owner = pool.owner.as_ref()?;
    let Some(jobset) = jobset else { return Some(DeletionCause::JobSetGone) };
    match (jobset.phase, wanted.filter(|wanted| wanted.owner == *owner)) {
        (JobSetPhase::Completed, _) => Some(DeletionCause::Completed),
        (JobSetPhase::Failed, _) => Some(DeletionCause::Failed),
        (JobSetPhase::Terminating, _) => None,
        (JobSetPhase::Suspended(_), _) | (_, None) if jobset.lacks_job(&owner.job) => {
            Some(DeletionCause::JobRemoved)
        }
        (JobSetPhase::Suspended(since), _) if settings.suspended_ttl.is_some() => {
            Some(DeletionCause::Suspended(since))
        }
        (JobSetPhase::Suspended(_), _) => jobset.is_queued.then_some(DeletionCause::Evicted),
        (JobSetPhase::Active, None) => {
            jobset.selector_against(&owner.job, &pool.name).map(DeletionCause::SelectsOtherNodes)
        }
        (JobSetPhase::Active, Some(_)) if pool.status == PoolStatus::Error => {
            Some(DeletionCause::Broken)
        }
        (JobSetPhase::Active, Some(wanted)) => {
            let suspect = || pool.suspicion(wanted).map(DeletionCause::Suspect);
            pool.difference(wanted).map(DeletionCause::Differs).or_else(suspect)
        }
    }
}

impl PendingDeletion {
    /// The earliest time at which the pool may go.
    pub fn due(&self, settings: &ProvisionerSettings) -> SystemTime {
        let delayed = self.since + settings.deletion_delay;
        match (&self.cause, settings.suspended_ttl) {
            (DeletionCause::Suspended(at), Some(ttl)) => {
                delayed.max(at.unwrap_or(self.since) + ttl)
            }
            (DeletionCause::Suspect(_), _) => delayed.max(self.since + UNUSED_GRACE),
            _ => delayed,
        }
    }

    pub fn judge(
        &self,
        evidence: &Evidence,
        settings: &ProvisionerSettings,
        now: SystemTime,
    ) -> PoolVerdict {
        let Evidence { pool, usage, jobset, wanted } = *evidence;
        let cause = cause(pool, jobset, wanted, settings);
        if cause.as_ref() != Some(&self.cause) || now < self.due(settings) {
            return PoolVerdict::Unfounded;
        }
        let lifespan = settings.node_min_lifespan;
        match (&usage.workload, &usage.newest_node) {
            (Some(pod), _) => {
                PoolVerdict::InUse(format!("pod {}/{} is still on it", pod.namespace, pod.name))
            }
            (None, Some((node, created))) if now < *created + lifespan => PoolVerdict::TooYoung(
                format!("node {} is younger than NODE_MIN_LIFESPAN ({lifespan:?})", node.name),
            ),
            (None, _) => PoolVerdict::Go,
        }
    }
}

/// Whether a bound pod keeps its node's pool. One that is terminating may be saving a checkpoint.
pub fn is_workload(pod: &Value) -> bool {
    let namespace = pod["metadata"]["namespace"].as_str().unwrap_or_default();
    let owners = items(&pod["metadata"]["ownerReferences"]);
    let comes_with_the_node = owners.iter().any(|owner| owner["kind"] == "DaemonSet")
        || annotation(pod, "kubernetes.io/config.mirror").is_some()
        || ["kube-system", "gmp-system", "gke-gmp-system"].contains(&namespace)
        || namespace.starts_with("gke-managed-");
    let has_ended = matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
    !has_ended && (slicegate_tpu::requests_tpu(pod) || !comes_with_the_node)
}

impl fmt::Display for DeletionCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::JobSetGone => "its JobSet is gone",
            Self::Completed => "its JobSet has completed",
            Self::Failed => "its JobSet has failed",
            Self::Suspended(_) => "its JobSet has been suspended for SUSPENDED_JOBSET_TTL",
            Self::Evicted => "Kueue has evicted its JobSet",
            Self::JobRemoved => "its JobSet no longer has that Job",
            Self::Undeclared => "the ConfigMap no longer lists it",
            Self::Broken => "it is in error",
            Self::Differs(difference) => difference,
            Self::Suspect(why) => {
                return write!(f, "its pod has not fitted for 10 minutes, and {why}");
            }
            Self::SelectsOtherNodes(selector) => return write!(f, "its Job selects {selector}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use slicegate_tpu::provisioning::labels;

    use super::*;
    use crate::fixtures::{pod, settings};
    use crate::jobset::ReplicatedJob;
    use crate::plan::plan;

    fn at(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    fn spec(topology: &str) -> PoolSpec {
        plan(&pod("tpu-v6e-slice", topology, 4), &settings(&[])).unwrap()
    }

    fn pool(spec: PoolSpec) -> Pool {
        Pool::new(spec.name, PoolStatus::Running, spec.shape, spec.labels)
    }

    fn jobset(phase: JobSetPhase) -> JobSetFacts {
        let group =
            ReplicatedJob { prefix: "train-workers-".into(), replicas: 1, ..Default::default() };
        JobSetFacts { phase, groups: vec![group], excluded: None, is_queued: false }
    }

    #[test]
    fn a_pool_goes_only_after_the_delay_when_old_and_idle() {
        let (pool, settings) = (pool(spec("4x4")), settings(&[]));
        let deletion = PendingDeletion { cause: DeletionCause::JobSetGone, since: at(100) };
        let subject = ObjectRef::of("Pod", &json!({"metadata": {"namespace": "a", "name": "b"}}));
        let judge = |jobset, usage: &Usage, now| {
            deletion.judge(
                &Evidence { pool: &pool, usage, jobset, wanted: None },
                &settings,
                at(now),
            )
        };
        let idle = Usage { newest_node: Some((subject.clone(), at(125))), workload: None };
        let busy = Usage { workload: Some(subject), ..idle.clone() };
        let applied_again = jobset(JobSetPhase::Active);
        assert_eq!(judge(None, &Usage::default(), 129), PoolVerdict::Unfounded);
        assert_eq!(judge(None, &Usage::default(), 130), PoolVerdict::Go);
        assert!(matches!(judge(None, &idle, 134), PoolVerdict::TooYoung(_)));
        assert_eq!(judge(None, &idle, 135), PoolVerdict::Go);
        assert_eq!(judge(None, &busy, 999), PoolVerdict::InUse("pod a/b is still on it".into()));
        assert_eq!(judge(Some(&applied_again), &idle, 999), PoolVerdict::Unfounded);
    }

    #[test]
    fn a_pool_without_any_one_of_our_labels_is_never_unwanted() {
        for key in [labels::MANAGER, labels::JOB_KEY, "google.com/tpu-provisioner-jobset-name"] {
            let mut spec = spec("4x4");
            spec.labels.remove(key);
            assert_eq!(cause(&pool(spec), None, None, &settings(&[])), None, "{key}");
        }
    }

    #[test]
    fn only_its_own_job_can_have_a_pool_replaced() {
        let (pool, active, settings) =
            (pool(spec("4x4")), jobset(JobSetPhase::Active), settings(&[]));
        let mut wanted = spec("4x8");
        assert!(cause(&pool, Some(&active), Some(&wanted), &settings).is_some());
        wanted.owner.namespace = "other".into();
        assert_eq!(cause(&pool, Some(&active), Some(&wanted), &settings), None);
    }

    #[test]
    fn suspension_counts_only_with_a_ttl_and_from_its_start() {
        let (pool, suspended) = (pool(spec("4x4")), jobset(JobSetPhase::Suspended(Some(at(0)))));
        assert_eq!(cause(&pool, Some(&suspended), None, &settings(&[])), None);
        let settings = settings(&[("SUSPENDED_JOBSET_TTL", "1h")]);
        let cause = cause(&pool, Some(&suspended), None, &settings).unwrap();
        let due = |cause, since| PendingDeletion { cause, since: at(since) }.due(&settings);
        assert_eq!((due(cause.clone(), 1000), due(cause, 9000)), (at(3600), at(9030)));
        assert_eq!(due(DeletionCause::Suspended(None), 1000), at(4600));
    }

    #[test]
    fn a_suspect_pool_goes_only_after_its_pod_has_been_pending_for_ten_minutes() {
        let (mut pool, active, settings) =
            (pool(spec("4x4")), jobset(JobSetPhase::Active), settings(&[]));
        pool.shape.tainted = true;
        assert_eq!(cause(&pool, Some(&active), None, &settings), None);
        let cause = cause(&pool, Some(&active), Some(&spec("4x4")), &settings).unwrap();
        assert!(cause.to_string().ends_with("the pod does not tolerate its spot taint"));
        assert_eq!(PendingDeletion { cause, since: at(100) }.due(&settings), at(700));
    }

    #[test]
    fn node_agents_and_finished_pods_are_no_workloads() {
        let daemon = json!({"ownerReferences": [{"kind": "DaemonSet"}]});
        let tpu = pod("tpu-v6e-slice", "4x4", 4)["spec"].clone();
        for (pod, expected) in [
            (json!({"metadata": {"namespace": "team"}}), true),
            (json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}), true),
            (json!({"status": {"phase": "Unknown"}}), true),
            (json!({"metadata": daemon, "spec": tpu}), true),
            (json!({"metadata": daemon}), false),
            (json!({"metadata": {"namespace": "kube-system"}}), false),
            (json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "x"}}}), false),
            (json!({"spec": tpu, "status": {"phase": "Succeeded"}}), false),
        ] {
            assert_eq!(is_workload(&pod), expected, "{pod}");
        }
    }
}
