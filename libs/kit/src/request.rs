use serde::Deserialize;
use serde_json::Value;

/// The parts of an AdmissionRequest that policies read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub kind: GroupVersionKind,
    pub resource: Resource,
    pub operation: Operation,
    pub sub_resource: Option<String>,
    pub namespace: Option<String>,
    pub user_info: UserInfo,
    pub object: Value,
    pub old_object: Value,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default)]
pub struct GroupVersionKind {
    pub group: String,
    pub version: String,
    pub kind: String,
}

/// What the URL names. For a subresource, only this tells the kind of its object.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default)]
pub struct Resource {
    pub group: String,
    pub resource: String,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    #[default]
    Create,
    Update,
    Delete,
    Connect,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct UserInfo {
    pub username: String,
    pub groups: Option<Vec<String>>,
}

impl GroupVersionKind {
    /// Splits an `apiVersion` such as `batch/v1` or `v1`.
    pub fn new(api_version: &str, kind: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self { group: group.into(), version: version.into(), kind: kind.into() }
    }

    pub fn of(object: &Value) -> Self {
        let text = |key| object[key].as_str().unwrap_or_default();
        Self::new(text("apiVersion"), text("kind"))
    }
}

impl Request {
    pub fn create(object: Value) -> Self {
        Self { kind: GroupVersionKind::of(&object), object, ..Self::default() }
    }

    pub fn update(old_object: Value, object: Value) -> Self {
        Self { operation: Operation::Update, old_object, ..Self::create(object) }
    }

    /// Whether this is about an object of that kind itself, and not one of its subresources.
    pub fn is_for(&self, group: &str, kind: &str) -> bool {
        self.kind.group == group
            && self.kind.kind == kind
            && self.sub_resource.as_deref().is_none_or(str::is_empty)
    }

    /// The request's namespace. A new object may not name one itself.
    pub fn namespace(&self) -> &str {
        [self.namespace.as_deref(), self.object["metadata"]["namespace"].as_str()]
            .into_iter()
            .flatten()
            .find(|namespace| !namespace.is_empty())
            .unwrap_or("default")
    }
}
