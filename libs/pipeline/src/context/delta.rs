//! An object's JSON, as its differences from another's. The pods of a plan differ in a few names,
//! and whole they would take more than a gigabyte at its limit.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub struct Delta {
    base: Arc<str>,
    /// Each part of the base that differs, and where its replacement ends in `replacements`.
    changes: Box<[(Range<usize>, usize)]>,
    replacements: Box<str>,
}

impl Delta {
    /// `json` becomes the base if it is not much like the last one.
    pub fn new(json: &str, base: &mut Arc<str>) -> Self {
        Self::between(base, json).unwrap_or_else(|| {
            *base = json.into();
            Self { base: base.clone(), changes: [].into(), replacements: "".into() }
        })
    }

    /// After each difference, both texts go on from their next quote.
    fn between(base: &Arc<str>, json: &str) -> Option<Self> {
        let (mut changes, mut replacements, mut theirs, mut ours) = (vec![], String::new(), 0, 0);
        loop {
            let same = common_prefix(&base[theirs..], &json[ours..]);
            (theirs, ours) = (theirs + same, ours + same);
            if (theirs, ours) == (base.len(), json.len()) {
                let (changes, replacements) = (changes.into(), replacements.into());
                return Some(Self { base: base.clone(), changes, replacements });
            }
            let next_quote = |text: &str, at| text[at..].find('"').map_or(text.len(), |it| at + it);
            let (their_end, our_end) = match (theirs == base.len(), ours == json.len()) {
                (false, false) => (next_quote(base, theirs), next_quote(json, ours)),
                _ => (base.len(), json.len()),
            };
            replacements.push_str(&json[ours..our_end]);
            changes.push((theirs..their_end, replacements.len()));
            if replacements.len() + size_of_val(changes.as_slice()) > json.len() / 2 {
                return None;
            }
            (theirs, ours) = (their_end, our_end);
        }
    }

    pub fn json(&self) -> Cow<'_, str> {
        if self.changes.is_empty() {
            return Cow::Borrowed(&self.base);
        }
        let mut json = String::with_capacity(self.base.len() + self.replacements.len());
        let (mut theirs, mut ours) = (0, 0);
        for (replaced, end) in &self.changes {
            json.extend([&self.base[theirs..replaced.start], &self.replacements[ours..*end]]);
            (theirs, ours) = (replaced.end, *end);
        }
        Cow::Owned(json + &self.base[theirs..])
    }
}

fn common_prefix(left: &str, right: &str) -> usize {
    let words = |text| str::as_bytes(text).as_chunks::<16>().0;
    let whole = 16 * words(left).iter().zip(words(right)).take_while(|(a, b)| a == b).count();
    let rest = left.bytes().zip(right.bytes()).skip(whole).take_while(|(a, b)| a == b).count();
    left.floor_char_boundary(whole + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pod(name: &str, tail: &str) -> String {
        format!(r#"{{"name":"{name}","spec":"{}","host":"{name}"{tail}}}"#, "same ".repeat(80))
    }

    #[test]
    fn every_text_comes_back_whatever_went_before_it() {
        let names = ["a", "", "ab-10", "é", "è", r#"a\"b"#];
        let pods = names.iter().flat_map(|name| ["", r#","more":[1]"#].map(|tail| pod(name, tail)));
        let texts: Vec<_> = pods.chain(["", "{}", "\""].map(String::from)).collect();
        for (first, second) in texts.iter().flat_map(|it| texts.iter().map(move |next| (it, next)))
        {
            let mut base = Arc::default();
            let stored = [first, second].map(|json| Delta::new(json, &mut base));
            assert_eq!([stored[0].json(), stored[1].json()], [first.as_str(), second]);
        }
    }

    #[test]
    fn a_sibling_takes_only_its_differences() {
        let mut base = Arc::default();
        let [first, second] = ["w-9", "w-10"].map(|name| Delta::new(&pod(name, ""), &mut base));
        assert!(Arc::ptr_eq(&first.base, &second.base));
        assert_eq!(&*second.replacements, "1010");
    }
}
