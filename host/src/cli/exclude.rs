//! The patterns of `--exclude`.

use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};

/// Matches the end of a path, in whole names: `templates`, `charts/*/templates`, `*.tpl.yaml`.
#[derive(Clone, Debug)]
pub struct Exclude(Pattern);

impl Exclude {
    pub fn parse(text: &str) -> Result<Self, String> {
        let pattern = from_here(Path::new(text));
        match Pattern::new(&pattern.to_string_lossy()) {
            Ok(_) if pattern.as_os_str().is_empty() => Err("the pattern names no path".into()),
            Ok(pattern) => Ok(Self(pattern)),
            Err(error) => Err(error.msg.into()),
        }
    }

    pub fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let path = from_here(path);
        let mut rest = path.components();
        while !rest.as_path().as_os_str().is_empty() {
            if self.0.matches_with(&rest.as_path().to_string_lossy(), options) {
                return true;
            }
            rest.next();
        }
        false
    }

    /// Whether it matches the path or a folder on the way to it.
    pub fn covers(&self, path: &Path) -> bool {
        from_here(path).ancestors().any(|each| self.matches(each))
    }
}

/// The path from the current folder, if it is below it, and without `./`.
pub fn from_here(path: &Path) -> PathBuf {
    let here = path.is_absolute().then(std::env::current_dir).and_then(Result::ok);
    let path = here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    path.components().filter(|part| *part != Component::CurDir).collect()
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
