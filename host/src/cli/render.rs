//! Runs the user's own `helm` or `kubectl`. No other program can be named, and no flag.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use slicegate_manifests::{ReadError, ReadErrorKind, Source};

use super::kustomize;
use super::paths::shown;

/// A chart with its values, or an overlay. Its paths are absolute, and without links.
#[derive(Clone)]
pub struct Rendering {
    pub folder: PathBuf,
    /// `None` for an overlay.
    pub helm_values: Option<Vec<PathBuf>>,
    /// For the objects that name none.
    pub namespace: Option<String>,
}

impl Rendering {
    /// The file that stands for it.
    pub fn file(&self) -> PathBuf {
        let file = match self.helm_values {
            Some(_) => Some(self.folder.join("Chart.yaml")).filter(|file| file.is_file()),
            None => kustomize::file_in(&self.folder),
        };
        file.unwrap_or_else(|| self.folder.clone())
    }

    /// `charts/train with envs/dev.yaml`.
    pub fn title(&self) -> String {
        let values: Vec<_> = self.helm_values.iter().flatten().map(|path| shown(path)).collect();
        let with = if values.is_empty() { "" } else { " with " };
        format!("{}{with}{}", shown(&self.folder), values.join(", "))
    }

    pub fn run(&self) -> Result<Source, ReadError> {
        let name = shown(&self.file());
        let mut command = self.command();
        let program = command.get_program().display().to_string();
        let failure = |problem| ReadError::new(ReadErrorKind::Io, &name, problem);
        let cannot = format!("{program} cannot render {}", self.title());
        let output = command.stdin(Stdio::null()).output().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => failure(format!("{cannot}: it is not on PATH."))
                .with_fix(format!("Install {program}.")),
            _ => failure(format!("{cannot}: {cause}.")),
        })?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            return Err(failure(format!("{cannot} ({}).\n{}", output.status, message.trim())));
        }
        let source = Source::decode(&name, output.stdout)?;
        if source.manifests().next().is_none() {
            let problem = format!("{program} made no objects of {}.", self.title());
            return Err(ReadError::new(ReadErrorKind::Untyped, &name, problem));
        }
        Ok(source)
    }

    fn command(&self) -> Command {
        let Some(values) = &self.helm_values else {
            let mut kubectl = Command::new("kubectl");
            kubectl.arg("kustomize").arg(&self.folder);
            return kubectl;
        };
        let mut helm = Command::new("helm");
        helm.arg("template").arg(&self.folder).args(values.iter().map(|path| values_flag(path)));
        helm.args(self.namespace.iter().map(|name| format!("--namespace={name}")));
        helm
    }
}

/// Helm reads the flag as a row of CSV, so a comma in a path would start another path or a URL.
fn values_flag(path: &Path) -> OsString {
    let path = path.to_string_lossy();
    if path.contains([',', '"', '\n']) {
        format!("--values=\"{}\"", path.replace('"', "\"\"")).into()
    } else {
        format!("--values={path}").into()
    }
}
