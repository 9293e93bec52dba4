use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde_json::Value;

const NANOS_PER_UNIT: i128 = 1_000_000_000;
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// A Kubernetes resource quantity such as `4`, `4000m`, `1.5Gi` or `4e0`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    nanos: i128,
    /// Written with a suffix such as `Mi`. It plays no part in comparisons.
    is_binary: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuantityError {
    Malformed,
    TooLarge,
}

impl fmt::Display for QuantityError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "not a quantity",
            Self::TooLarge => "too large for a quantity",
        })
    }
}

impl std::error::Error for QuantityError {}

impl Quantity {
    /// Reads a JSON string or number; the API server takes both.
    pub fn from_json(value: &Value) -> Result<Self, QuantityError> {
        match value {
            Value::String(text) => text.trim().parse(),
            Value::Number(number) => number.to_string().parse(),
            _ => Err(QuantityError::Malformed),
        }
    }

    /// The amount in billionths, which is the finest that Kubernetes keeps.
    pub fn nanos(self) -> i128 {
        self.nanos
    }

    /// The amount, if it is a whole number.
    pub fn whole(self) -> Option<i64> {
        let exact = self.nanos % NANOS_PER_UNIT == 0;
        i64::try_from(self.nanos / NANOS_PER_UNIT).ok().filter(|_| exact)
    }

    /// A sum is written like its first term.
    #[must_use]
    /// It is shown with a suffix such as `Gi` where it is a whole number of `Mi`.
    pub fn from_nanos(nanos: i128) -> Self {
        Self { nanos, is_binary: nanos % (NANOS_PER_UNIT << 20) == 0 }
    }

    pub fn plus(self, other: Self) -> Self {
        let is_binary = if self.nanos == 0 { other.is_binary } else { self.is_binary };
        Self { nanos: self.nanos.saturating_add(other.nanos), is_binary }
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Quantity {}

impl fmt::Display for Quantity {
    /// A whole number with the largest suffix that loses nothing.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut number, step, mut suffixes): (_, _, &[&str]) = match self.nanos {
            0 => return f.write_str("0"),
            nanos if self.is_binary && nanos % NANOS_PER_UNIT == 0 => {
                (nanos / NANOS_PER_UNIT, 1024, &BINARY_SUFFIXES)
            }
            nanos => (nanos, 1000, &DECIMAL_SUFFIXES),
        };
        while number % step == 0 && suffixes.len() > 1 {
            (number, suffixes) = (number / step, &suffixes[1..]);
        }
        write!(f, "{number}{}", suffixes[0])
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.');
        let (number, suffix) = unsigned.split_at(end.unwrap_or(unsigned.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') {
            return Err(QuantityError::Malformed);
        }
        let fraction = fraction.trim_end_matches('0');
        let (multiplier, exponent) = scale(suffix).ok_or(QuantityError::Malformed)?;
        let digits = whole.bytes().chain(fraction.bytes()).try_fold(0_i128, |sum, digit| {
            sum.checked_mul(10)?.checked_add(i128::from(digit - b'0'))
        });
        let shift = i64::from(exponent) + 9 - fraction.len() as i64;
        let nanos = digits
            .and_then(|digits| times_ten_to(digits.checked_mul(multiplier)?, shift))
            .ok_or(QuantityError::TooLarge)?;
        let nanos = if text.starts_with('-') { -nanos } else { nanos };
        Ok(Self { nanos, is_binary: multiplier > 1 })
    }
}

/// A suffix as a multiplier and a power of ten.
fn scale(suffix: &str) -> Option<(i128, i32)> {
    let position = |units: &[&str]| units.iter().position(|unit| *unit == suffix);
    if let Some(step) = position(&BINARY_SUFFIXES) {
        return Some((1 << (10 * step), 0));
    }
    if let Some(step) = position(&DECIMAL_SUFFIXES) {
        return Some((1, 3 * step as i32 - 9));
    }
    Some((1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?))
}

/// Rounds up, as Kubernetes does.
fn times_ten_to(value: i128, exponent: i64) -> Option<i128> {
    let power = u32::try_from(exponent.unsigned_abs()).ok().and_then(|n| 10_i128.checked_pow(n));
    match power {
        _ if value == 0 => Some(0),
        power if exponent >= 0 => value.checked_mul(power?),
        Some(power) => Some((value - 1) / power + 1),
        None => Some(1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_four_is_four() {
        for text in ["4", "+4", "4.", "4.0", "04", "4000m", "0.004k", "4e0", "40E-1", ".4e1"] {
            assert_eq!(text.parse::<Quantity>().unwrap().whole(), Some(4), "{text}");
        }
    }

    #[test]
    fn suffixes_scale_and_small_amounts_round_up() {
        let nanos = |text: &str| text.parse::<Quantity>().unwrap().nanos();
        assert_eq!(nanos("1.5Ki"), 1536 * NANOS_PER_UNIT);
        assert_eq!(nanos("-250m"), -250_000_000);
        assert_eq!(nanos("1e-400"), 1);
        assert_eq!("3500m".parse::<Quantity>().unwrap().whole(), None);
    }

    #[test]
    fn nonsense_and_overflow_are_told_apart() {
        for text in ["", "four", "4 chips", "4K", "1.2.3", "4e", "--4", "0x4"] {
            assert_eq!(text.parse::<Quantity>(), Err(QuantityError::Malformed), "{text}");
        }
        assert_eq!("1e400".parse::<Quantity>(), Err(QuantityError::TooLarge));
    }
}
