use std::fmt;
use std::str::FromStr;

/// The shape of a slice, such as `4x4` or `2x2x2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topology {
    dimensions: Vec<u64>,
    chips: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TopologyError {
    /// It would be right if spelled as GKE spells it.
    Misspelled(Topology),
    Malformed,
    Overflow,
}

impl Topology {
    fn new(dimensions: Vec<u64>) -> Result<Self, TopologyError> {
        let chips = dimensions.iter().try_fold(1_u64, |product, side| product.checked_mul(*side));
        Ok(Self { chips: chips.ok_or(TopologyError::Overflow)?, dimensions })
    }

    pub fn dimensions(&self) -> &[u64] {
        &self.dimensions
    }

    pub fn chips(&self) -> u64 {
        self.chips
    }
}

impl FromStr for Topology {
    type Err = TopologyError;

    /// A selector is compared with a node's label as text, so only GKE's spelling is accepted.
    fn from_str(text: &str) -> Result<Self, TopologyError> {
        let sides = text.split(['x', 'X', '×', '*']).map(|side| {
            let side = side.trim();
            let is_positive = side.bytes().all(|byte| byte.is_ascii_digit())
                && side.bytes().any(|byte| byte != b'0');
            match is_positive {
                true => side.parse().map_err(|_| TopologyError::Overflow),
                false => Err(TopologyError::Malformed),
            }
        });
        let topology = Self::new(sides.collect::<Result<_, _>>()?)?;
        match topology.to_string() == text {
            true => Ok(topology),
            false => Err(TopologyError::Misspelled(topology)),
        }
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, side) in self.dimensions.iter().enumerate() {
            write!(f, "{}{side}", if index == 0 { "" } else { "x" })?;
        }
        Ok(())
    }
}

impl fmt::Display for TopologyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Misspelled(right) => write!(f, "matches no node, as GKE spells it {right}"),
            Self::Malformed => f.write_str("is not positive whole numbers joined by \"x\""),
            Self::Overflow => f.write_str("overflows when multiplied out"),
        }
    }
}

impl std::error::Error for TopologyError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chips_are_the_product() {
        assert_eq!("16x16x24".parse::<Topology>().unwrap().chips(), 6144);
    }

    #[test]
    fn other_spellings_suggest_the_right_one() {
        for text in ["4X4", "4 x 4", " 4x4", "4×4", "4*4", "04x4"] {
            let right = "4x4".parse().unwrap();
            assert_eq!(text.parse::<Topology>(), Err(TopologyError::Misspelled(right)), "{text}");
        }
    }

    #[test]
    fn zero_negative_and_huge_sides_are_refused() {
        for text in ["", "x", "4x", "0x4", "-2x-2", "+2x2", "2.0x2", "v6e-16"] {
            assert_eq!(text.parse::<Topology>(), Err(TopologyError::Malformed), "{text}");
        }
        for text in ["4294967296x4294967296", "99999999999999999999x1"] {
            assert_eq!(text.parse::<Topology>(), Err(TopologyError::Overflow), "{text}");
        }
    }
}
