//! Builds the objects that controllers make.

use serde_json::{Value, json};
use slicegate_kit::object::{items, list_at, map_at, non_empty};
use slicegate_kit::{FieldPath, Finding};

use crate::codes::{MISSING_FIELD, NO_PODS};
use crate::identity::{as_stored, uid};
use crate::workload::Template;

/// The object that a controller makes others for.
#[derive(Clone, Debug)]
pub(crate) struct Owner {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    api_version: Value,
    kind: Value,
}

impl Owner {
    pub fn of(object: &Value, namespace: &str) -> Result<Self, Finding> {
        let metadata = &object["metadata"];
        if non_empty(&metadata["name"]).or(non_empty(&metadata["generateName"])).is_none() {
            let path = FieldPath::new("/metadata/name");
            return Err(MISSING_FIELD.error(&path, "metadata.name is not set."));
        }
        let stored = as_stored(json!({"metadata": metadata}), namespace, 0);
        let text = |key| stored["metadata"][key].as_str().unwrap_or_default();
        let (api_version, kind) = (&object["apiVersion"], &object["kind"]);
        let mut owner =
            Self::new(api_version.clone(), kind.clone(), text("namespace"), text("name"));
        owner.uid = non_empty(&metadata["uid"]).map_or(owner.uid, String::from);
        Ok(owner)
    }

    fn new(api_version: Value, kind: Value, namespace: &str, name: &str) -> Self {
        let uid = uid(namespace, &format!("{kind}/{name}"));
        Self { name: name.into(), namespace: namespace.into(), uid, api_version, kind }
    }

    /// An object between this one and its pods, which no policy needs to see.
    pub fn go_between(&self, kind: &str, name: &str) -> Self {
        Self::new("apps/v1".into(), kind.into(), &self.namespace, name)
    }

    /// An object with the labels, annotations and spec of `template`, and no name yet.
    pub fn make(&self, api_version: &str, kind: &str, template: &Value) -> Value {
        let mut object = json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"namespace": self.namespace},
            "spec": template["spec"],
        });
        for key in ["labels", "annotations"] {
            if template["metadata"][key].is_object() {
                object["metadata"][key] = template["metadata"][key].clone();
            }
        }
        object["metadata"]["ownerReferences"] = json!([{
            "apiVersion": self.api_version,
            "kind": self.kind,
            "name": self.name,
            "uid": self.uid,
            "controller": true,
            "blockOwnerDeletion": true,
        }]);
        object
    }

    /// A Service that publishes the addresses of pods before they are ready.
    pub fn headless_service(&self, name: &str, selector: Value) -> Value {
        let spec =
            json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": selector});
        let mut service = self.make("v1", "Service", &json!({"spec": spec}));
        service["metadata"]["name"] = name.into();
        service
    }
}

/// A copy of a pod template that can be edited by index without a panic: its maps are maps, and
/// its lists are lists.
pub(crate) fn editable(template: &Template) -> Result<Value, Finding> {
    let pod = template.pod.clone().into_owned();
    check_shape(&pod).map_err(|finding| {
        let problem = format!("In {}, {}", template.path, finding.problem);
        Finding { path: template.path.join(finding.path.pointer()), problem, ..finding }
    })?;
    Ok(pod)
}

fn check_shape(pod: &Value) -> Result<(), Finding> {
    let mut probe = pod.clone();
    for pointer in ["/metadata/labels", "/metadata/annotations", "/spec/nodeSelector"] {
        map_at(&mut probe, &FieldPath::new(pointer))?;
    }
    for list in ["containers", "initContainers"] {
        let path = FieldPath::new("/spec").key(list);
        for index in 0..list_at(&mut probe, &path)?.len() {
            list_at(&mut probe, &path.index(index).key("env"))?;
        }
    }
    if items(&pod["spec"]["containers"]).is_empty() {
        let path = FieldPath::new("/spec/containers");
        return Err(MISSING_FIELD.error(&path, format!("{path} is not set.")));
    }
    Ok(())
}

/// Calls `edit` with the variables of each container, the init containers last.
pub(crate) fn edit_env(pod: &mut Value, mut edit: impl FnMut(&Value, &mut Vec<Value>)) {
    for list in ["containers", "initContainers"] {
        let containers = pod["spec"].get_mut(list).and_then(Value::as_array_mut);
        for container in containers.into_iter().flatten() {
            let mut env = items(&container["env"]).to_vec();
            edit(container, &mut env);
            if !env.is_empty() {
                container["env"] = env.into();
            }
        }
    }
}

/// Sets entries of `metadata.labels` or `metadata.annotations`.
pub(crate) fn mark<K: AsRef<str>>(
    object: &mut Value,
    map: &str,
    entries: impl IntoIterator<Item = (K, String)>,
) {
    if let Ok(map) = map_at(object, &FieldPath::new("/metadata").key(map)) {
        map.extend(entries.into_iter().map(|(key, value)| (key.as_ref().into(), value.into())));
    }
}

/// The controller among an object's owners, or else its first owner.
pub(crate) fn controller(object: &Value) -> Option<&Value> {
    let owners = items(&object["metadata"]["ownerReferences"]);
    owners.iter().find(|owner| owner["controller"] == true).or(owners.first())
}

pub(crate) fn sha1(text: &str) -> String {
    sha1_smol::Sha1::from(text).digest().to_string()
}

/// The notes of a plan that shows what is not there yet, or shows nothing.
pub(crate) fn notes(object: &Value, pods: u64) -> Vec<Finding> {
    let spec = &object["spec"];
    let notes = [
        (pods == 0, "It is paused at 0 pods. Raise its counts to see them."),
        (spec["suspend"] == true, "It is suspended, and gets these pods once it is resumed."),
        (
            spec["managedBy"] == "kueue.x-k8s.io/multikueue",
            "MultiKueue runs these pods in another cluster.",
        ),
    ];
    notes.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| NO_PODS.note(text)).collect()
}
