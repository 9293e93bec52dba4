//! Cuts an example to what tells it from its twin. No object is cut to its title alone.

use similar::{ChangeTag, TextDiff};

/// Lines that say what a workload asks for and where it runs, without which a fault makes no sense.
const LANDMARKS: [&str; 4] =
    ["gke-tpu-accelerator:", "gke-tpu-topology:", "google.com/tpu:", "nodeName:"];
/// Cutting an object of at most this many lines would save little.
const SHORT_LINES: usize = 14;

/// The lines of one YAML document.
struct ExampleDocument<'a>(Vec<&'a str>);

/// The objects that differ from those of `other`, and the names of the rest. The first of two
/// examples also sets the scene, and the second shows only what changed.
pub(crate) fn excerpt(text: &str, other: &str, is_first: bool) -> String {
    let (own, others) = (ExampleDocument::all_in(text), ExampleDocument::all_in(other));
    let differences = own.iter().enumerate().map(|(index, document)| {
        let is_twin = |(at, twin): &(usize, &ExampleDocument)| {
            if own.len() == others.len() { *at == index } else { twin.title() == document.title() }
        };
        document.differences(others.iter().enumerate().find(is_twin).map(|(_, twin)| twin))
    });
    let differences: Vec<_> = differences.collect();
    // A value that clashes with its like in another object needs both.
    let changed = own.iter().zip(&differences).filter(|(_, marks)| marks.contains(&false));
    let changed: Vec<_> = changed
        .flat_map(|(document, marks)| document.marked(marks).map(|line| (document.kind(), line)))
        .collect();

    let (mut shown, mut named) = (Vec::new(), Vec::new());
    for (document, mut marks) in own.iter().zip(differences) {
        if is_first && !marks.contains(&true) {
            let clashes = |line| changed.contains(&(document.kind(), line)) && !is_title(line);
            marks = document.0.iter().map(|line| clashes(*line)).collect();
        }
        if marks.contains(&true) || own.len() == 1 {
            shown.push(document.cut(marks, is_first));
        } else {
            named.push(document.title());
        }
    }
    let mut text = shown.join("---\n");
    if !named.is_empty() && (is_first || shown.is_empty()) {
        let lead = if shown.is_empty() { "It holds" } else { "It also holds" };
        text += &format!("# {lead}: {}\n", named.join(", "));
    }
    text
}

fn is_title(line: &str) -> bool {
    ["apiVersion:", "kind:", "metadata:", "  name:", "spec:"]
        .iter()
        .any(|key| line.starts_with(key))
}

impl<'a> ExampleDocument<'a> {
    fn all_in(text: &'a str) -> Vec<Self> {
        let lines: Vec<_> = text.lines().collect();
        let documents = lines.split(|line| *line == "---").filter(|lines| !lines.is_empty());
        documents.map(|lines| Self(lines.to_vec())).collect()
    }

    fn kind(&self) -> &'a str {
        self.0.iter().find_map(|line| line.strip_prefix("kind: ")).unwrap_or("an object")
    }

    fn name_line(&self) -> Option<usize> {
        let first = self.0.iter().position(|line| *line == "metadata:")? + 1;
        let mut metadata = self.0[first..].iter().take_while(|line| line.starts_with(' '));
        metadata.position(|line| line.starts_with("  name: ")).map(|offset| first + offset)
    }

    /// Such as `Pod w0`.
    fn title(&self) -> String {
        let name = self.name_line().map_or("", |index| &self.0[index]["  name:".len()..]);
        [self.kind(), name].concat()
    }

    fn marked(&self, marks: &[bool]) -> impl Iterator<Item = &'a str> {
        self.0.iter().zip(marks).filter(|(_, is_marked)| **is_marked).map(|(line, _)| *line)
    }

    /// For each line, whether the twin lacks it.
    fn differences(&self, twin: Option<&ExampleDocument>) -> Vec<bool> {
        let Some(twin) = twin else { return vec![true; self.0.len()] };
        let (mut marks, mut next) = (vec![false; self.0.len()], 0);
        let [text, other] = [&self.0, &twin.0].map(|lines| lines.join("\n") + "\n");
        for change in TextDiff::from_lines(&text, &other).iter_all_changes() {
            match change.tag() {
                ChangeTag::Equal => next += 1,
                ChangeTag::Delete => (marks[next], next) = (true, next + 1),
                // What is absent shows as the place where it is missing.
                ChangeTag::Insert => marks[next.saturating_sub(1)] = true,
            }
        }
        marks
    }

    /// The marked lines, under the object's title and the keys that lead to them.
    fn cut(&self, mut marks: Vec<bool>, is_first: bool) -> String {
        let name = self.name_line();
        let says_little = self.marked(&marks).all(is_title);
        for (index, line) in self.0.iter().enumerate() {
            let is_landmark = LANDMARKS.iter().any(|landmark| line.contains(landmark));
            marks[index] |= line.starts_with("kind:")
                || name == Some(index)
                || is_landmark && (is_first || says_little);
        }
        self.mark_ancestors(&mut marks);
        let is_short = is_first && self.0.len() <= SHORT_LINES;
        if is_short || self.marked(&marks).all(is_title) || !marks.contains(&false) {
            return self.0.join("\n") + "\n";
        }
        self.marked(&marks).chain(["# ...\n"]).collect::<Vec<_>>().join("\n")
    }

    fn mark_ancestors(&self, marks: &mut [bool]) {
        let mut depth = 0;
        for (line, is_marked) in self.0.iter().zip(marks).rev() {
            let own = line.len() - line.trim_start_matches(' ').len();
            // A dash may stand in the column of its list's key, and is still below it.
            let own = 2 * own + usize::from(line.trim_start().starts_with("- "));
            if *is_marked || own < depth {
                (*is_marked, depth) = (true, own);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Detail;

    #[test]
    fn an_excerpt_has_the_changed_lines_under_their_keys() {
        let text = |n: u8| {
            format!("kind: A\nx: 1\nspec:\n  l:\n  - a: 1\n  - b: 1\n    c: 1\n    n: {n}\n")
        };
        let expected = "kind: A\nspec:\n  l:\n  - b: 1\n    n: 2\n# ...\n";
        assert_eq!(excerpt(&text(2), &text(4), false), expected);
    }

    #[test]
    fn an_object_that_clashes_is_shown_and_the_rest_are_named() {
        let pod = |name: &str, id: u8| format!("kind: Pod\nmetadata:\n  name: {name}\nid: {id}\n");
        let text = |id| [pod("a", 0), pod("b", id), pod("c", 2)].join("---\n");
        let expected = format!("{}---\n{}# It also holds: Pod c\n", pod("a", 0), pod("b", 0));
        assert_eq!(excerpt(&text(0), &text(1), true), expected);
    }

    #[test]
    fn no_page_cuts_an_object_to_its_title() {
        for code in crate::names() {
            let markdown = crate::page(code).unwrap().markdown(Detail::UpTo(8));
            for block in markdown.split("```").skip(1).step_by(2) {
                for document in ExampleDocument::all_in(block.trim_start_matches("yaml\n")) {
                    let is_cut = document.0.contains(&"# ...");
                    let says_more = |line: &&str| !is_title(line) && !line.starts_with('#');
                    assert!(!is_cut || document.0.iter().any(says_more), "{code}: {block}");
                }
            }
        }
    }
}
