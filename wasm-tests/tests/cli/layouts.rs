//! Writes one object in the many ways that people and tools do.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

/// Each choice follows from the seed and the field's path, so two objects that differ in a value
/// give texts that differ in only that value.
pub struct Layout(pub u64);

impl Layout {
    pub fn pick(&self, about: &str, choices: usize) -> usize {
        let mut hasher = DefaultHasher::new();
        (self.0, about).hash(&mut hasher);
        (hasher.finish() % choices as u64) as usize
    }

    pub fn text(&self, object: &Value) -> String {
        let end = ["\n", ""][self.pick("last line", 2)];
        match self.pick("syntax", 8) {
            0 => format!("{object}{end}"),
            1 => format!("{object:#}{end}"),
            _ => {
                let above = "apiVersion: v1\nkind: Namespace\nmetadata: {name: é😀} # 4X4\n---\n";
                let above = ["", "---\n", "# numOfHosts: 2\n\n", above][self.pick("above", 4)];
                format!("{above}{}{end}", self.block(object, "", 0).trim_end())
            }
        }
    }

    pub fn bytes(&self, text: &str) -> Vec<u8> {
        let text = text.replace('\n', ["\n", "\r\n", "\r"][self.pick("line ends", 3)]);
        let marked = format!("\u{feff}{text}");
        match self.pick("encoding", 8) {
            0 => marked.into(),
            1 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            2 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        }
    }

    fn entries<'a>(&self, map: &'a Value, path: &str) -> Vec<(String, &'a str, &'a Value)> {
        let entries = map.as_object().unwrap().iter();
        let mut entries: Vec<_> = entries.map(|(k, v)| (format!("{path}/{k}"), &**k, v)).collect();
        entries.sort_by_key(|(path, ..)| self.pick(&format!("order {path}"), 1000));
        entries
    }

    fn block(&self, map: &Value, path: &str, indent: usize) -> String {
        let (margin, step) = (" ".repeat(indent), 2 + self.pick("step", 3));
        let mut text = String::new();
        for (path, key, value) in self.entries(map, path) {
            let pick = |about: &str, choices| self.pick(&format!("{about} {path}"), choices);
            let comment = ["", "", "", "  # é: 2, 4X4"][pick("comment", 4)];
            text += &format!("{margin}{}:", self.scalar(&key.into(), &format!("key {path}")));
            text += &match value {
                Value::Object(_) if pick("flow", 6) > 0 => {
                    format!("{comment}\n{}", self.block(value, &path, indent + step))
                }
                Value::Array(items) if pick("flow", 6) > 0 => {
                    let dash = indent + step * pick("dash", 2);
                    let items = items.iter().enumerate().map(|(index, item)| {
                        let item = self.block(item, &format!("{path}/{index}"), dash + 2);
                        format!("{}- {}", " ".repeat(dash), item.trim_start())
                    });
                    format!("{comment}\n{}", items.collect::<String>())
                }
                _ => {
                    let gap = [" ", " ", "   "][pick("gap", 3)];
                    format!("{gap}{}{comment}\n", self.flow(value, &path))
                }
            };
            text += ["", "", "", "\n", "# aside\n"][pick("below", 5)];
        }
        text
    }

    fn flow(&self, value: &Value, path: &str) -> String {
        match value {
            Value::Object(_) => {
                let entries = self.entries(value, path).into_iter().map(|(path, key, value)| {
                    let key = self.scalar(&key.into(), &format!("key {path}"));
                    format!("{key}: {}", self.flow(value, &path))
                });
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
            Value::Array(items) => {
                let items = items.iter().map(|item| self.flow(item, &format!("{path}/0")));
                format!("[{}]", items.collect::<Vec<_>>().join(", "))
            }
            scalar => self.scalar(scalar, path),
        }
    }

    fn scalar(&self, value: &Value, path: &str) -> String {
        match (value.as_str(), self.pick(&format!("quotes {path}"), 5)) {
            (Some(text), 0) => format!("'{text}'"),
            (Some(text), 2..) if text.parse::<Value>().is_err() => text.into(),
            _ => value.to_string(),
        }
    }
}
