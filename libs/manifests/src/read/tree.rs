//! A parsed document. An alias is a second reference to its node, so nothing is expanded until
//! a value is asked for.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use serde_json::{Number, Value};
use slicegate_kit::FieldPath;

pub(super) type NodeId = u32;

#[derive(Debug)]
pub(super) enum Kind<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Text(Cow<'a, str>),
    List(Box<[NodeId]>),
    /// Keys, which are texts, and their values.
    Map(Box<[(NodeId, NodeId)]>),
}

#[derive(Debug, Default)]
pub(super) struct Tree<'a> {
    nodes: Vec<(Kind<'a>, Range<u32>)>,
    /// Nodes that aliases make too large to expand whole. Their items may still be small.
    bloated: HashSet<NodeId>,
}

impl<'a> Tree<'a> {
    /// The input limit keeps offsets and the number of nodes far below 2³².
    pub fn push(&mut self, kind: Kind<'a>, bytes: Range<usize>) -> NodeId {
        self.nodes.push((kind, bytes.start as u32..bytes.end as u32));
        self.nodes.len() as NodeId - 1
    }

    pub fn mark_bloated(&mut self, node: NodeId) {
        self.bloated.insert(node);
    }

    pub fn is_bloated(&self, node: NodeId) -> bool {
        self.bloated.contains(&node)
    }

    pub fn kind(&self, node: NodeId) -> &Kind<'a> {
        &self.nodes[node as usize].0
    }

    pub fn bytes(&self, node: NodeId) -> Range<usize> {
        let bytes = &self.nodes[node as usize].1;
        bytes.start as usize..bytes.end as usize
    }

    pub fn text(&self, node: NodeId) -> Option<&str> {
        match self.kind(node) {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn entry(&self, map: NodeId, name: &str) -> Option<(NodeId, NodeId)> {
        let Kind::Map(entries) = self.kind(map) else { return None };
        entries.iter().copied().find(|(key, _)| self.text(*key) == Some(name))
    }

    pub fn get(&self, map: NodeId, name: &str) -> Option<NodeId> {
        self.entry(map, name).map(|(_, value)| value)
    }

    pub fn value(&self, node: NodeId) -> Value {
        match self.kind(node) {
            Kind::Null => Value::Null,
            Kind::Bool(value) => (*value).into(),
            Kind::Number(number) => number.clone().into(),
            Kind::Text(text) => text.as_ref().into(),
            Kind::List(items) => items.iter().map(|item| self.value(*item)).collect(),
            Kind::Map(entries) => entries
                .iter()
                .map(|(key, value)| (self.text(*key).unwrap_or_default(), self.value(*value)))
                .collect(),
        }
    }

    /// The text to point at for `path`: a scalar itself, or the key of anything larger. For an
    /// absent field it is that of the nearest ancestor.
    pub fn find(&self, root: NodeId, path: &FieldPath) -> Range<usize> {
        let (mut key, mut node) = (self.entry(root, "kind").map(|(key, _)| key), root);
        for segment in path.segments() {
            (key, node) = match (self.kind(node), self.entry(node, &segment)) {
                (_, Some((key, value))) => (Some(key), value),
                (Kind::List(items), _) => {
                    match segment.parse().ok().and_then(|index: usize| items.get(index)) {
                        Some(item) => (None, *item),
                        None => break,
                    }
                }
                _ => break,
            };
        }
        self.bytes(match self.kind(node) {
            Kind::Map(entries) => key.or(entries.first().map(|(key, _)| *key)).unwrap_or(node),
            Kind::List(_) | Kind::Null => key.unwrap_or(node),
            _ => node,
        })
    }
}
