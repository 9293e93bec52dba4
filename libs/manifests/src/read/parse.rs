//! One document's tokens into a [`Tree`], within the limits.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use serde_json::Value;
use serde_saphyr::granit_parser::ErrorKind;
use slicegate_kit::{FieldPath, Finding};

use super::ReadErrorKind::{Limit, NotText, Syntax};
use super::scalar::ScalarForm;
use super::source::Document;
use super::split::DocumentSpan;
use super::syntax::{self, Mistake, NO_BREAK_SPACE, TEMPLATE_FIX};
use super::tabs::StrayTabs;
use super::tokens::{SyntaxError, Token, Tokens};
use super::tree::{NodeId, NodeKind, Tree};
use super::{Location, MAX_DEPTH, MAX_INPUT_BYTES, MAX_OBJECTS, ReadError, Source, scalar};
use crate::codes;

/// What a value costs beside its text. Without it, a few lines of aliases to empty lists would
/// fill the memory and stay within the limits.
const BYTES_PER_VALUE: usize = 64;

/// A file is read an object at a time, and judging one takes several copies of it. The API server
/// takes no request above 3 MiB.
const MAX_OBJECT_BYTES: usize = 32 << 20;

/// Past this, a part of an object is refused before the rest is parsed.
const MAX_OBJECT_VALUES: usize = MAX_OBJECT_BYTES / BYTES_PER_VALUE;

/// A document's tree is held whole, and a dump is one document.
const MAX_VALUES: usize = 8_000_000;

const MAX_WARNINGS: usize = 1000;

pub(super) struct ParsedDocument<'a> {
    pub tree: Tree<'a>,
    pub root: NodeId,
    /// Why kubectl would refuse the document. That is nothing to a file of settings.
    pub stray_tab: Option<ReadError>,
    pub warnings: Vec<(Location, Finding)>,
}

/// The documents of a file that are not empty.
pub(super) fn documents(
    source: &Source,
) -> impl Iterator<Item = Result<ParsedDocument<'_>, ReadError>> {
    let mut budget = MAX_INPUT_BYTES.saturating_sub(source.text().len());
    let is_too_many = source.documents().len() > MAX_OBJECTS;
    let documents = source.documents().iter().filter(move |_| !is_too_many);
    let parsed = documents.filter_map(move |Document { span, refusal }| {
        if let Some(error) = refusal.get() {
            return Some(Err(error.clone()));
        }
        let parsed = TreeBuilder::new(source, span.clone(), &mut budget).build();
        let remember =
            |error: &ReadError| _ = (error.kind == Limit).then(|| refusal.set(error.clone()));
        parsed.inspect_err(remember).transpose()
    });
    parsed.chain(is_too_many.then(|| Err(ReadError::too_many(source.name()))))
}

/// The node with its aliases expanded.
pub(super) fn expand(source: &Source, tree: &Tree, node: NodeId) -> Result<Value, ReadError> {
    if tree.is_bloated(node) {
        return Err(too_large(source, tree.find(node, &FieldPath::default())));
    }
    Ok(tree.value(node))
}

fn too_large(source: &Source, bytes: Range<usize>) -> ReadError {
    let limit = MAX_OBJECT_BYTES >> 20;
    let problem = format!(
        "This object is past the limit of {limit} MiB, with its aliases expanded and \
         {BYTES_PER_VALUE} bytes for each value."
    );
    source.error(Limit, bytes, problem)
}

/// A node, with its size and depth once aliases are expanded.
#[derive(Clone, Copy)]
struct Built {
    node: NodeId,
    size: usize,
    height: usize,
}

struct TreeBuilder<'a, 'b> {
    source: &'a Source,
    bytes: Range<usize>,
    tokens: Tokens<'a>,
    /// Where the last token starts, in the document.
    last: usize,
    /// The next value is that of the key `items`, so it may be larger than any object.
    is_at_items: bool,
    tabs: StrayTabs<'a>,
    tree: Tree<'a>,
    anchors: HashMap<usize, Built>,
    warnings: Vec<(Location, Finding)>,
    /// What aliases may still add to the file.
    budget: &'b mut usize,
}

/// A map's entries so far. A later key replaces an earlier one.
#[derive(Default)]
struct MapEntries<'a> {
    list: Vec<(NodeId, NodeId)>,
    /// Each key's place in the list, and whether it came from a merge.
    places: HashMap<Cow<'a, str>, (usize, bool)>,
}

impl<'a, 'b> TreeBuilder<'a, 'b> {
    fn new(
        source: &'a Source,
        DocumentSpan { bytes, is_json }: DocumentSpan,
        budget: &'b mut usize,
    ) -> Self {
        let tokens = Tokens::new(&source.text()[bytes.clone()], is_json);
        let tabs = StrayTabs::new(&source.text()[bytes.clone()], is_json);
        let (tree, anchors, warnings) = Default::default();
        Self {
            source,
            bytes,
            tokens,
            last: 0,
            is_at_items: false,
            tabs,
            tree,
            anchors,
            warnings,
            budget,
        }
    }

    fn build(mut self) -> Result<Option<ParsedDocument<'a>>, ReadError> {
        let is_control = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\t';
        if let Some(index) = self.text().bytes().position(is_control) {
            let (at, code) = (self.bytes.start + index, self.text().as_bytes()[index]);
            let problem = format!("YAML and JSON do not allow the control character U+{code:04X}.");
            let fix = "Save the file as UTF-8. UTF-32 is not read, nor UTF-16 without its byte-order mark.";
            let fix = (code == 0).then(|| fix.into());
            return Err(ReadError { fix, ..self.source.error(NotText, at..at + 1, problem) });
        }
        let root = self.child(0)?.map(|built| built.node);
        // The parser finds what trails the value only when it is asked for more.
        self.child(0)?;
        let root = root.filter(|root| !matches!(self.tree.kind(*root), NodeKind::Null));
        let stray_tab = self.tabs.first.map(|at| self.error_of(Mistake::tab(at)));
        Ok(root.map(|root| ParsedDocument {
            tree: self.tree,
            root,
            stray_tab,
            warnings: self.warnings,
        }))
    }

    fn text(&self) -> &'a str {
        &self.source.text()[self.bytes.clone()]
    }

    fn next(&mut self) -> Result<(Token<'a>, Range<usize>), ReadError> {
        let start = self.bytes.start;
        let next = self.tokens.next();
        let (token, bytes) = next.map_err(|error| self.syntax_error(&error))?;
        self.tabs.pass(&token, &bytes);
        if !matches!(token, Token::End) {
            // The lines of a block of text may hold anything.
            let is_text = matches!(token, Token::Scalar { form: ScalarForm::Text, .. });
            self.last = if is_text { bytes.end } else { bytes.start };
        }
        Ok((token, start + bytes.start..start + bytes.end))
    }

    /// The next value, or `None` at the end of its parent.
    fn child(&mut self, depth: usize) -> Result<Option<Built>, ReadError> {
        let (token, bytes) = self.next()?;
        self.node(token, bytes, depth)
    }

    fn syntax_error(&self, error: &SyntaxError) -> ReadError {
        if error.kind == ErrorKind::RecursionLimitExceeded {
            return self.too_deep(self.bytes.start + error.at..self.bytes.start + error.at + 1);
        }
        let explained = || syntax::explain(self.text(), self.last, error);
        self.error_of(self.tabs.first.map_or_else(explained, Mistake::tab))
    }

    fn error_of(&self, mistake: Mistake) -> ReadError {
        let bytes = self.bytes.start + mistake.bytes.start..self.bytes.start + mistake.bytes.end;
        let line = |at: usize| self.source.locate(self.bytes.start + at..0).start.line;
        let no_break = self.text().find(NO_BREAK_SPACE);
        let no_break =
            no_break.map(|at| format!("Line {} has a no-break space; use plain spaces.", line(at)));
        let above: Vec<_> = mistake.above.iter().map(|at| format!("line {}", line(*at))).collect();
        let above = (!above.is_empty()).then(|| {
            format!(
                "If line {} is right, mend the indentation of {}.",
                line(mistake.bytes.start),
                above.join(" or ")
            )
        });
        let fixes: Vec<_> =
            [mistake.fix.map(String::from), above, no_break].into_iter().flatten().collect();
        let problem = format!("This is not valid YAML or JSON: {}.", mistake.cause);
        let fix = (!fixes.is_empty()).then(|| fixes.join(" "));
        ReadError { fix, ..self.source.error(Syntax, bytes, problem) }
    }

    fn too_deep(&self, bytes: Range<usize>) -> ReadError {
        self.source.error(Limit, bytes, format!("Nesting is past the limit of {MAX_DEPTH} levels."))
    }

    fn node(
        &mut self,
        token: Token<'a>,
        bytes: Range<usize>,
        depth: usize,
    ) -> Result<Option<Built>, ReadError> {
        if self.tree.node_count() > MAX_VALUES {
            let problem = format!("This document is past the limit of {MAX_VALUES} values.");
            return Err(self.source.error(Limit, bytes, problem).with_fix("Split it."));
        }
        let (built, anchor) = match token {
            Token::End => return Ok(None),
            Token::Alias { anchor } => return self.alias(anchor, bytes, depth).map(Some),
            Token::Scalar { text, form, anchor } => (self.scalar(text, form, bytes)?, anchor),
            _ if depth == MAX_DEPTH => return Err(self.too_deep(bytes)),
            Token::List { anchor } => (self.list(bytes, depth + 1)?, anchor),
            Token::Map { anchor } => (self.map(bytes, depth + 1)?, anchor),
        };
        if built.size > MAX_OBJECT_BYTES {
            self.tree.mark_bloated(built.node);
        }
        if anchor != 0 {
            self.anchors.insert(anchor, built);
        }
        Ok(Some(built))
    }

    fn alias(&mut self, id: usize, bytes: Range<usize>, depth: usize) -> Result<Built, ReadError> {
        let Some(&built) = self.anchors.get(&id) else {
            return Err(self.source.error(
                Syntax,
                bytes,
                "This alias is inside the value that it names.",
            ));
        };
        if depth + built.height > MAX_DEPTH {
            return Err(self.too_deep(bytes));
        }
        *self.budget = self.budget.checked_sub(built.size).ok_or_else(|| {
            let limit = MAX_INPUT_BYTES >> 20;
            self.source.error(
                Limit,
                bytes,
                format!("Aliases expand the file past the limit of {limit} MiB."),
            )
        })?;
        self.tree.mark_shared(built.node);
        Ok(built)
    }

    fn scalar(
        &mut self,
        text: Cow<'a, str>,
        form: ScalarForm,
        bytes: Range<usize>,
    ) -> Result<Built, ReadError> {
        // A stray byte in a comment does no harm, but in a value it would change the object.
        if self.source.lossy && text.contains(char::REPLACEMENT_CHARACTER) {
            let error =
                self.source.error(NotText, bytes, "This value holds bytes that are not UTF-8.");
            return Err(error.with_fix("Save the file as UTF-8."));
        }
        let size = BYTES_PER_VALUE + text.len();
        let kind = scalar::resolve(text, form)
            .map_err(|error| self.source.error(Syntax, bytes.clone(), error.to_string()))?;
        Ok(Built { node: self.tree.push(kind, bytes), size, height: 0 })
    }

    fn list(&mut self, start: Range<usize>, depth: usize) -> Result<Built, ReadError> {
        let (mut items, mut size, mut height) = (Vec::new(), BYTES_PER_VALUE, 0);
        let (first, may_hold_objects) = (self.tree.node_count(), depth == 1 || self.is_at_items);
        self.is_at_items = false;
        while let Some(item) = self.child(depth)? {
            if !may_hold_objects && self.tree.node_count() - first > MAX_OBJECT_VALUES {
                return Err(too_large(self.source, start));
            }
            (size, height) = (size.saturating_add(item.size), height.max(item.height));
            items.push(item.node);
        }
        Ok(Built {
            node: self.tree.push(NodeKind::List(items.into()), start),
            size,
            height: height + 1,
        })
    }

    fn map(&mut self, start: Range<usize>, depth: usize) -> Result<Built, ReadError> {
        let (mut entries, mut size, mut height) = (MapEntries::default(), BYTES_PER_VALUE, 0);
        loop {
            let (token, bytes) = self.next()?;
            let is_merge = matches!(&token, Token::Scalar { text, form: ScalarForm::Word, .. } if text == "<<");
            let Some(key) = self.node(token, bytes.clone(), depth)? else { break };
            self.is_at_items = self.tree.text(key.node) == Some("items");
            let Some(value) = self.child(depth)? else { break };
            size = size.saturating_add(key.size).saturating_add(value.size);
            if entries.list.len() > MAX_OBJECT_VALUES {
                return Err(too_large(self.source, start));
            }
            height = height.max(value.height);
            if is_merge {
                self.merge(&mut entries, value.node, bytes)?;
            } else {
                let key = self.key(key.node, bytes.clone())?;
                self.insert(&mut entries, (key, value.node), false, bytes);
            }
        }
        let node = self.tree.push(NodeKind::Map(entries.list.into()), start);
        Ok(Built { node, size, height: height + 1 })
    }

    fn warn(&mut self, bytes: Range<usize>, warning: Finding) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push((self.source.locate(bytes), warning));
        }
    }

    /// JSON has only text keys, so kubectl spells the others out.
    fn key(&mut self, node: NodeId, bytes: Range<usize>) -> Result<NodeId, ReadError> {
        let text = match self.tree.kind(node) {
            NodeKind::Text(text) if text.contains(NO_BREAK_SPACE) => {
                let problem =
                    "This key holds a no-break space, which YAML does not take for a space.";
                self.warn(bytes, codes::NO_BREAK_SPACE.warning(&FieldPath::default(), problem));
                return Ok(node);
            }
            NodeKind::Text(_) => return Ok(node),
            NodeKind::Bool(value) => value.to_string(),
            NodeKind::Number(number) => number.to_string(),
            NodeKind::Null => {
                return Err(self.source.error(Syntax, bytes, "A key cannot be empty or null."));
            }
            NodeKind::List(_) | NodeKind::Map(_) => {
                let error = self.source.error(Syntax, bytes, "A key cannot be a map or a list.");
                let is_template = self.text().contains("{{");
                return Err(if is_template { error.with_fix(TEMPLATE_FIX) } else { error });
            }
        };
        Ok(self.tree.push(NodeKind::Text(text.into()), bytes))
    }

    fn merge(
        &mut self,
        entries: &mut MapEntries<'a>,
        value: NodeId,
        bytes: Range<usize>,
    ) -> Result<(), ReadError> {
        let maps = match self.tree.kind(value) {
            NodeKind::List(maps) => maps.to_vec(),
            _ => vec![value],
        };
        // The first map of a list wins.
        for map in maps.into_iter().rev() {
            let NodeKind::Map(merged) = self.tree.kind(map) else {
                return Err(self.source.error(Syntax, bytes, "<< takes a map or a list of maps."));
            };
            let is_shared = self.tree.is_shared(value) || self.tree.is_shared(map);
            for entry in merged.clone() {
                self.tree.mark_merged(entry.1);
                if is_shared {
                    self.tree.mark_shared(entry.1);
                }
                self.insert(entries, entry, true, bytes.clone());
            }
        }
        Ok(())
    }

    fn insert(
        &mut self,
        entries: &mut MapEntries<'a>,
        entry: (NodeId, NodeId),
        merged: bool,
        bytes: Range<usize>,
    ) {
        let NodeKind::Text(name) = self.tree.kind(entry.0) else { return };
        match entries.places.entry(name.clone()) {
            Entry::Vacant(place) => {
                place.insert((entries.list.len(), merged));
                entries.list.push(entry);
            }
            Entry::Occupied(mut place) => {
                let (index, was_merged) = *place.get();
                place.insert((index, merged));
                let earlier = std::mem::replace(&mut entries.list[index], entry).0;
                if !was_merged && self.warnings.len() < MAX_WARNINGS {
                    let line = self.source.locate(self.tree.bytes(earlier)).start.line;
                    let problem = format!(
                        "The key {name:?} is also set on line {line}, and this overrides it."
                    );
                    self.warn(bytes, codes::REPEATED_KEY.warning(&FieldPath::default(), problem));
                }
            }
        }
    }
}
