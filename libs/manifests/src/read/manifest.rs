//! Documents into Kubernetes objects.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;
use slicegate_kit::object::{non_empty, text_in};
use slicegate_kit::{FieldPath, Finding};

use super::parse::{self, ParsedDocument};
use super::tree::{NodeId, NodeKind, Tree};
use super::{Location, MAX_OBJECTS, ReadError, ReadErrorKind, Source};
use crate::codes::{MISPLACED_FIELD, MISSPELLED_FIELD};
use crate::fields;

/// One Kubernetes object, and where its fields were written.
#[derive(Debug)]
pub struct Manifest<'a> {
    /// A map with an `apiVersion` and a `kind`, unless it is one of [`Source::values`].
    pub object: Value,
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

    /// The error of an object that was read, but cannot be checked because of this field.
    pub fn error(&self, path: &FieldPath, problem: impl Into<String>) -> ReadError {
        self.error_of(ReadErrorKind::Unusable, path, problem)
    }

    fn error_of(
        &self,
        kind: ReadErrorKind,
        path: &FieldPath,
        problem: impl Into<String>,
    ) -> ReadError {
        self.source.error(kind, self.tree.find(self.node, path), problem)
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

    pub(super) fn checked(mut self) -> Result<Self, ReadError> {
        let (root, object) = (FieldPath::default(), &self.object);
        if ["kind", "metadata", "spec"].iter().all(|key| object.get(key).is_none()) {
            let problem = "This is not a Kubernetes object: it has no kind.";
            let error = self.error_of(ReadErrorKind::OtherYaml, &root, problem);
            // A Kustomization may leave its kind out, and a JSON patch has none.
            let of_kustomize = ["bases", "patches", "patchesStrategicMerge", "op"];
            let fix = (of_kustomize.iter().any(|key| object.get(key).is_some())
                || object["resources"].is_array())
            .then(|| {
                "If it is Kustomize's, render it first: kubectl kustomize FOLDER | slicegate run"
                    .into()
            });
            return Err(ReadError { fix, ..error });
        }
        let metadata = root.key("metadata");
        let texts = [(object, &root, "apiVersion"), (object, &root, "kind")].into_iter().chain(
            ["name", "generateName", "namespace"].map(|key| (&object["metadata"], &metadata, key)),
        );
        for (map, path, key) in texts {
            text_in(map, path, key).map_err(|finding| ReadError {
                fix: finding.fix,
                ..self.error_of(ReadErrorKind::WrongType, &finding.path, finding.problem)
            })?;
        }
        if let Some(key) =
            ["apiVersion", "kind"].into_iter().find(|key| non_empty(&object[key]).is_none())
        {
            let problem = format!("The object has no {key}.");
            return Err(self.error_of(ReadErrorKind::Untyped, &root.key(key), problem));
        }
        if let Some(finding) = fields::misspelled_kind(object) {
            self.doubts.push((self.locate(&finding.path), finding));
        }
        Ok(self)
    }
}

pub(super) fn read(source: &Source) -> impl Iterator<Item = Result<Manifest<'_>, ReadError>> {
    let mut room = Some(MAX_OBJECTS);
    let documents = parse::documents(source).map_while(move |document| {
        let left = room?;
        let (objects, error) = match document {
            Ok(ParsedDocument { stray_tab: Some(error), tree, root, .. })
                if tree.get(root, "kind").is_some() =>
            {
                (None, Some(Err(error)))
            }
            Ok(document) => {
                let objects = DocumentItems::new(source, document);
                room = left.checked_sub(objects.count_up_to(left + 1));
                match room {
                    Some(_) => (Some(objects), None),
                    None => (None, Some(Err(ReadError::too_many(source.name())))),
                }
            }
            Err(error) => (None, Some(Err(error))),
        };
        Some(objects.into_iter().flatten().chain(error))
    });
    documents.flatten()
}

/// The objects of one document.
struct DocumentItems<'a> {
    source: &'a Source,
    tree: Arc<Tree<'a>>,
    warnings: VecDeque<(Location, Finding)>,
    /// Nodes to come, the next one last, each with the list object that holds it.
    pending: Vec<(NodeId, Option<NodeId>)>,
}

impl<'a> DocumentItems<'a> {
    fn new(source: &'a Source, document: ParsedDocument<'a>) -> Self {
        let ParsedDocument { tree, root, warnings, .. } = document;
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
            NodeKind::List(items) => Some(items),
            NodeKind::Null => Some(&[]),
            _ => None,
        }
    }

    fn count_up_to(&self, most: usize) -> usize {
        let mut pending: Vec<_> = self.pending.iter().map(|(node, _)| *node).collect();
        let nodes = std::iter::from_fn(|| {
            let items = self.items(pending.pop()?);
            pending.extend(items.unwrap_or_default());
            Some(items.is_none())
        });
        nodes.filter(|is_object| *is_object).take(most).count()
    }

    fn manifest(&mut self, node: NodeId, list: Option<NodeId>) -> Result<Manifest<'a>, ReadError> {
        let tree = Arc::clone(&self.tree);
        let next = self.pending.last().map_or(usize::MAX, |(next, _)| tree.bytes(*next).start);
        let own = self.warnings.iter().take_while(|(location, _)| location.bytes.start < next);
        let doubts = self.warnings.drain(..own.count()).collect();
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
        let manifest = Manifest { object, doubts, source: self.source, tree, node };
        if manifest.object["kind"] == "List" {
            let path = FieldPath::new("/items");
            return Err(manifest.error_of(ReadErrorKind::Untyped, &path, "items must be a list."));
        }
        Ok(manifest)
    }
}

impl<'a> Iterator for DocumentItems<'a> {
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
