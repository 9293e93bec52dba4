//! The patterns of `--exclude`.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::paths::{absolute, from_here};

/// Matches the end of a path, in whole names: `templates`, `charts/*/templates`, `*.tpl.yaml`.
#[derive(Clone, Debug)]
pub struct Exclude {
    pattern: Pattern,
    /// The project's folder, if its file has the pattern. The names above it do not count.
    root: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("the pattern names no path")]
    Empty,
    #[error("{0}")]
    Malformed(&'static str),
}

impl Exclude {
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        let pattern = from_here(Path::new(text));
        match Pattern::new(&pattern.to_string_lossy()) {
            Ok(_) if pattern.as_os_str().is_empty() => Err(PatternError::Empty),
            Ok(pattern) => Ok(Self { pattern, root: None }),
            Err(error) => Err(PatternError::Malformed(error.msg)),
        }
    }

    #[must_use]
    pub fn within(self, root: &Path) -> Self {
        Self { root: Some(root.into()), ..self }
    }

    pub fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let path = match &self.root {
            Some(root) => absolute(path).strip_prefix(root).map(Path::to_owned).unwrap_or_default(),
            None => from_here(path),
        };
        let mut rest = path.components();
        while !rest.as_path().as_os_str().is_empty() {
            if self.pattern.matches_with(&rest.as_path().to_string_lossy(), options) {
                return true;
            }
            rest.next();
        }
        false
    }

    /// Whether it matches the path or a folder on the way to it.
    pub fn covers(&self, path: &Path) -> bool {
        let path = if self.root.is_some() { absolute(path) } else { from_here(path) };
        path.ancestors().any(|each| self.matches(each))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_names_at_any_depth() {
        let path = Path::new("./charts/a/templates/job.yaml");
        let covers = |pattern: &str| Exclude::parse(pattern).unwrap().covers(path);
        for pattern in
            ["templates", "templates/", "./charts", "charts/*/templates", "**/a/**", "j*"]
        {
            assert!(covers(pattern), "{pattern}");
        }
        for pattern in ["template", "charts/*.yaml", "plates", "/charts"] {
            assert!(!covers(pattern), "{pattern}");
        }
    }
}
