//! One document's tokens into a [`Tree`], within the limits.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use serde_json::Value;
use slicegate_kit::{Code, FieldPath};

use super::scalar::Form;
use super::split::Part;
use super::syntax::{self, Mistake, NO_BREAK_SPACE, TEMPLATE_FIX};
use super::tabs::StrayTabs;
use super::tokens::{SyntaxError, Token, Tokens};
use super::tree::{Kind, NodeId, Tree};
use super::{MAX_DEPTH, MAX_INPUT_BYTES, ReadError, ReadWarning, Source, scalar, split};
use crate::codes;

/// What a value that an alias repeats costs beside its text. Without it, a few lines of aliases
/// to empty lists would fill the memory and stay within the limit.
const BYTES_PER_VALUE: usize = 64;

/// What aliases may add to one object. A file is read an object at a time, and judging one takes
/// several copies of it, so this bounds memory where the file's limit bounds time. The API server
/// takes no request above 3 MiB.
const MAX_REPEATED_BYTES: usize = 32 << 20;

/// Past this, the short scalars of a list are located at an earlier one that is the same. Their
/// places would take six times the size of their text.
const MAX_PLACED_ITEMS: usize = 1 << 16;

pub(super) struct Document<'a> {
    pub tree: Tree<'a>,
    pub root: NodeId,
    /// Why kubectl would refuse the document. That is nothing to a file of settings.
    pub stray_tab: Option<ReadError>,
    pub warnings: Vec<(Code, ReadWarning)>,
}

/// The documents of a file that are not empty.
pub(super) fn documents(source: &Source) -> impl Iterator<Item = Result<Document<'_>, ReadError>> {
    let mut budget = MAX_INPUT_BYTES.saturating_sub(source.text().len());
    let documents = split::documents(source.text()).into_iter();
    documents.filter_map(move |part| Builder::new(source, part, &mut budget).build().transpose())
}

/// The node with its aliases expanded.
pub(super) fn expand(source: &Source, tree: &Tree, node: NodeId) -> Result<Value, ReadError> {
    if tree.is_bloated(node) {
        let limit = MAX_REPEATED_BYTES >> 20;
        let problem = format!("Aliases expand this object past the limit of {limit} MiB.");
        return Err(source.error(tree.find(node, &FieldPath::default()), problem));
    }
    Ok(tree.value(node))
}

/// A node, with its size and depth once aliases are expanded.
#[derive(Clone, Copy)]
struct Built {
    node: NodeId,
    size: usize,
    /// The part of `size` that aliases add.
    repeated: usize,
    height: usize,
}

struct Builder<'a, 'b> {
    source: &'a Source,
    bytes: Range<usize>,
    tokens: Tokens<'a>,
    /// Where the last token starts, in the document.
    last: usize,
    tabs: StrayTabs<'a>,
    tree: Tree<'a>,
    anchors: HashMap<usize, Built>,
    warnings: Vec<(Code, ReadWarning)>,
    /// What aliases may still add to the file.
    budget: &'b mut usize,
}

/// A map's entries so far. A later key replaces an earlier one.
#[derive(Default)]
struct Entries<'a> {
    list: Vec<(NodeId, NodeId)>,
    /// Each key's place in the list, and whether it came from a merge.
    places: HashMap<Cow<'a, str>, (usize, bool)>,
}

impl<'a, 'b> Builder<'a, 'b> {
    fn new(source: &'a Source, Part { bytes, is_json }: Part, budget: &'b mut usize) -> Self {
        let tokens = Tokens::new(&source.text()[bytes.clone()], is_json);
        let tabs = StrayTabs::new(&source.text()[bytes.clone()], is_json);
        let (tree, anchors, warnings) = Default::default();
        Self { source, bytes, tokens, last: 0, tabs, tree, anchors, warnings, budget }
    }

    fn build(mut self) -> Result<Option<Document<'a>>, ReadError> {
        let is_control = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\t';
        if let Some(index) = self.text().bytes().position(is_control) {
            let (at, code) = (self.bytes.start + index, self.text().as_bytes()[index]);
            let problem = format!("YAML and JSON do not allow the control character U+{code:04X}.");
            return Err(self.source.error(at..at + 1, problem));
        }
        let root = self.child(0)?.map(|built| built.node);
        // The parser finds what trails the value only when it is asked for more.
        self.child(0)?;
        let root = root.filter(|root| !matches!(self.tree.kind(*root), Kind::Null));
        let stray_tab = self.tabs.first.map(|at| self.error_of(Mistake::tab(at)));
        Ok(root.map(|root| Document { tree: self.tree, root, stray_tab, warnings: self.warnings }))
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
            let is_text = matches!(token, Token::Scalar { form: Form::Text, .. });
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
        if error.cause.contains("recursion limit") {
            return self.too_deep(self.bytes.start + error.at..self.bytes.start + error.at + 1);
        }
        let explained = || syntax::explain(self.text(), self.last, error);
        self.error_of(self.tabs.first.map_or_else(explained, Mistake::tab))
    }

    fn error_of(&self, mistake: Mistake) -> ReadError {
        let bytes = self.bytes.start + mistake.bytes.start..self.bytes.start + mistake.bytes.end;
        let no_break = self.text().find(NO_BREAK_SPACE).map(|index| {
            let at = self.bytes.start + index;
            let line = self.source.locate(at..at).start.line;
            format!("Line {line} has a no-break space; use plain spaces.")
        });
        let fixes: Vec<String> =
            mistake.fix.map(String::from).into_iter().chain(no_break).collect();
        let problem = format!("This is not valid YAML or JSON: {}.", mistake.cause);
        let fix = (!fixes.is_empty()).then(|| fixes.join(" "));
        ReadError { fix, ..self.source.error(bytes, problem) }
    }

    fn too_deep(&self, bytes: Range<usize>) -> ReadError {
        self.source.error(bytes, format!("Nesting is past the limit of {MAX_DEPTH} levels."))
    }

    fn node(
        &mut self,
        token: Token<'a>,
        bytes: Range<usize>,
        depth: usize,
    ) -> Result<Option<Built>, ReadError> {
        let (built, anchor) = match token {
            Token::End => return Ok(None),
            Token::Alias { anchor } => return self.alias(anchor, bytes, depth).map(Some),
            Token::Scalar { text, form, anchor } => (self.scalar(text, form, bytes)?, anchor),
            _ if depth == MAX_DEPTH => return Err(self.too_deep(bytes)),
            Token::List { anchor } => (self.list(bytes, depth + 1)?, anchor),
            Token::Map { anchor } => (self.map(bytes, depth + 1)?, anchor),
        };
        if built.repeated > MAX_REPEATED_BYTES {
            self.tree.mark_bloated(built.node);
        }
        if anchor != 0 {
            self.anchors.insert(anchor, built);
        }
        Ok(Some(built))
    }

    fn alias(&mut self, id: usize, bytes: Range<usize>, depth: usize) -> Result<Built, ReadError> {
        let Some(&built) = self.anchors.get(&id) else {
            return Err(self.source.error(bytes, "This alias is inside the value that it names."));
        };
        if depth + built.height > MAX_DEPTH {
            return Err(self.too_deep(bytes));
        }
        *self.budget = self.budget.checked_sub(built.size).ok_or_else(|| {
            let limit = MAX_INPUT_BYTES >> 20;
            self.source
                .error(bytes, format!("Aliases expand the file past the limit of {limit} MiB."))
        })?;
        self.tree.mark_shared(built.node);
        Ok(Built { repeated: built.size, ..built })
    }

    fn scalar(
        &mut self,
        text: Cow<'a, str>,
        form: Form,
        bytes: Range<usize>,
    ) -> Result<Built, ReadError> {
        // A stray byte in a comment does no harm, but in a value it would change the object.
        if self.source.lossy && text.contains(char::REPLACEMENT_CHARACTER) {
            let error = self.source.error(bytes, "This value holds bytes that are not UTF-8.");
            return Err(error.with_fix("Save the file as UTF-8."));
        }
        let size = BYTES_PER_VALUE + text.len();
        let kind = scalar::resolve(text, form)
            .map_err(|problem| self.source.error(bytes.clone(), problem))?;
        Ok(Built { node: self.tree.push(kind, bytes), size, repeated: 0, height: 0 })
    }

    fn list(&mut self, start: Range<usize>, depth: usize) -> Result<Built, ReadError> {
        let (mut items, mut size, mut height) = (Vec::new(), BYTES_PER_VALUE, 0);
        let (mut repeated, mut folded) = (0, HashMap::new());
        while let Some(mut item) = self.child(depth)? {
            // An anchor may name the node, and an alias is no new one.
            if items.len() > MAX_PLACED_ITEMS && self.anchors.is_empty() {
                item.node = self.tree.fold(item.node, &mut folded);
            }
            repeated += item.repeated;
            (size, height) = (size.saturating_add(item.size), height.max(item.height));
            items.push(item.node);
        }
        Ok(Built {
            node: self.tree.push(Kind::List(items.into()), start),
            size,
            repeated,
            height: height + 1,
        })
    }

    fn map(&mut self, start: Range<usize>, depth: usize) -> Result<Built, ReadError> {
        let (mut entries, mut size, mut height) = (Entries::default(), BYTES_PER_VALUE, 0);
        let mut repeated = 0;
        loop {
            let (token, bytes) = self.next()?;
            let is_merge =
                matches!(&token, Token::Scalar { text, form: Form::Word, .. } if text == "<<");
            let Some(key) = self.node(token, bytes.clone(), depth)? else { break };
            let Some(value) = self.child(depth)? else { break };
            size = size.saturating_add(key.size).saturating_add(value.size);
            repeated += key.repeated + value.repeated;
            height = height.max(value.height);
            if is_merge {
                self.merge(&mut entries, value.node, bytes)?;
            } else {
                let key = self.key(key.node, bytes.clone())?;
                self.insert(&mut entries, (key, value.node), false, bytes);
            }
        }
        let node = self.tree.push(Kind::Map(entries.list.into()), start);
        Ok(Built { node, size, repeated, height: height + 1 })
    }

    /// JSON has only text keys, so kubectl spells the others out.
    fn key(&mut self, node: NodeId, bytes: Range<usize>) -> Result<NodeId, ReadError> {
        let text = match self.tree.kind(node) {
            Kind::Text(text) if text.contains(NO_BREAK_SPACE) => {
                let problem =
                    "This key holds a no-break space, which YAML does not take for a space.";
                let location = self.source.locate(bytes);
                let warning = ReadWarning { location, problem: problem.into() };
                self.warnings.push((codes::NO_BREAK_SPACE, warning));
                return Ok(node);
            }
            Kind::Text(_) => return Ok(node),
            Kind::Bool(value) => value.to_string(),
            Kind::Number(number) => number.to_string(),
            Kind::Null => return Err(self.source.error(bytes, "A key cannot be empty or null.")),
            Kind::List(_) | Kind::Map(_) => {
                let error = self.source.error(bytes, "A key cannot be a map or a list.");
                let is_template = self.text().contains("{{");
                return Err(if is_template { error.with_fix(TEMPLATE_FIX) } else { error });
            }
        };
        Ok(self.tree.push(Kind::Text(text.into()), bytes))
    }

    fn merge(
        &mut self,
        entries: &mut Entries<'a>,
        value: NodeId,
        bytes: Range<usize>,
    ) -> Result<(), ReadError> {
        let maps = match self.tree.kind(value) {
            Kind::List(maps) => maps.to_vec(),
            _ => vec![value],
        };
        // The first map of a list wins.
        for map in maps.into_iter().rev() {
            let Kind::Map(merged) = self.tree.kind(map) else {
                return Err(self.source.error(bytes, "<< takes a map or a list of maps."));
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
        entries: &mut Entries<'a>,
        entry: (NodeId, NodeId),
        merged: bool,
        bytes: Range<usize>,
    ) {
        let Kind::Text(name) = self.tree.kind(entry.0) else { return };
        match entries.places.entry(name.clone()) {
            Entry::Vacant(place) => {
                place.insert((entries.list.len(), merged));
                entries.list.push(entry);
            }
            Entry::Occupied(mut place) => {
                let (index, was_merged) = *place.get();
                place.insert((index, merged));
                let earlier = std::mem::replace(&mut entries.list[index], entry).0;
                if !was_merged {
                    let line = self.source.locate(self.tree.bytes(earlier)).start.line;
                    let problem = format!(
                        "The key {name:?} is also set on line {line}, and this overrides it."
                    );
                    let location = self.source.locate(bytes);
                    self.warnings.push((codes::REPEATED_KEY, ReadWarning { location, problem }));
                }
            }
        }
    }
}
