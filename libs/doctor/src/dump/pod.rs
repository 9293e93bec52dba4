//! What is kept of a pod, or of a pod template.

/// The message with which a container ends is the tail of its log, and is left out.
pub(super) const STATUS: &str = "status/phase status/reason status/message status/conditions status/podIP \
    status/containerStatuses/imageID status/containerStatuses/state/terminated/startedAt \
    status/containerStatuses/lastState/terminated/startedAt \
    status/containerStatuses/name status/containerStatuses/restartCount \
    status/containerStatuses/state/waiting status/containerStatuses/state/running \
    status/containerStatuses/state/terminated/exitCode \
    status/containerStatuses/state/terminated/reason \
    status/containerStatuses/state/terminated/finishedAt \
    status/containerStatuses/lastState/terminated/exitCode \
    status/containerStatuses/lastState/terminated/reason \
    status/containerStatuses/lastState/terminated/finishedAt \
    status/initContainerStatuses/name status/initContainerStatuses/state/waiting \
    status/initContainerStatuses/state/terminated/exitCode \
    status/initContainerStatuses/state/terminated/reason \
    status/initContainerStatuses/lastState/terminated/exitCode \
    status/initContainerStatuses/lastState/terminated/reason";

const SPEC: &str = "nodeName nodeSelector affinity tolerations schedulingGates schedulerName \
    priority priorityClassName hostname subdomain hostNetwork dnsPolicy restartPolicy resources \
    overhead resourceClaims enableServiceLinks volumes/csi/driver volumes/csi/volumeAttributes/sharedMount";
const CONTAINER: &str = "name image resources restartPolicy env command args readinessProbe/periodSeconds \
    readinessProbe/initialDelaySeconds startupProbe/periodSeconds startupProbe/failureThreshold \
    startupProbe/initialDelaySeconds";

/// The paths of a pod's spec, where that is at `path`.
pub(super) fn spec_below(path: &str) -> impl Iterator<Item = String> {
    let in_containers = ["containers", "initContainers"]
        .into_iter()
        .flat_map(|list| CONTAINER.split_whitespace().map(move |field| format!("{list}/{field}")));
    SPEC.split_whitespace()
        .map(String::from)
        .chain(in_containers)
        .map(move |field| format!("{path}/{field}"))
}
