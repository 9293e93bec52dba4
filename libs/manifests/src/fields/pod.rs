//! The fields of metadata and of pods, as of Kubernetes 1.36.

use slicegate_kit::ignore;
use slicegate_tpu::keys;
use slicegate_workloads::{jobset, lws};

use super::schema::FieldType::{self, Boolean, Free, Integer, List, Quantity, Text};
use super::schema::fields;

const ANNOTATIONS: &[&str] = &[
    ignore::ANNOTATION,
    keys::HOSTS_OVERRIDE,
    keys::SLICE_TOPOLOGY,
    jobset::keys::EXCLUSIVE,
    lws::keys::EXCLUSIVE,
    lws::keys::SUBGROUP_EXCLUSIVE,
];

pub const METADATA: FieldType = fields!(
    "labels" => Free(&Text, &[keys::KUEUE_QUEUE]),
    "annotations" => Free(&Text, ANNOTATIONS);
    "name namespace generateName uid resourceVersion generation creationTimestamp deletionTimestamp
     deletionGracePeriodSeconds finalizers managedFields ownerReferences selfLink"
);

pub const NODE_SELECTOR: FieldType = Free(
    &Text,
    &[
        keys::ACCELERATOR,
        keys::TOPOLOGY,
        keys::NODE_POOL,
        keys::COMPUTE_CLASS,
        keys::SPOT,
        keys::RESERVATION_NAME,
    ],
);

const AMOUNTS: FieldType = Free(&Quantity, &[keys::TPU_RESOURCE]);

pub const RESOURCES: FieldType = fields!("limits" => AMOUNTS, "requests" => AMOUNTS; "claims");

pub const ENV: FieldType = List(&fields!("name" => Text, "value" => Text; "valueFrom"));

const CONTAINERS: FieldType = List(&fields!(
    "name" => Text,
    "image" => Text,
    "command" => List(&Text),
    "args" => List(&Text),
    "env" => ENV,
    "resources" => RESOURCES;
    "envFrom imagePullPolicy lifecycle livenessProbe ports readinessProbe resizePolicy restartPolicy
     restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath
     terminationMessagePolicy tty volumeDevices volumeMounts workingDir"
));

const EXPRESSIONS: FieldType =
    List(&fields!("key" => Text, "operator" => Text, "values" => List(&Text); ""));

const NODE_AFFINITY: FieldType = fields!(
    "requiredDuringSchedulingIgnoredDuringExecution" => fields!(
        "nodeSelectorTerms" => List(&fields!("matchExpressions" => EXPRESSIONS; "matchFields")); ""
    );
    "preferredDuringSchedulingIgnoredDuringExecution"
);

pub const POD_SPEC: FieldType = fields!(
    "containers" => CONTAINERS,
    "initContainers" => CONTAINERS,
    "nodeSelector" => NODE_SELECTOR,
    "affinity" => fields!("nodeAffinity" => NODE_AFFINITY; "podAffinity podAntiAffinity"),
    "tolerations" => List(&fields!("value" => Text; "key operator effect tolerationSeconds")),
    "restartPolicy" => Text,
    "subdomain" => Text,
    "hostname" => Text,
    "hostNetwork" => Boolean,
    "dnsPolicy" => Text,
    "terminationGracePeriodSeconds" => Integer;
    "activeDeadlineSeconds automountServiceAccountToken dnsConfig enableServiceLinks
     ephemeralContainers hostAliases hostIPC hostPID hostUsers hostnameOverride imagePullSecrets
     nodeName os overhead preemptionPolicy priority priorityClassName readinessGates resourceClaims
     resources runtimeClassName schedulerName schedulingGates schedulingGroup securityContext
     serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace
     topologySpreadConstraints volumes"
);

pub const POD_TEMPLATE: FieldType = fields!("metadata" => METADATA, "spec" => POD_SPEC; "");
