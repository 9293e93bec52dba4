//! One case of a suite, put to the policies.

use std::path::Path;

use anyhow::{Context, Error, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use slicegate_kit::object::non_empty;
use slicegate_manifests::Source;
use slicegate_pipeline::{Admitter, Evaluator, Judgement, is_planned};

use super::expectation::Expect;
use crate::cli::cluster::parse_namespace;
use crate::cli::input;

/// `object`, `old_object` and `context` are each a path, an object, or a list of those.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SuiteCase {
    pub name: String,
    object: Value,
    #[serde(default)]
    old_object: Value,
    #[serde(default)]
    context: Value,
    namespace: Option<String>,
    pub expect: Expect,
    pub codes: Option<Vec<String>>,
    pub contains: Option<Value>,
}

impl SuiteCase {
    pub async fn judge<E: Evaluator>(
        &self,
        folder: &Path,
        admitter: &mut Admitter<E>,
    ) -> Result<Judgement> {
        admitter.namespace =
            self.namespace.as_deref().map(parse_namespace).transpose().map_err(Error::msg)?;
        let (mut object, beside) = subject(objects(&self.object, folder)?).context("object")?;
        objects(&self.context, folder)?
            .into_iter()
            .chain(beside)
            .for_each(|it| admitter.remember(it));
        if !self.old_object.is_null() {
            let (old, _) = subject(objects(&self.old_object, folder)?).context("oldObject")?;
            admitter.remember(old.clone());
            object = update(object, old, admitter.namespace());
        }
        let source = Source::from_text(&self.name, object.to_string());
        let manifest = source.manifests().next().context("the case has no object")??;
        Ok(admitter.admit(&manifest).await?)
    }
}

fn objects(given: &Value, folder: &Path) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    match given {
        Value::Null => {}
        Value::String(path) => {
            for input in input::files(&[folder.join(".").join(path)]) {
                for manifest in input?.manifests(false) {
                    all.push(manifest?.object);
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                all.extend(objects(item, folder)?);
            }
        }
        object => {
            for manifest in
                Source::from_text("the object in the suite", object.to_string()).manifests()
            {
                all.push(manifest?.object);
            }
        }
    }
    Ok(all)
}

/// The object to judge, and those that come with it, such as a Job's Service.
fn subject(mut all: Vec<Value>) -> Result<(Value, Vec<Value>)> {
    let workloads: Vec<_> =
        (0..all.len()).filter(|at| all.len() == 1 || is_planned(&all[*at])).collect();
    let [only] = workloads[..] else {
        bail!(
            "it must be one object, or one TPU workload with others, but has {} objects",
            all.len()
        );
    };
    Ok((all.remove(only), all))
}

fn update(mut object: Value, mut old: Value, namespace: &str) -> Value {
    let namespace = non_empty(&object["metadata"]["namespace"]).unwrap_or(namespace).to_owned();
    for metadata in
        [&mut object, &mut old].into_iter().filter_map(|it| it["metadata"].as_object_mut())
    {
        metadata.insert("namespace".into(), namespace.as_str().into());
    }
    let kind = slicegate_kit::GroupVersionKind::of(&object);
    let request = json!({
        "uid": "00000000-0000-0000-0000-000000000000",
        "kind": {"group": kind.group, "version": kind.version, "kind": kind.kind},
        "operation": "UPDATE",
        "name": object["metadata"]["name"],
        "namespace": namespace,
        "userInfo": {"username": "slicegate"},
        "object": object,
        "oldObject": old,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}
