//! Repeated measurements, and the tables that show them.

use std::fmt;

/// Stands for a figure of a peer that crashed in every round.
const NONE: &str = "none";

#[derive(Clone, Default)]
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn push(&mut self, value: f64) {
        self.0.insert(self.0.partition_point(|other| *other < value), value);
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let index = (self.0.len().saturating_sub(1) as f64 * share).round() as usize;
        self.0.get(index).copied().unwrap_or(f64::NAN)
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn over(&self, other: &Self) -> String {
        match self.0.is_empty() || other.0.is_empty() {
            true => NONE.into(),
            false => format!("{:.2}×", self.median() / other.median()),
        }
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

impl fmt::Display for Samples {
    /// The median, then the least and the greatest.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str(NONE);
        }
        let [middle, least, most] = [0.5, 0.0, 1.0].map(|share| self.quantile(share));
        let places = [100.0, 10.0].iter().filter(|bound| middle < **bound).count();
        write!(f, "{middle:.places$} ({least:.places$}–{most:.places$})")
    }
}

/// A Markdown table.
pub fn table<const N: usize>(
    head: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let lines = [head.map(String::from), ["---"; N].map(String::from)].into_iter().chain(rows);
    lines.map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_without_samples_is_no_number() {
        let (some, none) = (Samples::from_iter([3.0, 1.0, 2.0]), Samples::default());
        assert_eq!([some.to_string(), some.over(&some)], ["2.00 (1.00–3.00)", "1.00×"]);
        assert_eq!([none.to_string(), none.over(&some), some.over(&none)], ["none"; 3]);
    }
}
