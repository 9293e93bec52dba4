use std::time::Duration;

const UNITS: [(&str, f64); 8] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("µs", 1e3),
    ("μs", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("m", 60e9),
    ("h", 3600e9),
];

/// Reads a duration as Go writes it, such as `30s` or `1h30m`. Negative ones are refused.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let malformed = || "expected a duration with a unit, such as 500ms, 30s or 1h30m".to_owned();
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let mut nanos = 0.0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c)).ok_or_else(malformed)?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit).ok_or_else(malformed)?;
        nanos += number.parse::<f64>().map_err(|_| malformed())? * scale;
        rest = tail;
        if rest.is_empty() {
            break;
        }
    }
    match nanos < i64::MAX as f64 {
        true => Ok(Duration::from_nanos(nanos.round() as u64)),
        false => Err("expected a duration of at most 292 years".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_spellings_are_read() {
        for (text, millis) in
            [("0", 0), ("0s", 0), ("250ms", 250), ("1.5s", 1500), ("+1h30m", 5_400_000)]
        {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        assert_eq!(parse_duration("7µs"), Ok(Duration::from_micros(7)));
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "30", "s", "-1s", "1d", "1 s", "1s2", "1..5s", ".s", "1S", "1e3s"] {
            assert!(parse_duration(text).unwrap_err().contains("such as"), "{text}");
        }
        assert!(parse_duration("9999999999h").unwrap_err().contains("292 years"));
    }
}
