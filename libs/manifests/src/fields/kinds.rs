//! The fields of each kind of workload, down to its pod templates.

use super::pod::{ENV, METADATA, NODE_SELECTOR, POD_SPEC, POD_TEMPLATE, RESOURCES};
use super::schema::FieldType::{self, Boolean, Free, Integer, List, Object, Text};
use super::schema::fields;

macro_rules! object {
    ($spec:expr) => {
        fields!("metadata" => METADATA, "spec" => $spec; "apiVersion kind status")
    };
}

/// Each kind with its usual `apiVersion`.
pub const KINDS: [(&str, &str, FieldType); 15] = [
    ("ray.io/v1", "RayCluster", object!(RAY_CLUSTER)),
    ("ray.io/v1", "RayJob", object!(RAY_JOB)),
    ("ray.io/v1", "RayService", object!(RAY_SERVICE)),
    ("ray.io/v1", "RayCronJob", object!(RAY_CRON_JOB)),
    ("v1", "Pod", object!(POD_SPEC)),
    ("batch/v1", "Job", object!(JOB)),
    ("batch/v1", "CronJob", object!(CRON_JOB)),
    ("apps/v1", "StatefulSet", object!(STATEFUL_SET)),
    ("apps/v1", "Deployment", object!(DEPLOYMENT)),
    ("jobset.x-k8s.io/v1alpha2", "JobSet", object!(JOB_SET)),
    ("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", object!(LEADER_WORKER_SET)),
    ("trainer.kubeflow.org/v1alpha1", "TrainJob", object!(TRAIN_JOB)),
    ("pathways-job.pathways.domain/v1", "PathwaysJob", object!(PATHWAYS_JOB)),
    ("workload.codeflare.dev/v1beta2", "AppWrapper", object!(APP_WRAPPER)),
    ("apps/v1", "ReplicaSet", object!(DEPLOYMENT)),
];

const RAY_CLUSTER: FieldType = fields!(
    "workerGroupSpecs" => List(&fields!(
        "groupName" => Text,
        "replicas" => Integer,
        "minReplicas" => Integer,
        "maxReplicas" => Integer,
        "numOfHosts" => Integer,
        "suspend" => Boolean,
        "rayStartParams" => Free(&Text, &[]),
        "template" => POD_TEMPLATE;
        "idleTimeoutSeconds labels priority resources scaleStrategy"
    )),
    "headGroupSpec" => fields!(
        "rayStartParams" => Free(&Text, &[]),
        "template" => POD_TEMPLATE;
        // KubeRay once had `replicas` here, and many manifests still do.
        "enableIngress headService ingressOptions labels replicas resources serviceType"
    ),
    "rayVersion" => Text,
    "enableInTreeAutoscaling" => Boolean,
    "suspend" => Boolean;
    "authOptions autoscalerOptions gcsFaultToleranceOptions headServiceAnnotations
     historyServerOptions managedBy networkPolicy tlsOptions upgradeStrategy"
);

const RAY_JOB: FieldType = fields!(
    "rayClusterSpec" => RAY_CLUSTER,
    "suspend" => Boolean;
    "activeDeadlineSeconds backoffLimit clusterSelector deletionPolicy deletionStrategy entrypoint
     entrypointNumCpus entrypointNumGpus entrypointResources jobId managedBy metadata
     preRunningDeadlineSeconds runtimeEnv runtimeEnvYAML shutdownAfterJobFinishes submissionMode
     submitterConfig submitterPodTemplate ttlSecondsAfterFinished"
);

const RAY_SERVICE: FieldType = fields!(
    "rayClusterConfig" => RAY_CLUSTER;
    "deploymentUnhealthySecondThreshold excludeHeadPodFromServeSvc managedBy
     rayClusterDeletionDelaySeconds serveConfig serveConfigV2 serveService
     serviceUnhealthySecondThreshold suspend upgradeStrategy"
);

const RAY_CRON_JOB: FieldType = fields!("jobTemplate" => RAY_JOB; "schedule suspend timeZone");

const JOB: FieldType = fields!(
    "parallelism" => Integer,
    "completions" => Integer,
    "completionMode" => Text,
    "backoffLimit" => Integer,
    "suspend" => Boolean,
    "template" => POD_TEMPLATE;
    "activeDeadlineSeconds backoffLimitPerIndex managedBy manualSelector maxFailedIndexes
     podFailurePolicy podReplacementPolicy selector successPolicy ttlSecondsAfterFinished"
);

const JOB_TEMPLATE: FieldType = fields!("metadata" => METADATA, "spec" => JOB; "");

const CRON_JOB: FieldType = fields!(
    "jobTemplate" => JOB_TEMPLATE;
    "concurrencyPolicy failedJobsHistoryLimit schedule startingDeadlineSeconds
     successfulJobsHistoryLimit suspend timeZone"
);

const STATEFUL_SET: FieldType = fields!(
    "replicas" => Integer,
    "serviceName" => Text,
    "podManagementPolicy" => Text,
    "template" => POD_TEMPLATE;
    "minReadySeconds ordinals persistentVolumeClaimRetentionPolicy revisionHistoryLimit selector
     updateStrategy volumeClaimTemplates"
);

const DEPLOYMENT: FieldType = fields!(
    "replicas" => Integer,
    "template" => POD_TEMPLATE;
    "minReadySeconds paused progressDeadlineSeconds revisionHistoryLimit selector strategy"
);

const JOB_SET: FieldType = fields!(
    "replicatedJobs" => List(&fields!(
        "name" => Text,
        "groupName" => Text,
        "replicas" => Integer,
        "template" => JOB_TEMPLATE;
        "dependsOn"
    )),
    "network" => fields!(
        "enableDNSHostnames" => Boolean,
        "subdomain" => Text,
        "publishNotReadyAddresses" => Boolean;
        ""
    ),
    "coordinator" =>
        fields!("replicatedJob" => Text, "jobIndex" => Integer, "podIndex" => Integer; ""),
    "suspend" => Boolean;
    "failurePolicy managedBy startupPolicy successPolicy ttlSecondsAfterFinished volumeClaimPolicies"
);

const LEADER_WORKER_SET: FieldType = fields!(
    "replicas" => Integer,
    "leaderWorkerTemplate" => fields!(
        "size" => Integer,
        "workerTemplate" => POD_TEMPLATE,
        "leaderTemplate" => POD_TEMPLATE,
        "restartPolicy" => Text,
        "subGroupPolicy" => fields!("subGroupSize" => Integer, "subGroupPolicyType" => Text; "");
        "persistentVolumeClaimRetentionPolicy volumeClaimTemplates"
    ),
    "startupPolicy" => Text,
    "networkConfig" => fields!("subdomainPolicy" => Text; "");
    "rolloutStrategy"
);

const TRAIN_JOB: FieldType = fields!(
    "runtimeRef" => fields!("name" => Text; "apiGroup kind"),
    "trainer" => fields!(
        "numNodes" => Integer,
        "resourcesPerNode" => RESOURCES,
        "env" => ENV;
        "args command image numProcPerNode"
    );
    "activeDeadlineSeconds annotations initializer labels managedBy podSpecOverrides
     podTemplateOverrides runtimePatches suspend"
);

const PATHWAYS_JOB: FieldType = fields!(
    "workers" => List(&fields!(
        "type" => Text,
        "topology" => Text,
        "numSlices" => Integer,
        "nodeSelector" => NODE_SELECTOR;
        "maxSliceRestarts priorityClassName terminationGracePeriodSeconds"
    ));
    "controller customComponents maxRestarts pathwaysDir pathwaysVersion"
);

const APP_WRAPPER: FieldType = fields!(
    "components" => List(&fields!("template" => Object; "annotations podSetInfos podSets"));
    "managedBy suspend"
);
