//! What the kubelet does to a container's `command` and `args` before it runs them.

use serde_json::Value;

/// The words that the container runs. It has one variable, `RATE`.
pub fn argv(container: &Value) -> Vec<String> {
    let words = ["command", "args"].into_iter().filter_map(|key| container[key].as_array());
    words.flatten().map(|word| expand(word.as_str().unwrap())).collect()
}

/// `$$` becomes `$`, `$(RATE)` its value, and any other `$(…)` stays whole.
fn expand(word: &str) -> String {
    let Some((before, after)) = word.split_once('$') else { return word.into() };
    let reference = after.strip_prefix('(').and_then(|inside| inside.split_once(')'));
    let (text, rest) = match reference {
        Some(("RATE", rest)) => ("0.01".into(), rest),
        Some((name, rest)) => (format!("$({name})"), rest),
        None => ("$".into(), after.strip_prefix('$').unwrap_or(after)),
    };
    format!("{before}{text}{}", expand(rest))
}

#[test]
fn expansion_follows_the_container_apis_rules() {
    assert_eq!(expand("$$$$ $(RATE) $$(RATE) $(a $$) $x $( $"), "$$ 0.01 $(RATE) $(a $$) $x $( $");
}
