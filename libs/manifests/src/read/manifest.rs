//! Documents into Kubernetes objects.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;
use slicegate_kit::object::{non_empty, text_in};
use slicegate_kit::{Code, FieldPath, Finding};

use super::parse::{self, Document};
use super::tree::{Kind, NodeId, Tree};
use super::{Location, ReadError, ReadWarning, Source};
use crate::codes::{MISPLACED_FIELD, MISSPELLED_FIELD};
use crate::fields;

/// One Kubernetes object, and where its fields were written.
#[derive(Debug)]
pub struct Manifest<'a> {
    /// A map with an `apiVersion` and a `kind`.
    pub object: Value,
    /// What is doubtful in the YAML. [`Manifest::findings`] has these and more, with their codes.
    pub warnings: Vec<ReadWarning>,
    doubts: Vec<(Location, Finding)>,
    source: &'a Source,
    pub(super) tree: Arc<Tree<'a>>,
    pub(super) node: NodeId,
}

impl<'a> Manifest<'a> {
    pub fn source(&self) -> &'a Source {
        self.source
    }

    /// Where the field was written. For an absent field, where its nearest ancestor was.
    pub fn locate(&self, path: &FieldPath) -> Location {
        self.source.locate(self.tree.find(self.node, path))
    }

    /// An error at one of the object's fields.
    pub fn error(&self, path: &FieldPath, problem: impl Into<String>) -> ReadError {
        self.source.error(self.tree.find(self.node, path), problem)
    }

    /// Warnings about how the object is written: repeated keys, and the kinds and fields of
    /// workloads that are misspelled, misplaced or of the wrong type.
    pub fn findings(&self) -> Vec<(Location, Finding)> {
        let fields = fields::check(&self.object).into_iter().map(|finding| {
            let is_of_key = [MISSPELLED_FIELD, MISPLACED_FIELD].map(Some).contains(&finding.code);
            let key = self.tree.find_key(self.node, &finding.path).filter(|_| is_of_key);
            (key.map_or_else(|| self.locate(&finding.path), |key| self.source.locate(key)), finding)
        });
        self.doubts.iter().cloned().chain(fields).collect()
    }

    /// Tells the object from the others of its source.
    pub(super) fn offset(&self) -> usize {
        self.tree.bytes(self.node).start
    }

    fn doubt(&mut self, location: Location, finding: Finding) {
        let problem = finding.problem.clone();
        self.warnings.push(ReadWarning { location: location.clone(), problem });
        self.doubts.push((location, finding));
    }

    fn checked(mut self) -> Result<Self, ReadError> {
        let (root, object) = (FieldPath::default(), &self.object);
        if ["kind", "metadata", "spec"].iter().all(|key| object.get(key).is_none()) {
            let error = self.error(&root, "This is not a Kubernetes object: it has no kind.");
            // A Kustomization may leave its kind out, and a JSON patch has none.
            let of_kustomize = ["bases", "patches", "patchesStrategicMerge", "op"];
            let fix = (of_kustomize.iter().any(|key| object.get(key).is_some())
                || object["resources"].is_array())
            .then(|| {
                "If it is Kustomize's, render it first: kubectl kustomize FOLDER | slicegate run"
                    .into()
            });
            return Err(ReadError { is_other_yaml: true, fix, ..error });
        }
        let metadata = root.key("metadata");
        let texts = [(object, &root, "apiVersion"), (object, &root, "kind")].into_iter().chain(
            ["name", "generateName", "namespace"].map(|key| (&object["metadata"], &metadata, key)),
        );
        for (map, path, key) in texts {
            text_in(map, path, key).map_err(|finding| ReadError {
                fix: finding.fix,
                ..self.error(&finding.path, finding.problem)
            })?;
        }
        if let Some(key) =
            ["apiVersion", "kind"].into_iter().find(|key| non_empty(&object[key]).is_none())
        {
            return Err(self.error(&root.key(key), format!("The object has no {key}.")));
        }
        if let Some(finding) = fields::misspelled_kind(object) {
            self.doubt(self.locate(&finding.path), finding);
        }
        Ok(self)
    }
}

pub(super) fn read(source: &Source) -> impl Iterator<Item = Result<Manifest<'_>, ReadError>> {
    parse::documents(source).flat_map(move |document| {
        let (objects, error) = match document {
            Ok(Document { stray_tab: Some(error), tree, root, .. })
                if tree.get(root, "kind").is_some() =>
            {
                (None, Some(Err(error)))
            }
            Ok(document) => (Some(Objects::new(source, document)), None),
            Err(error) => (None, Some(Err(error))),
        };
        objects.into_iter().flatten().chain(error)
    })
}

/// The objects of one document.
struct Objects<'a> {
    source: &'a Source,
    tree: Arc<Tree<'a>>,
    warnings: VecDeque<(Code, ReadWarning)>,
    /// Nodes to come, the next one last, each with the list object that holds it.
    pending: Vec<(NodeId, Option<NodeId>)>,
}

impl<'a> Objects<'a> {
    fn new(source: &'a Source, document: Document<'a>) -> Self {
        let Document { tree, root, warnings, .. } = document;
        Self {
            source,
            tree: Arc::new(tree),
            warnings: warnings.into(),
            pending: vec![(root, None)],
        }
    }

    /// The items of a `List`, of a typed list such as `PodList`, or of a bare list.
    fn items(&self, node: NodeId) -> Option<&[NodeId]> {
        let tree = &self.tree;
        let items = match tree.get(node, "kind").and_then(|kind| tree.text(kind)) {
            Some("List") if tree.get(node, "items").is_none() => return Some(&[]),
            Some(kind) if kind.ends_with("List") => tree.get(node, "items")?,
            _ => node,
        };
        match tree.kind(items) {
            Kind::List(items) => Some(items),
            Kind::Null => Some(&[]),
            _ => None,
        }
    }

    fn manifest(&mut self, node: NodeId, list: Option<NodeId>) -> Result<Manifest<'a>, ReadError> {
        let tree = Arc::clone(&self.tree);
        let next = self.pending.last().map_or(usize::MAX, |(next, _)| tree.bytes(*next).start);
        let own =
            self.warnings.iter().take_while(|(_, warning)| warning.location.bytes.start < next);
        let own: Vec<_> = self.warnings.drain(..own.count()).collect();
        let mut object = parse::expand(self.source, &tree, node)?;
        // The API server leaves the type out of the items of a typed list.
        let of_list = |key| tree.text(tree.get(list?, key)?);
        let item_kind = of_list("kind").and_then(|kind| kind.strip_suffix("List"));
        if let (Some(item), Some(kind), Some(version)) =
            (object.as_object_mut(), item_kind, of_list("apiVersion"))
            && !kind.is_empty()
        {
            item.entry("apiVersion").or_insert(version.into());
            item.entry("kind").or_insert(kind.into());
        }
        let (warnings, doubts) = Default::default();
        let mut manifest = Manifest { object, warnings, doubts, source: self.source, tree, node };
        for (code, ReadWarning { location, problem }) in own {
            manifest.doubt(location, code.warning(&FieldPath::default(), problem));
        }
        if manifest.object["kind"] == "List" {
            return Err(manifest.error(&FieldPath::new("/items"), "items must be a list."));
        }
        manifest.checked()
    }
}

impl<'a> Iterator for Objects<'a> {
    type Item = Result<Manifest<'a>, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (node, list) = self.pending.pop()?;
            let Some(items) = self.items(node) else { return Some(self.manifest(node, list)) };
            let items: Vec<_> = items.iter().rev().map(|item| (*item, Some(node))).collect();
            self.pending.extend(items);
        }
    }
}
