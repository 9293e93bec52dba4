//! Names in which `*` is any text and `?` any character.

use glob::Pattern;

/// No pattern has it, so only a wildcard matches it.
const OTHER: &str = "#";
/// Beyond this many names to try, a pattern is taken to be of use.
const MAX_NAMES: usize = 4096;

pub fn matches(pattern: &str, name: &str) -> bool {
    Pattern::new(pattern).is_ok_and(|glob| glob.matches(name))
}

/// Whether every name that `pattern` matches is matched by one of the `others`.
///
/// The hardest names for them have [`OTHER`] for each wildcard. Once a run of those is longer than
/// a pattern has `?`s, its length no longer matters.
pub fn is_covered(pattern: &str, others: &[&str]) -> bool {
    let longest_run = others.iter().map(|other| other.matches('?').count()).max().unwrap_or(0) + 1;
    let pattern = pattern.replace('?', OTHER);
    let mut parts = pattern.split('*');
    let mut names = Vec::from_iter(parts.next().map(String::from));
    for part in parts {
        if names.len() * (longest_run + 1) > MAX_NAMES {
            return false;
        }
        let runs = || (0..=longest_run).map(|length| OTHER.repeat(length) + part);
        names =
            names.iter().flat_map(|name| runs().map(move |run| format!("{name}{run}"))).collect();
    }
    let others: Vec<Pattern> = others.iter().filter_map(|other| Pattern::new(other).ok()).collect();
    names.iter().all(|name| name.is_empty() || others.iter().any(|other| other.matches(name)))
}
