//! A workload from before a rule goes on, so what its controller makes for it is admitted.
//!
//! Anyone can write an owner reference. It counts only if a controller sent it, the owner exists,
//! and the owner itself is at least as far past the rule.

use serde_json::Value;
use slicegate_k8s::plural;
use slicegate_kit::context::{ContextError, Get, Right};
use slicegate_kit::object::items;
use slicegate_kit::{Context, GroupVersionKind, Request, UserInfo};

use crate::patterns;

const ACCOUNT: &str = "system:serviceaccount:";
const CONTROLLER_MANAGER: &str = "system:kube-controller-manager";
/// Where Kubernetes, and the projects whose kinds are known, install their controllers.
const NAMESPACES: [&str; 8] = [
    "jobset-system",
    "kserve",
    "kube-system",
    "kubeflow-system",
    "kuberay-system",
    "lws-system",
    "pathways-job-system",
    "ray-system",
];

/// Who sent an object that names an owner.
#[derive(PartialEq, Eq)]
pub enum Sender {
    Controller,
    /// It may be a controller that the settings should name.
    UnknownAccount,
    Other,
}

pub fn sender(
    request: &Request,
    named: &[String],
    context: &dyn Context,
) -> Result<Sender, ContextError> {
    let (user, Some(owner)) = (&request.user_info, controller_of(&request.object)) else {
        return Ok(Sender::Other);
    };
    let name = user.username.as_str();
    let home = name.strip_prefix(ACCOUNT).and_then(|rest| Some(rest.split_once(':')?.0));
    let is_controller = name == CONTROLLER_MANAGER
        || home.is_some_and(|home| NAMESPACES.contains(&home))
        || named.iter().any(|pattern| patterns::matches(pattern, name))
        || (name.starts_with("system:") && has_a_controllers_rights(user, owner, context)?);
    Ok(match home {
        _ if is_controller => Sender::Controller,
        Some(_) => Sender::UnknownAccount,
        None => Sender::Other,
    })
}

/// Only a kind's controller writes its status in every namespace, apart from those who may do
/// anything. Argo CD is one of those, and sends what others wrote.
fn has_a_controllers_rights(
    user: &UserInfo,
    owner: &Value,
    context: &dyn Context,
) -> Result<bool, ContextError> {
    let kind = GroupVersionKind::of(owner);
    let (group, resource) = (&kind.group, &plural(&kind.kind));
    let status = Right { verb: "update", group, resource, subresource: "status", namespace: "" };
    let anything = Right { verb: "*", group: "*", resource: "*", ..Right::default() };
    Ok(context.can_i(user, &status)? && !context.can_i(user, &anything)?)
}

/// The stored workload that the request's object is made for.
pub fn workload(request: &Request, context: &dyn Context) -> Result<Option<Value>, ContextError> {
    let stored_owner = |object: &Value| {
        let Some(owner) = controller_of(object) else { return Ok(None) };
        let [api_version, kind, name] =
            ["apiVersion", "kind", "name"].map(|key| owner[key].as_str().unwrap_or_default());
        let found = context.get(&Get::new(api_version, kind, request.namespace(), name))?;
        Ok(found.filter(|found| found["metadata"]["uid"] == owner["uid"]))
    };
    match stored_owner(&request.object)? {
        // A LeaderWorkerSet's workers belong to their leader, which is a pod of its StatefulSet.
        Some(leader) if leader["kind"] == "Pod" => {
            let leaders = stored_owner(&leader)?.filter(|set| is_replica_of(&leader, set));
            leaders.map_or(Ok(None), |set| stored_owner(&set))
        }
        owner => Ok(owner),
    }
}

fn controller_of(object: &Value) -> Option<&Value> {
    items(&object["metadata"]["ownerReferences"]).iter().find(|owner| owner["controller"] == true)
}

/// Only one pod can have each of these names, so a forged leader adds no group.
fn is_replica_of(pod: &Value, set: &Value) -> bool {
    let parts = pod["metadata"]["name"].as_str().and_then(|name| name.rsplit_once('-'));
    let replicas = set["spec"]["replicas"].as_u64().unwrap_or(1);
    parts.is_some_and(|(name, index)| {
        set["metadata"]["name"] == name
            && index
                .parse::<u64>()
                .is_ok_and(|number| number < replicas && number.to_string() == index)
    })
}
