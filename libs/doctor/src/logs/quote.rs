//! A line of a log, made fit to be shown: short, without credentials, and inert.

/// The bytes that are kept before the place of interest, and from it on.
const BEFORE: usize = 160;
const AFTER: usize = 280;
const MASK: &str = "***";
const TOKEN_STARTS: [&str; 11] =
    ["hf_", "ya29.", "AIza", "ghp_", "gho_", "ghs_", "github_pat_", "sk-", "AKIA", "eyJ", "xox"];
const SECRET_NAMES: [&str; 9] =
    ["token", "secret", "password", "passwd", "key", "credential", "signature", "bearer", "basic"];

/// The part of `line` around the byte `at`.
pub(super) fn excerpt(line: &str, at: usize) -> String {
    // Masking comes first, as a cut could take away what marks a credential.
    let (before, after) = (masked(&line[..at]), masked(&line[at..]));
    let start = before.floor_char_boundary(before.len().saturating_sub(BEFORE));
    let end = after.floor_char_boundary(AFTER);
    let dots = |is_cut: bool| if is_cut { "…" } else { "" };
    let text = [dots(start > 0), &before[start..], &after[..end], dots(end < after.len())].concat();
    let inert = |it: char| match it {
        '\t' => " ".into(),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => it.escape_unicode().to_string(),
        _ if it.is_control() => it.escape_default().to_string(),
        _ => it.to_string(),
    };
    text.trim().chars().map(inert).collect()
}

fn masked(text: &str) -> String {
    let is_in_word = |it: char| it.is_alphanumeric() || "_-.+".contains(it);
    let (mut result, mut rest, mut name) = (String::new(), text, "");
    while let Some(start) = rest.find(is_in_word) {
        let gap = &rest[..start];
        result += gap;
        rest = &rest[start..];
        let ends_value = |it: char| it.is_whitespace() || "\"'&".contains(it);
        let word = &rest[..rest.find(|it| !is_in_word(it)).unwrap_or(rest.len())];
        let user =
            gap.ends_with("://").then(|| rest.split(['/', ' ']).next()?.rfind('@')).flatten();
        let hidden = if is_named_secret(name, gap) && !is_scheme(word) {
            rest.find(ends_value).unwrap_or(rest.len())
        } else {
            user.unwrap_or(if is_token(word) { word.len() } else { 0 })
        };
        result += if hidden > 0 { MASK } else { word };
        (name, rest) = if hidden > 0 { ("", &rest[hidden..]) } else { (word, &rest[word.len()..]) };
    }
    result + rest
}

fn is_scheme(word: &str) -> bool {
    word.eq_ignore_ascii_case("bearer") || word == "Basic"
}

/// As in `token=…`, `"api_key": "…`, `--password …` or `Bearer …`.
fn is_named_secret(name: &str, gap: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let is_given = gap.contains([':', '=']) || name.starts_with("--") || is_scheme(name);
    is_given && SECRET_NAMES.iter().any(|it| lower.trim_end_matches("_id").ends_with(it))
}

fn is_token(word: &str) -> bool {
    let is_random = |part: &str| part.len() >= 32 && part.contains(|it: char| it.is_ascii_digit());
    word.len() >= 16 && TOKEN_STARTS.iter().any(|start| word.starts_with(start))
        || word.split(['-', '.', '_']).any(is_random)
}
