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
    /// Each node's place in `kinds`, and in the text.
    nodes: Vec<(u32, Range<u32>)>,
    kinds: Vec<Kind<'a>>,
    short: HashMap<Kind<'a>, u32>,
    /// Nodes that an alias repeats, by themselves or through `<<`.
    shared: HashSet<NodeId>,
    /// Values that `<<` copied into a map.
    merged: HashSet<NodeId>,
    /// Nodes that aliases make too large to expand whole. Their items may still be small.
    bloated: HashSet<NodeId>,
}

impl<'a> Tree<'a> {
    /// The input limit keeps offsets and the number of nodes far below 2³².
    pub fn push(&mut self, kind: Kind<'a>, bytes: Range<usize>) -> NodeId {
        let next = self.kinds.len() as u32;
        let is_short = match &kind {
            Kind::List(items) => items.is_empty(),
            Kind::Map(entries) => entries.is_empty(),
            _ => bytes.len() <= SHORT_BYTES,
        };
        let index = if is_short { *self.short.entry(kind.clone()).or_insert(next) } else { next };
        if index == next {
            self.kinds.push(kind);
        }
        self.nodes.push((index, bytes.start as u32..bytes.end as u32));
        self.nodes.len() as NodeId - 1
    }

    /// Gives up the place of the newest node, if it is short and an earlier one is just like it.
    pub fn fold(&mut self, node: NodeId, earlier: &mut HashMap<u32, NodeId>) -> NodeId {
        let kind = self.nodes[node as usize].0;
        if self.bytes(node).len() > SHORT_BYTES
            || matches!(self.kind(node), Kind::List(_) | Kind::Map(_))
        {
            return node;
        }
        let first = *earlier.entry(kind).or_insert(node);
        if first != node {
            self.nodes.pop();
        }
        first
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

    pub fn kind(&self, node: NodeId) -> &Kind<'a> {
        &self.kinds[self.nodes[node as usize].0 as usize]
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

    /// The value that a segment of a path leads to, with its key if it has one.
    pub fn child(&self, node: NodeId, segment: &str) -> Option<(Option<NodeId>, NodeId)> {
        match self.kind(node) {
            Kind::List(items) => Some((None, *items.get(segment.parse::<usize>().ok()?)?)),
            _ => self.entry(node, segment).map(|(key, value)| (Some(key), value)),
        }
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
            Kind::Map(entries) => key.or(entries.first().map(|(key, _)| *key)).unwrap_or(node),
            Kind::List(_) | Kind::Null => key.unwrap_or(node),
            _ => node,
        })
    }
}
