//! The Kueue flavors that a JobSet may be admitted on, and the pods that come of them.

use job_key::JobKey;
use serde_json::{Value, json};
use slicegate_kit::context::MemoryContext;
use slicegate_kit::{Policy, Request};
use slicegate_tpu::keys::{JOB_KEY, JOBSET_JOB_KEY, NODE_POOL, RESERVATION_NAME, SPOT, TOPOLOGY};

use super::flaw::PlantedFlaw;
use crate::fixtures::{KEY, pod, settings};
use crate::pending::PendingPod;
use crate::pool::PoolShape;

pub const NAMESPACES: [&str; 2] = ["default", "team"];
/// Each Job's JobSet and index. The last two want the same pool name.
pub const JOBS: [(usize, u64); 3] = [(0, 0), (0, 1), (1, 0)];
const KEYS: [&str; 3] = [KEY, "f7cd59a344a7-one", "f7cd59a344a7-two"];
const ARCH: &str = "kubernetes.io/arch";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FlavorNodes {
    OnDemand,
    Spot {
        tolerated: bool,
    },
    /// The reservation has room for one pool.
    Reserved,
    /// A pool that someone else has made.
    Static,
    /// No pool can have them.
    Arm,
}

pub struct Flavor {
    pub nodes: FlavorNodes,
    topology: &'static str,
    /// A copied label, which changes no hardware.
    attempt: &'static str,
}

pub const FLAVORS: [Flavor; 9] = [
    Flavor { nodes: FlavorNodes::OnDemand, topology: "4x4", attempt: "1" },
    Flavor { nodes: FlavorNodes::OnDemand, topology: "4x4", attempt: "2" },
    Flavor { nodes: FlavorNodes::OnDemand, topology: "4x8", attempt: "1" },
    Flavor { nodes: FlavorNodes::Spot { tolerated: true }, topology: "4x4", attempt: "1" },
    Flavor { nodes: FlavorNodes::Spot { tolerated: false }, topology: "4x8", attempt: "1" },
    Flavor { nodes: FlavorNodes::Reserved, topology: "4x4", attempt: "1" },
    Flavor { nodes: FlavorNodes::Reserved, topology: "4x8", attempt: "1" },
    Flavor { nodes: FlavorNodes::Static, topology: "4x4", attempt: "1" },
    Flavor { nodes: FlavorNodes::Arm, topology: "4x4", attempt: "1" },
];

impl Flavor {
    /// The world's own judgement, which shares no code with the provisioner's.
    pub fn fits(&self, shape: &PoolShape) -> bool {
        let found = (shape.spot, shape.reservation.is_some());
        shape.placement.as_deref() == Some(self.topology)
            && match self.nodes {
                FlavorNodes::OnDemand => found == (false, false),
                FlavorNodes::Spot { tolerated } => {
                    found == (true, false) && (tolerated || !shape.tainted)
                }
                FlavorNodes::Reserved => found == (false, true),
                FlavorNodes::Static | FlavorNodes::Arm => false,
            }
    }

    /// What JobSet does on resume: it merges the template in, and removes nothing.
    fn resume(&self, suspended: &Value) -> Value {
        let mut job = suspended.clone();
        job["spec"]["suspend"] = false.into();
        let pod = &mut job["spec"]["template"];
        pod["metadata"]["labels"]["attempt"] = self.attempt.into();
        pod["metadata"]["labels"]["kueue.x-k8s.io/podset"] = "w".into();
        // Only this flavor's, so that a pod has the tolerations that the world expects.
        let tolerates = self.nodes == FlavorNodes::Spot { tolerated: true };
        pod["spec"]["tolerations"] =
            tolerates.then(|| json!({"operator": "Exists"})).into_iter().collect();
        let selector = &mut pod["spec"]["nodeSelector"];
        selector[TOPOLOGY] = self.topology.into();
        match self.nodes {
            FlavorNodes::OnDemand => {}
            FlavorNodes::Spot { .. } => selector[SPOT] = "true".into(),
            FlavorNodes::Reserved => selector[RESERVATION_NAME] = "r".into(),
            FlavorNodes::Static => selector[NODE_POOL] = "static".into(),
            FlavorNodes::Arm => selector[ARCH] = "arm64".into(),
        }
        job
    }

    /// Resumes the Job through the real `job-key` policy, until it is no longer suspended.
    fn admit(&self, mut job: Value, flaw: PlantedFlaw) -> Value {
        job["spec"]["suspend"] = true.into();
        if flaw == PlantedFlaw::KeepsOldSelectors {
            return self.resume(&job);
        }
        for _ in 0..2 {
            let resumed = self.resume(&job);
            let request = Request::update(job, resumed.clone());
            let decision = JobKey::admit(request, &Default::default(), &MemoryContext::default());
            job = decision.object.unwrap_or(resumed);
            if job["spec"]["suspend"] == false {
                return job;
            }
        }
        panic!("job-key keeps the Job suspended: {job}")
    }
}

/// For each Job, and each flavor after each other, what the provisioner makes of the first pod.
pub struct Templates(Vec<Option<PendingPod>>);

impl Templates {
    pub fn new(flaw: PlantedFlaw) -> Self {
        let pairs = || FLAVORS.iter().flat_map(|from| FLAVORS.iter().map(move |to| (from, to)));
        let all =
            (0..JOBS.len()).flat_map(|job| pairs().map(move |pair| first_pod(job, pair, flaw)));
        Self(all.collect())
    }

    /// `None` if the pod asks for no pool.
    pub fn get(&self, job: usize, before: usize, flavor: usize) -> Option<&PendingPod> {
        self.0[(job * FLAVORS.len() + before) * FLAVORS.len() + flavor].as_ref()
    }
}

fn first_pod(job: usize, (from, to): (&Flavor, &Flavor), flaw: PlantedFlaw) -> Option<PendingPod> {
    let ((set, index), key) = (JOBS[job], KEYS[job]);
    let name = format!("train-w-{index}");
    let mut template = pod("tpu-v6e-slice", "4x4", 4);
    template["metadata"]["namespace"] = NAMESPACES[set].into();
    template["metadata"]["ownerReferences"][0]["name"] = name.clone().into();
    template["metadata"]["labels"][JOBSET_JOB_KEY] = key.into();
    template["spec"]["nodeSelector"].as_object_mut().unwrap().remove(JOB_KEY);
    let metadata = json!({
        "namespace": NAMESPACES[set],
        "name": name,
        "labels": template["metadata"]["labels"],
        "ownerReferences": [{"kind": "JobSet"}],
    });
    let spec = json!({"template": template});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec});
    let mut pod = to.admit(from.admit(job, flaw), flaw)["spec"]["template"].take();
    if flaw == PlantedFlaw::DropsSelectors {
        pod["spec"]["nodeSelector"].as_object_mut().unwrap().remove(ARCH);
    }
    let pending = PendingPod::of(&pod, &settings(&[("GCP_POD_TO_NODE_LABELS", "attempt")]));
    if flaw == PlantedFlaw::None {
        let gets_pool = pending.as_ref().is_some_and(|pending| pending.pool.is_ok());
        assert_eq!(pod["spec"]["nodeSelector"][JOB_KEY].is_string(), gets_pool, "{pod}");
    }
    pending
}
