//! Kubernetes' rules for names and labels.

/// The longest DNS label, label value and label name.
pub const MAX_LABEL_LENGTH: usize = 63;

/// Whether `text` can be a hostname, a subdomain or a namespace.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_LABEL_LENGTH && is_dns_part(text)
}

/// Whether `text` can be the name of most objects.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_part)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_label_name(text)
}

pub fn is_label_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_dns_subdomain(prefix) && is_label_name(name),
        None => is_label_name(text),
    }
}

fn is_dns_part(text: &str) -> bool {
    is_word(text, b"-") && !text.bytes().any(|byte| byte.is_ascii_uppercase())
}

fn is_label_name(text: &str) -> bool {
    text.len() <= MAX_LABEL_LENGTH && is_word(text, b"-_.")
}

/// Letters and digits, with `punctuation` allowed everywhere but at the ends.
fn is_word(text: &str, punctuation: &[u8]) -> bool {
    let bytes = text.as_bytes();
    [bytes.first(), bytes.last()].iter().all(|end| end.is_some_and(u8::is_ascii_alphanumeric))
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostnames_are_stricter_than_label_values() {
        for text in ["Tpu", "a_b", "a.b", ""] {
            assert!(is_label_value(text) && !is_dns_label(text), "{text}");
        }
        for text in ["-a", "a-", "a,b=c", "é", &"a".repeat(64)] {
            assert!(!is_label_value(text) && !is_dns_label(text), "{text}");
        }
        assert!(is_dns_label(&"a".repeat(63)));
    }

    #[test]
    fn a_label_key_has_at_most_one_prefix() {
        assert!(is_label_key("ray.io/cluster") && is_label_key("replicaIndex"));
        assert!(!is_label_key("a/b/c") && !is_label_key("/a") && !is_label_key(""));
    }
}
