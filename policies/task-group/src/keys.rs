//! The names that Kuscia's own scheduler and gateway read, and our scheduling gate.

pub const API_GROUP: &str = "kuscia.secretflow";
pub const GROUP_KIND: &str = "TaskResourceGroup";

/// Holds a pod until its group is reserved.
pub const GATE: &str = "slicegate.io/task-group";

/// Annotation on pods and TaskResources: the name of their group.
pub const GROUP: &str = "kuscia.secretflow/task-resource-group";
/// Label on pods and TaskResources.
pub const GROUP_UID: &str = "kuscia.secretflow/task-resource-group-uid";
/// Annotation on pods: the name of their TaskResource.
pub const RESOURCE: &str = "kuscia.secretflow/task-resource";
/// Label on pods.
pub const RESOURCE_UID: &str = "kuscia.secretflow/task-resource-uid";
/// Annotation on pods. A new value makes Kuscia's scheduler try the pod again.
pub const RESERVING_SINCE: &str = "kuscia.secretflow/taskresource-reserving-timestamp";

/// Annotation on TaskResources.
pub const INITIATOR: &str = "kuscia.secretflow/initiator";
/// Annotation on groups and TaskResources: `true`, `false` or empty.
pub const SELF_INITIATES: &str = "kuscia.secretflow/self-cluster-as-initiator";
/// Annotations that a TaskResource takes from its group.
pub const INHERITED: [&str; 5] = [
    "kuscia.secretflow/job-id",
    "kuscia.secretflow/task-id",
    "kuscia.secretflow/task-alias",
    "kuscia.secretflow/party-master-domain",
    SELF_INITIATES,
];

/// Label on groups and TaskResources: `kuscia`, `bfia` or empty.
pub const PROTOCOL: &str = "kuscia.secretflow/interconn-protocol-type";
/// Annotation: the domains that speak BFIA, joined by `_`.
pub const BFIA_PARTIES: &str = "kuscia.secretflow/interconn-bfia-parties";
/// Annotation: the domains that speak Kuscia's protocol, joined by `_`.
pub const KUSCIA_PARTIES: &str = "kuscia.secretflow/interconn-kuscia-parties";

/// Label on namespaces: `partner` marks a domain in another cluster.
pub const DOMAIN_ROLE: &str = "kuscia.secretflow/role";
/// Label on a partner's namespace.
pub const DOMAIN_PROTOCOLS: &str = "kuscia.secretflow/interconn-protocols";
