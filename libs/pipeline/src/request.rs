use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use slicegate_k8s::{WebhookAction, plural};
use slicegate_kit::GroupVersionKind;

/// A review must nest less deeply than this, its own two levels included.
pub const MAX_NESTING: usize = 128;

const REVIEW_VERSIONS: [&str; 2] = ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"];
const OPERATIONS: [&str; 4] = ["CREATE", "UPDATE", "DELETE", "CONNECT"];

type RawFields = BTreeMap<String, Box<RawValue>>;

/// An AdmissionRequest. Its objects stay the JSON text that they came as: only modules parse them.
#[derive(Clone, Debug)]
pub struct AdmissionRequest {
    pub uid: String,
    pub kind: GroupVersionKind,
    pub operation: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub(crate) resource: RequestResource,
    pub(crate) sub_resource: String,
    pub(crate) review_version: &'static str,
    fields: RawFields,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct RequestResource {
    #[serde(default)]
    pub group: String,
    pub version: String,
    pub resource: String,
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("this is not an AdmissionReview in JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the AdmissionReview has no request")]
    NoRequest,
    #[error("the AdmissionReview has no request.{0}")]
    Missing(&'static str),
    #[error("request.{0} of the AdmissionReview is not valid: {1}")]
    Invalid(&'static str, String),
    #[error("the review's apiVersion is {0:?}, but must be {v1}", v1 = REVIEW_VERSIONS[0])]
    Version(String),
    #[error("the request reaches the nesting limit of {MAX_NESTING} levels")]
    TooDeep,
}

#[derive(Deserialize)]
struct AskedReview {
    #[serde(rename = "apiVersion")]
    api_version: Option<String>,
    request: Option<RawFields>,
}

impl AdmissionRequest {
    /// Reads the JSON of an AdmissionReview.
    pub fn from_review(json: &[u8]) -> Result<Self, RequestError> {
        if nests_too_deeply(json, 0) {
            return Err(RequestError::TooDeep);
        }
        let review: AskedReview = serde_json::from_slice(json)?;
        let fields = review.request.ok_or(RequestError::NoRequest)?;
        let version = review.api_version.unwrap_or_else(|| REVIEW_VERSIONS[0].into());
        let known = REVIEW_VERSIONS.into_iter().find(|known| *known == version);
        Self::from_fields(fields, known.ok_or(RequestError::Version(version))?)
    }

    /// The request that the API server would send on creating `object`. `namespace` is for an
    /// object that names none.
    pub fn create(object: &Value, namespace: &str) -> Result<Self, RequestError> {
        let kind = GroupVersionKind::of(object);
        let metadata = |key| slicegate_kit::object::non_empty(&object["metadata"][key]);
        let object = to_raw_value(object)?;
        if nests_too_deeply(object.get().as_bytes(), 2) {
            return Err(RequestError::TooDeep);
        }
        let GroupVersionKind { group, version, kind } = &kind;
        let kind = BTreeMap::from([("group", group), ("version", version), ("kind", kind)]);
        let fields = [
            ("uid", to_raw_value("00000000-0000-0000-0000-000000000000")?),
            ("kind", to_raw_value(&kind)?),
            ("operation", to_raw_value("CREATE")?),
            ("name", to_raw_value(metadata("name").unwrap_or_default())?),
            ("namespace", to_raw_value(metadata("namespace").unwrap_or(namespace))?),
            ("userInfo", to_raw_value(&BTreeMap::from([("username", "slicegate")]))?),
            ("dryRun", RawValue::TRUE.to_owned()),
            ("object", object),
        ];
        Self::from_fields(fields.map(|(key, json)| (key.into(), json)).into(), REVIEW_VERSIONS[0])
    }

    fn from_fields(
        mut fields: RawFields,
        review_version: &'static str,
    ) -> Result<Self, RequestError> {
        // Kubewarden leaves nulls out, and modules rely on it.
        fields.retain(|_, value| value.get() != "null");
        let kind: GroupVersionKind = required(&fields, "kind")?;
        let operation: String = required(&fields, "operation")?;
        if kind.kind.is_empty() {
            return Err(RequestError::Missing("kind.kind"));
        }
        if !OPERATIONS.contains(&operation.as_str()) {
            let expected = format!("{operation:?} is not one of {}", OPERATIONS.join(", "));
            return Err(RequestError::Invalid("operation", expected));
        }
        match fields.get("object").map(|object| object.get().starts_with('{')) {
            Some(false) => return Err(RequestError::Invalid("object", "it is not a map".into())),
            None if OPERATIONS[..2].contains(&operation.as_str()) => {
                return Err(RequestError::Missing("object"));
            }
            _ => {}
        }
        // Reviews written by hand often lack these two.
        if !fields.contains_key("resource") {
            fields.insert("resource".into(), to_raw_value(&RequestResource::guess(&kind))?);
        }
        if !fields.contains_key("userInfo") {
            fields.insert("userInfo".into(), to_raw_value(&json!({}))?);
        }
        Ok(Self {
            uid: required(&fields, "uid")?,
            resource: required(&fields, "resource")?,
            sub_resource: optional(&fields, "subResource")?.unwrap_or_default(),
            namespace: optional(&fields, "namespace")?,
            name: optional(&fields, "name")?,
            kind,
            operation,
            review_version,
            fields,
        })
    }

    /// What a webhook's rules are matched against.
    pub fn action(&self) -> WebhookAction<'_> {
        let RequestResource { group, version, resource } = &self.resource;
        WebhookAction {
            operation: &self.operation,
            group,
            version,
            resource,
            sub_resource: &self.sub_resource,
        }
    }

    /// A field of the request, such as `userInfo`, as the JSON that it came as.
    pub fn field(&self, key: &str) -> Option<&RawValue> {
        self.fields.get(key).map(AsRef::as_ref)
    }

    /// The object, parsed anew; null for a request that has none.
    pub fn object(&self) -> serde_json::Result<Value> {
        self.fields
            .get("object")
            .map_or(Ok(Value::Null), |object| serde_json::from_str(object.get()))
    }

    /// The prefix from which the API server will name an object that has no name yet.
    pub fn generate_name(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct UnnamedObject {
            metadata: UnnamedMetadata,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct UnnamedMetadata {
            generate_name: Option<String>,
        }
        optional::<UnnamedObject>(&self.fields, "object").ok()??.metadata.generate_name
    }

    pub(crate) fn has_object(&self) -> bool {
        self.fields.contains_key("object")
    }

    pub(crate) fn set_object(&mut self, object: &Value) {
        self.fields.insert("object".into(), to_raw_value(object).expect("a tree is always JSON"));
    }

    /// The request as JSON, as a module gets it.
    pub fn as_json(&self) -> &impl Serialize {
        &self.fields
    }

    pub(crate) fn json_bytes(&self) -> usize {
        self.fields.iter().map(|(key, value)| key.len() + value.get().len() + 4).sum()
    }
}

impl RequestResource {
    fn guess(kind: &GroupVersionKind) -> Self {
        let resource = plural(&kind.kind);
        Self { group: kind.group.clone(), version: kind.version.clone(), resource }
    }
}

fn optional<T: DeserializeOwned>(
    fields: &RawFields,
    key: &'static str,
) -> Result<Option<T>, RequestError> {
    let value = fields.get(key).map(|value| serde_json::from_str(value.get()));
    value.transpose().map_err(|error| RequestError::Invalid(key, error.to_string()))
}

fn required<T: DeserializeOwned>(fields: &RawFields, key: &'static str) -> Result<T, RequestError> {
    optional(fields, key)?.ok_or(RequestError::Missing(key))
}

/// For JSON that stands `depth` levels down in a review.
fn nests_too_deeply(json: &[u8], mut depth: usize) -> bool {
    // Counting is much faster than following strings, and settles it for most reviews.
    let openers = |chunk: &[u8]| chunk.iter().map(|byte| u8::from(byte | 0x20 == b'{')).sum::<u8>();
    let openers: usize = json.chunks(255).map(|chunk| usize::from(openers(chunk))).sum();
    if depth + openers < MAX_NESTING {
        return false;
    }
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            // Most bytes are in strings, so these get a tight loop of their own.
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    bytes.next();
                }
            }
            b'{' | b'[' if depth + 1 == MAX_NESTING => return true,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested(levels: usize) -> Value {
        let inner = (1..levels).fold(json!("[[{\\\"{"), |value, _| json!([value]));
        json!({"apiVersion": "v1", "kind": "Pod", "x": inner})
    }

    #[test]
    fn all_that_passes_the_nesting_limit_can_be_parsed() {
        let request = AdmissionRequest::create(&nested(125), "default").unwrap();
        let payload = serde_json::to_string(&json!({"request": request.as_json()})).unwrap();
        assert!(serde_json::from_str::<Value>(&payload).is_ok());
        let error = AdmissionRequest::create(&nested(126), "default").unwrap_err();
        assert_eq!(error.to_string(), "the request reaches the nesting limit of 128 levels");
    }

    #[test]
    fn each_missing_or_wrong_part_is_named() {
        let kind = json!({"version": "v1", "kind": "Pod"});
        for (request, expected) in [
            (json!(null), "has no request"),
            (json!({}), "has no request.kind"),
            (json!({"kind": kind, "operation": "create"}), "\"create\" is not one of CREATE"),
            (json!({"kind": kind, "operation": "CREATE"}), "has no request.object"),
            (json!({"kind": kind, "operation": "CREATE", "object": 1}), "it is not a map"),
            (json!({"kind": kind, "operation": "DELETE"}), "has no request.uid"),
        ] {
            let review = json!({"request": request}).to_string();
            let error = AdmissionRequest::from_review(review.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
