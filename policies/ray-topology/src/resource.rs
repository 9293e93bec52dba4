use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::non_empty;
use slicegate_tpu::ray::{cluster_name_prefix, cluster_spec_pointer};

/// The object under review. In its names, `x` stands for each random character.
pub struct Resource<'a> {
    pub object: &'a Value,
    pub kind: &'a str,
    /// The spec of the RayCluster that it is or makes.
    pub cluster: &'a Value,
    pub name: String,
    /// `metadata.name`, or the `generateName` that it will come from.
    pub name_path: FieldPath,
}

impl<'a> Resource<'a> {
    pub fn new(object: &'a Value, kind: &'a str) -> Self {
        let metadata = &object["metadata"];
        let (key, name) = match non_empty(&metadata["name"]) {
            Some(name) => ("name", name.into()),
            None => {
                let prefix = metadata["generateName"].as_str().unwrap_or_default();
                ("generateName", format!("{prefix}xxxxx"))
            }
        };
        let cluster = cluster_spec_pointer(kind).and_then(|pointer| object.pointer(pointer));
        let name_path = FieldPath::new("/metadata").key(key);
        Self { object, kind, cluster: cluster.unwrap_or(&Value::Null), name, name_path }
    }

    pub fn cluster_name(&self) -> String {
        let prefix = cluster_name_prefix(self.kind, &self.name);
        prefix.map_or_else(|| self.name.clone(), |prefix| prefix + "xxxxx")
    }
}
