//! Parts of sentences.

/// Others' messages can be of any length.
const MAX_QUOTE_BYTES: usize = 1000;

pub(crate) fn count(amount: usize, noun: &str) -> String {
    slicegate_tpu::count(amount as u64, noun)
}

/// The first few items, and how many more there are.
pub(crate) fn some_of<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    first_of(items.len() as u64, items)
}

/// [`some_of`], for items that are too many to go through.
pub(crate) fn first_of<T: ToString>(total: u64, items: impl IntoIterator<Item = T>) -> String {
    let shown: Vec<_> = items.into_iter().take(8).map(|item| item.to_string()).collect();
    match total - shown.len() as u64 {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Another program's message, in quotes and on one line.
pub(crate) fn quoted(message: &str) -> String {
    let kept = &message[..message.floor_char_boundary(MAX_QUOTE_BYTES)];
    let words: Vec<_> = kept.split_whitespace().collect();
    let rest = if kept.len() < message.len() { "…" } else { "" };
    format!("“{}{rest}”", words.join(" ").trim_end_matches('.'))
}

pub(crate) fn date(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).map(|time| time.to_string()).unwrap_or_default()
}

/// Such as `12m` or `3d4h`, as kubectl gives an age.
pub fn duration(seconds: i64) -> String {
    let (minutes, hours, days) = (seconds / 60, seconds / 3600, seconds / 86_400);
    let rest =
        |amount: i64, unit| if amount == 0 { String::new() } else { format!("{amount}{unit}") };
    match seconds {
        86_400.. => format!("{days}d{}", rest(hours % 24, "h")),
        3600.. => format!("{hours}h{}", rest(minutes % 60, "m")),
        120.. => format!("{minutes}m"),
        _ => format!("{}s", seconds.max(0)),
    }
}
