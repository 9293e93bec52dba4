//! A parsed document. An alias is a second reference to its node, so nothing is expanded until
//! a value is asked for.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_json::{Number, Value};
use slicegate_kit::FieldPath;

pub(super) type NodeId = u32;

/// A scalar this short is stored once. A list of them is the densest input that there is.
const SHORT_BYTES: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum NodeKind<'a> {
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
    /// Each node's place in `kinds`, and in the text.
    nodes: Vec<(u32, Range<u32>)>,
    kinds: Vec<NodeKind<'a>>,
    short: HashMap<NodeKind<'a>, u32>,
    /// Nodes that an alias repeats, by themselves or through `<<`.
    shared: HashSet<NodeId>,
    /// Values that `<<` copied into a map.
    merged: HashSet<NodeId>,
    /// Nodes that are too large to expand whole. Their items may still be small.
    bloated: HashSet<NodeId>,
}

impl<'a> Tree<'a> {
    /// The input limit keeps offsets and the number of nodes far below 2³².
    pub fn push(&mut self, kind: NodeKind<'a>, bytes: Range<usize>) -> NodeId {
        let next = self.kinds.len() as u32;
        let is_short = match &kind {
            NodeKind::List(items) => items.is_empty(),
            NodeKind::Map(entries) => entries.is_empty(),
            _ => bytes.len() <= SHORT_BYTES,
        };
        let index = if is_short { *self.short.entry(kind.clone()).or_insert(next) } else { next };
        if index == next {
            self.kinds.push(kind);
        }
        self.nodes.push((index, bytes.start as u32..bytes.end as u32));
        self.nodes.len() as NodeId - 1
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn mark_shared(&mut self, node: NodeId) {
        self.shared.insert(node);
    }

    pub fn is_shared(&self, node: NodeId) -> bool {
        self.shared.contains(&node)
    }

    pub fn mark_merged(&mut self, node: NodeId) {
        self.merged.insert(node);
    }

    pub fn is_merged(&self, node: NodeId) -> bool {
        self.merged.contains(&node)
    }

    pub fn mark_bloated(&mut self, node: NodeId) {
        self.bloated.insert(node);
    }

    pub fn is_bloated(&self, node: NodeId) -> bool {
        self.bloated.contains(&node)
    }

    pub fn kind(&self, node: NodeId) -> &NodeKind<'a> {
        &self.kinds[self.nodes[node as usize].0 as usize]
    }

    pub fn bytes(&self, node: NodeId) -> Range<usize> {
        let bytes = &self.nodes[node as usize].1;
        bytes.start as usize..bytes.end as usize
    }

    pub fn text(&self, node: NodeId) -> Option<&str> {
        match self.kind(node) {
            NodeKind::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn entry(&self, map: NodeId, name: &str) -> Option<(NodeId, NodeId)> {
        let NodeKind::Map(entries) = self.kind(map) else { return None };
        entries.iter().copied().find(|(key, _)| self.text(*key) == Some(name))
    }

    pub fn get(&self, map: NodeId, name: &str) -> Option<NodeId> {
        self.entry(map, name).map(|(_, value)| value)
    }

    /// The value that a segment of a path leads to, with its key if it has one.
    pub fn child(&self, node: NodeId, segment: &str) -> Option<(Option<NodeId>, NodeId)> {
        match self.kind(node) {
            NodeKind::List(items) => Some((None, *items.get(segment.parse::<usize>().ok()?)?)),
            _ => self.entry(node, segment).map(|(key, value)| (Some(key), value)),
        }
    }

    pub fn value(&self, node: NodeId) -> Value {
        match self.kind(node) {
            NodeKind::Null => Value::Null,
            NodeKind::Bool(value) => (*value).into(),
            NodeKind::Number(number) => number.clone().into(),
            NodeKind::Text(text) => text.as_ref().into(),
            NodeKind::List(items) => items.iter().map(|item| self.value(*item)).collect(),
            NodeKind::Map(entries) => entries
                .iter()
                .map(|(key, value)| (self.text(*key).unwrap_or_default(), self.value(*value)))
                .collect(),
        }
    }

    /// The key of the field at `path`, if it is there.
    pub fn find_key(&self, root: NodeId, path: &FieldPath) -> Option<Range<usize>> {
        let child = |(_, node), segment: Cow<str>| self.child(node, &segment);
        Some(self.bytes(path.segments().try_fold((None, root), child)?.0?))
    }

    /// The text to point at for `path`: a scalar itself, or the key of anything larger. For an
    /// absent field it is that of the nearest ancestor.
    pub fn find(&self, root: NodeId, path: &FieldPath) -> Range<usize> {
        let (mut key, mut node) = (self.entry(root, "kind").map(|(key, _)| key), root);
        for segment in path.segments() {
            let Some(child) = self.child(node, &segment) else { break };
            (key, node) = child;
        }
        self.bytes(match self.kind(node) {
            NodeKind::Map(entries) => key.or(entries.first().map(|(key, _)| *key)).unwrap_or(node),
            NodeKind::List(_) | NodeKind::Null => key.unwrap_or(node),
            _ => node,
        })
    }
}
