/// Where a program leaves its metrics.
pub struct MetricsPath {
    /// The file or folder that the collector reads.
    pub path: String,
    /// The folder that both containers mount. It holds the markers too.
    pub folder: String,
}

impl MetricsPath {
    pub fn standard_output() -> Self {
        Self { path: "/var/log/katib/metrics.log".into(), folder: "/var/log/katib".into() }
    }

    /// The path is cleaned: the collector derives the folder from it twice, once as written and
    /// once cleaned, and looks for both in the wrapper's command line.
    pub fn file(written: &str) -> Result<Self, &'static str> {
        if written.ends_with('/') {
            return Err("is a folder and not a file");
        }
        let path = clean(written);
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
        Self { path, folder }.checked(written)
    }

    pub fn folder(written: &str) -> Result<Self, &'static str> {
        Self { path: written.into(), folder: written.into() }.checked(written)
    }

    fn checked(self, written: &str) -> Result<Self, &'static str> {
        if !written.starts_with('/') {
            Err("is not an absolute path")
        } else if written.contains('\0') {
            Err("holds a NUL character")
        } else if clean(&self.folder).is_empty() {
            Err("would put the metrics volume over the whole image, at /")
        } else {
            Ok(self)
        }
    }
}

/// The path without `.`, `..` and empty parts. The root is the empty string.
pub fn clean(path: &str) -> String {
    let mut cleaned = String::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => cleaned.truncate(cleaned.rfind('/').unwrap_or(0)),
            name => cleaned.extend(["/", name]),
        }
    }
    cleaned
}
