//! The manifests, as text, since their comments are a part of them.

use slicegate_tpu::count;
use slicegate_tpu::keys::{KUEUE_QUEUE, NODE_POOL};
use slicegate_tpu::shapes::Shape;

use super::order::{Order, ScaffoldKind};
use super::pod;
use super::yaml::{indent, scalar};
use crate::{jobset, lws};

pub(super) const RAY_GROUP: &str = "tpu";
const RAY_IMAGE: &str = "rayproject/ray:2.53.0-py312";
const PRINT_RESOURCES: &str = "python -c 'import ray; ray.init(); print(ray.cluster_resources())'";

pub(super) fn manifest(order: &Order, shape: &Shape) -> String {
    let heading = format!(
        "# {} of {} {}: {} on {} of the type {}.\n",
        count(order.slices, "slice"),
        shape.accelerator,
        shape.topology,
        count(shape.topology.chips(), "chip"),
        count(shape.hosts(), "host"),
        shape.machine_type
    );
    let draft = ManifestWriter { order, shape, name: scalar(&order.name) };
    heading
        + &match order.kind {
            ScaffoldKind::Job => draft.job(),
            ScaffoldKind::JobSet => draft.jobset(),
            ScaffoldKind::LeaderWorkerSet => draft.leader_worker_set(),
            ScaffoldKind::RayCluster => draft.workload("ray.io/v1", None, &draft.ray_cluster()),
            ScaffoldKind::RayJob => draft.ray_job(),
            ScaffoldKind::Deployment => draft.deployment(),
        }
}

struct ManifestWriter<'a> {
    order: &'a Order,
    shape: &'a Shape,
    /// As a YAML scalar.
    name: String,
}

impl ManifestWriter<'_> {
    fn object(&self, api_version: &str, kind: &str, metadata: &str, spec: &str) -> String {
        let namespace = self.order.extras.namespace.as_deref();
        let namespace =
            namespace.map(|it| format!("  namespace: {}\n", scalar(it))).unwrap_or_default();
        format!(
            "apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {}\n{namespace}{}spec:\n{}",
            self.name,
            indent(metadata, 2),
            indent(spec, 2)
        )
    }

    /// `exclusive` is the kind's annotation for giving each slice a pool.
    fn workload(&self, api_version: &str, exclusive: Option<&str>, spec: &str) -> String {
        let queue = self.order.extras.queue.as_deref();
        let labels = queue.map(|queue| format!("labels:\n  {KUEUE_QUEUE}: {}\n", scalar(queue)));
        // A pool of one-host machines holds many slices, so it must not be kept for one.
        let annotations = exclusive.filter(|_| self.shape.hosts() > 1).map(|key| {
            format!(
                "annotations:\n  # Each slice gets a node pool to itself.\n  {key}: {NODE_POOL}\n"
            )
        });
        let metadata: String = labels.into_iter().chain(annotations).collect();
        self.object(api_version, &self.order.kind.to_string(), &metadata, spec)
    }

    fn pod(&self, container: &str) -> String {
        pod::spec(self.shape, &self.order.extras, container)
    }

    /// `more` is further lines of the pod's spec.
    fn job_spec(&self, more: &str) -> String {
        let (hosts, pod) = (self.shape.hosts(), self.pod(&pod::jax(&self.order.extras, "")));
        format!(
            "parallelism: {hosts}\ncompletions: {hosts}\ncompletionMode: Indexed\nbackoffLimit: 0\ntemplate:\n  spec:\n{}",
            indent(&format!("restartPolicy: Never\n{more}{pod}"), 4)
        )
    }

    fn job(&self) -> String {
        let name = &self.name;
        if self.shape.hosts() == 1 {
            return self.workload("batch/v1", None, &self.job_spec(""));
        }
        let service = format!(
            "# The hosts find each other by the names that it gives them.
clusterIP: None
publishNotReadyAddresses: true
selector:
  batch.kubernetes.io/job-name: {name}"
        );
        let job = self.workload("batch/v1", None, &self.job_spec(&format!("subdomain: {name}\n")));
        format!("{}---\n{job}", self.object("v1", "Service", "", &service))
    }

    fn jobset(&self) -> String {
        let spec = format!(
            "failurePolicy:
  maxRestarts: 3
replicatedJobs:
  - name: workers
    replicas: {}
    template:
      spec:
{}",
            self.order.slices,
            indent(&self.job_spec(""), 8)
        );
        self.workload(jobset::TYPE.api_version, Some(jobset::keys::EXCLUSIVE), &spec)
    }

    fn leader_worker_set(&self) -> String {
        let spec = format!(
            "replicas: {}
leaderWorkerTemplate:
  # It counts the leader, which is made from the same template.
  size: {}
  workerTemplate:
    spec:
{}",
            self.order.slices,
            self.shape.hosts(),
            indent(&self.pod(&pod::jax(&self.order.extras, " && sleep infinity")), 6)
        );
        self.workload(lws::TYPE.api_version, Some(lws::keys::EXCLUSIVE), &spec)
    }

    fn deployment(&self) -> String {
        let (name, extras) = (&self.name, &self.order.extras);
        let port = extras.port.unwrap_or(pod::USUAL_PORT);
        let service =
            format!("selector:\n  app: {name}\nports:\n  - port: {port}\n    targetPort: http");
        let spec = format!(
            "replicas: {}
progressDeadlineSeconds: {}
strategy:
  # A new pod needs the chips that the old one holds, so the old one goes first.
  rollingUpdate: {{maxSurge: 0, maxUnavailable: 1}}
selector:
  matchLabels:
    app: {name}
template:
  metadata:
    labels:
      app: {name}
  spec:
{}",
            self.order.slices,
            2 * pod::START_SECONDS,
            indent(&pod::server(self.shape, extras), 4)
        );
        format!(
            "{}---\n{}",
            self.object("v1", "Service", "", &service),
            self.workload("apps/v1", None, &spec)
        )
    }

    fn ray_job(&self) -> String {
        let words: Vec<_> = self.order.extras.command.iter().map(|word| shell_word(word)).collect();
        let entrypoint =
            if words.is_empty() { PRINT_RESOURCES.into() } else { scalar(&words.join(" ")) };
        let cluster = indent(&self.ray_cluster(), 2);
        let spec = format!(
            "entrypoint: {entrypoint}\nshutdownAfterJobFinishes: true\nrayClusterSpec:\n{cluster}"
        );
        self.workload("ray.io/v1", None, &spec)
    }

    fn ray_cluster(&self) -> String {
        let (slices, hosts) = (self.order.slices, self.shape.hosts());
        let image = scalar(self.order.extras.image.as_deref().unwrap_or(RAY_IMAGE));
        let mut container = format!("image: {image}\n");
        if slices > 1 && hosts > 1 {
            container += &format!(
                "env:\n  # Remove it if the slices work apart.\n  - name: MEGASCALE_NUM_SLICES\n    value: \"{slices}\"\n"
            );
        }
        format!(
            "headGroupSpec:
  rayStartParams: {{}}
  template:
    spec:
      containers:
        - name: head
          image: {image}
workerGroupSpecs:
  - groupName: {RAY_GROUP}
    replicas: {slices}
    minReplicas: {slices}
    maxReplicas: {slices}
    numOfHosts: {hosts}
    rayStartParams: {{}}
    template:
      spec:
{}",
            indent(&self.pod(&container), 8)
        )
    }
}

/// A RayJob's entrypoint is one line for a shell.
fn shell_word(word: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./=,:".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
