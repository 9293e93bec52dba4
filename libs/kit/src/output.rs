//! The JSON that a module sends. All goes through one writer, as each kind of writer adds a
//! serializer to the module.

use std::io;

use serde::Serialize;
use serde_json::Value;

pub(crate) struct Output(Vec<u8>);

impl Output {
    pub fn new() -> Self {
        Self(Vec::with_capacity(4096))
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    pub fn serialize(&mut self, value: &(impl Serialize + ?Sized)) -> serde_json::Result<()> {
        serde_json::to_writer(self, value)
    }

    #[inline(always)]
    pub fn push(&mut self, json: &str) {
        self.push_bytes(json.as_bytes());
    }

    /// Most writes are one byte of punctuation, and in Wasm a copy costs a call to the host.
    #[inline(always)]
    fn push_bytes(&mut self, bytes: &[u8]) {
        match bytes {
            [byte] => self.0.push(*byte),
            _ => self.0.extend_from_slice(bytes),
        }
    }

    /// Ends a list or a map, each of whose items was followed by a comma.
    pub fn close(&mut self, bracket: &str) {
        self.0.pop_if(|last| *last == b',');
        self.push(bracket);
    }

    /// Takes back the end of a map that has entries, for one more.
    pub fn reopen(&mut self) {
        self.0.pop();
        self.push(",");
    }

    /// As [`Self::serialize`], with [`Self::string`] for its texts.
    pub fn value(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                self.push("[");
                for item in items {
                    self.value(item);
                    self.push(",");
                }
                self.close("]");
            }
            Value::Object(map) => {
                self.push("{");
                for (key, item) in map {
                    self.string(key);
                    self.push(":");
                    self.value(item);
                    self.push(",");
                }
                self.close("}");
            }
            // A write to memory cannot fail.
            scalar => _ = self.serialize(scalar),
        }
    }

    /// serde looks at a text byte by byte, and a list of peers has thousands that need no escape.
    pub fn string(&mut self, text: &str) {
        if needs_escapes(text.as_bytes()) {
            _ = self.serialize(text);
            return;
        }
        self.push("\"");
        self.push(text);
        self.push("\"");
    }
}

fn needs_escapes(text: &[u8]) -> bool {
    const EACH: u64 = u64::MAX / 255;
    let has_below = |word: u64, bound: u64| word.wrapping_sub(EACH * bound) & !word & EACH << 7;
    let has = |word: u64, byte: u8| has_below(word ^ (EACH * u64::from(byte)), 1);
    let (words, rest) = text.as_chunks();
    let mut words = words.iter().map(|word| u64::from_ne_bytes(*word));
    words.any(|word| has_below(word, 0x20) | has(word, b'"') | has(word, b'\\') != 0)
        || rest.iter().any(|byte| matches!(byte, ..0x20 | b'"' | b'\\'))
}

impl io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.push_bytes(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_written_as_serde_writes_it_with_any_character_at_any_place() {
        for (odd, place) in ('\0'..='\u{2ff}').flat_map(|it| (0..20).map(move |at| (it, at))) {
            let text = format!("{}{odd}{}", "a".repeat(place), ",".repeat(19 - place));
            let value = json!({&text: [text, 1.5, null, {}, [], [true]], "z": {"b": -1}});
            let mut output = Output::new();
            output.value(&value);
            assert_eq!(String::from_utf8(output.into_bytes()).unwrap(), value.to_string());
        }
    }
}
