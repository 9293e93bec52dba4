//! A page's recipe into files and a command.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use slicegate_manifests::{Source, to_yaml};

use crate::edit;

pub type Bases<'a> = &'a dyn Fn(&str) -> Option<String>;
type Edits = Map<String, Value>;

/// Something that a user can run, or else a sentence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Example {
    /// The input comes last.
    pub files: Vec<File>,
    /// What follows `slicegate`, in a folder with the files.
    pub arguments: Vec<String>,
    /// The command needs `refused.kubeconfig`, of an account that may read nothing.
    pub is_refused: bool,
    pub words: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub name: &'static str,
    pub text: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recipe {
    base: Option<Value>,
    text: Option<String>,
    context: Option<Value>,
    set: Edits,
    #[serde(skip)]
    shared_set: Edits,
    settings: Option<Value>,
    command: Option<String>,
    old: Option<Edits>,
    request: Option<Value>,
    refused: Option<bool>,
    words: Option<String>,
}

impl Recipe {
    pub fn over(self, shared: &Self) -> Self {
        let shared = shared.clone();
        Self {
            base: self.base.or(shared.base),
            text: self.text.or(shared.text),
            context: self.context.or(shared.context),
            set: self.set,
            shared_set: shared.set,
            settings: self.settings.or(shared.settings),
            command: self.command.or(shared.command),
            old: self.old.or(shared.old),
            request: self.request.or(shared.request),
            refused: self.refused.or(shared.refused),
            words: self.words.or(shared.words),
        }
    }

    pub fn build(self, bases: Bases) -> Result<Example, String> {
        if let Some(words) = self.words {
            return Ok(Example { words: Some(words.trim().into()), ..Example::default() });
        }
        let mut context = objects(self.context.unwrap_or_default(), bases)?;
        let mut input = objects(self.base.unwrap_or_default(), bases)?;
        for (place, patch) in self.shared_set.iter().chain(&self.set) {
            edit::apply(&mut context, &mut input, place, patch)?;
        }
        if self.old.is_some() || self.request.is_some() {
            let object = input.pop().ok_or("a review needs a base")?;
            input.push(review(object, self.old, self.request)?);
        }
        let text = self.text.or_else(|| documents(&input)).ok_or("it needs a base or a text")?;

        let command = self.command.as_deref().unwrap_or("run");
        let mut example = Example {
            arguments: command.split_whitespace().map(String::from).collect(),
            is_refused: self.refused.unwrap_or_default(),
            ..Example::default()
        };
        if example.is_refused {
            example.arguments.extend(["--kubeconfig", "refused.kubeconfig"].map(String::from));
        }
        example.add(Some("--settings"), "settings.yaml", self.settings.as_ref().map(to_yaml));
        example.add(Some("--context"), "context.yaml", documents(&context));
        // Doctor reads a cluster or files, and never both.
        if !(example.is_refused && command.starts_with("doctor")) {
            example.add(None, "example.yaml", Some(text));
        }
        Ok(example)
    }
}

impl Example {
    fn add(&mut self, flag: Option<&str>, name: &'static str, text: Option<String>) {
        if let Some(text) = text {
            self.arguments.extend(flag.into_iter().chain([name]).map(String::from));
            self.files.push(File { name, text });
        }
    }
}

fn objects(written: Value, bases: Bases) -> Result<Vec<Value>, String> {
    match written {
        Value::Null => Ok(Vec::new()),
        Value::String(name) => {
            let text = bases(&name).ok_or_else(|| format!("there is no base {name:?}"))?;
            let source = Source::decode(&name, text).map_err(|error| error.to_string())?;
            let objects = source.manifests().map(|manifest| manifest.map(|each| each.object));
            objects.collect::<Result<_, _>>().map_err(|error| error.to_string())
        }
        Value::Array(items) => {
            let lists = items.into_iter().map(|item| objects(item, bases));
            Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
        }
        object => Ok(vec![object]),
    }
}

fn documents(objects: &[Value]) -> Option<String> {
    (!objects.is_empty()).then(|| objects.iter().map(to_yaml).collect::<Vec<_>>().join("---\n"))
}

fn review(object: Value, old: Option<Edits>, fields: Option<Value>) -> Result<Value, String> {
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let resource = format!("{}s", object["kind"].as_str().unwrap_or_default().to_lowercase());
    let mut request = json!({
        "uid": "example",
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
        "kind": {"group": group, "version": version, "kind": object["kind"]},
        "resource": {"group": group, "version": version, "resource": resource},
        "namespace": object["metadata"]["namespace"].as_str().unwrap_or("default"),
        "name": object["metadata"]["name"].as_str().unwrap_or_default(),
        "object": object,
    });
    if let Some(edits) = old {
        let mut before = vec![object];
        for (place, patch) in &edits {
            edit::apply(&mut Vec::new(), &mut before, place, patch)?;
        }
        request["oldObject"] = before.pop().into();
    }
    if let Some(fields) = fields {
        edit::merge(&mut request, &fields);
    }
    Ok(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}))
}
