//! Reads `katib-config.yaml` into JSON, as Katib does. A serde reader would not fit in a module.

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Value};

const MAX_DEPTH: usize = 128;
/// Counts the text and nodes after aliases are expanded. A ConfigMap holds at most 1 MiB.
const MAX_SIZE: usize = 1 << 20;

/// The first document.
pub fn parse(text: &str) -> Result<Value, String> {
    let parser = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let mut reader = Reader { parser, anchors: Vec::new(), size: 0, line: 1 };
    let document = reader.node(0).map_err(|fault| format!("{fault}, at line {}", reader.line))?;
    Ok(document.unwrap_or_default())
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Each finished node with its size, by the number of its anchor.
    anchors: Vec<Option<(Value, usize)>>,
    size: usize,
    line: usize,
}

impl<'a> Reader<'a> {
    fn event(&mut self) -> Result<Event<'a>, String> {
        match self.parser.next() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line();
                Err(error.info().into())
            }
            None => Ok(Event::StreamEnd),
        }
    }

    /// The next node, or `None` at the end of its parent.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, String> {
        if depth > MAX_DEPTH {
            return Err(format!("it is nested deeper than {MAX_DEPTH} levels"));
        }
        let size_before = self.size;
        let (value, anchor) = match self.event()? {
            Event::StreamStart | Event::DocumentStart(_) => return self.node(depth),
            Event::Scalar(text, style, anchor, tag) => {
                self.size += text.len();
                let typed =
                    style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                (if typed { plain_scalar(&text) } else { text.into() }, anchor)
            }
            Event::SequenceStart(anchor, _) => {
                let mut items = Vec::new();
                while let Some(item) = self.node(depth + 1)? {
                    items.push(item);
                }
                (Value::Array(items), anchor)
            }
            Event::MappingStart(anchor, _) => (Value::Object(self.mapping(depth + 1)?), anchor),
            Event::Alias(anchor) => {
                let node = self.anchors.get(anchor).and_then(Option::as_ref);
                let (value, size) = node.ok_or("an alias holds itself")?;
                self.size += size;
                (value.clone(), 0)
            }
            _ => return Ok(None),
        };
        self.size += 1;
        if self.size > MAX_SIZE {
            return Err("its aliases expand to more than 1 MiB".into());
        }
        if anchor != 0 {
            self.anchors.resize(self.anchors.len().max(anchor + 1), None);
            self.anchors[anchor] = Some((value.clone(), self.size - size_before));
        }
        Ok(Some(value))
    }

    fn mapping(&mut self, depth: usize) -> Result<Map<String, Value>, String> {
        let mut map = Map::new();
        while let Some(key) = self.node(depth)? {
            let value = self.node(depth)?.unwrap_or_default();
            match key {
                Value::String(key) if key == "<<" => merge(&mut map, value)?,
                Value::String(key) => drop(map.insert(key, value)),
                other => drop(map.insert(other.to_string(), value)),
            }
        }
        Ok(map)
    }
}

/// YAML's merge key: the map's own keys win, and then the earlier source.
fn merge(map: &mut Map<String, Value>, source: Value) -> Result<(), String> {
    match source {
        Value::Array(sources) => sources.into_iter().try_for_each(|source| merge(map, source)),
        Value::Object(entries) => {
            for (key, value) in entries {
                map.entry(key).or_insert(value);
            }
            Ok(())
        }
        _ => Err("<< must be given a map".into()),
    }
}

/// Booleans are YAML 1.1's. Numbers stay text: all that are read here are quantities.
fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => {
            true.into()
        }
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N" => {
            false.into()
        }
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn anchors_merges_and_old_booleans_are_read() {
        let text =
            "\u{feff}a: &base {x: yes, z: 'no'}\r\nb:\r\n  x: off\r\n  <<: *base\r\nc: [*base, ~]";
        let base = json!({"x": true, "z": "no"});
        let expected = json!({"a": base, "b": {"x": false, "z": "no"}, "c": [base, null]});
        assert_eq!(parse(text), Ok(expected));
    }

    #[test]
    fn a_syntax_error_names_its_line() {
        assert!(parse("a: 1\nb: c: d\n").unwrap_err().ends_with("at line 2"));
    }

    #[test]
    fn growth_and_depth_are_bounded() {
        let mut text = String::from("a0: &a0 [text]\n");
        for level in 1..40 {
            text += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
        }
        assert!(parse(&text).unwrap_err().starts_with("its aliases expand to more than 1 MiB"));
        assert!(parse(&"- ".repeat(200)).unwrap_err().starts_with("it is nested deeper than 128"));
        assert!(parse("&a [*a]").unwrap_err().starts_with("an alias holds itself"));
    }
}
