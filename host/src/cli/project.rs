//! `.slicegate.yaml`: the flags that a repository always wants, and what it renders.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use slicegate_kit::FieldPath;
use slicegate_manifests::{ReadError, ReadErrorKind, Source, read_config};

use super::cluster::parse_namespace;
use super::exclude::Exclude;
use super::render::Rendering;
use super::{input, paths};

pub const FILE_NAME: &str = ".slicegate.yaml";

/// Its paths are absolute.
#[derive(Default)]
pub struct Project {
    /// The folder of the file, or else the current one.
    pub root: PathBuf,
    pub settings: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub namespace: Option<String>,
    pub exclude: Vec<Exclude>,
    pub ignore: Vec<String>,
    pub deny_warnings: bool,
    pub render: Vec<Rendering>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct ProjectFile {
    settings: Option<PathBuf>,
    config: Option<PathBuf>,
    namespace: Option<String>,
    exclude: Vec<String>,
    ignore: Vec<String>,
    deny_warnings: bool,
    render: Vec<RenderEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RenderEntry {
    helm: Option<PathBuf>,
    values: Vec<PathBuf>,
    namespace: Option<String>,
    kustomize: Option<PathBuf>,
}

impl Project {
    /// The nearest in the current folder or above, unless it is to be left aside.
    pub fn find(is_wanted: bool) -> Result<Self> {
        let here = std::env::current_dir().context("cannot tell the current folder")?;
        let has_file =
            |folder: &&Path| is_wanted && folder.join(FILE_NAME).symlink_metadata().is_ok();
        let Some(root) = here.ancestors().find(has_file) else {
            return Ok(Self { root: here, ..Self::default() });
        };
        let (name, bytes) = input::read(&paths::from_here(&root.join(FILE_NAME)))?;
        let file = read_config(&name, &bytes)?;
        Ok(ProjectReader { root, source: Source::decode(&name, bytes)? }.check(file)?)
    }
}

struct ProjectReader<'a> {
    root: &'a Path,
    source: Source,
}

impl ProjectReader<'_> {
    fn check(&self, file: ProjectFile) -> Result<Project, ReadError> {
        let at = |key: &str| FieldPath::default().key(key);
        if file.settings.is_some() && file.config.is_some() {
            return Err(self.error(&at("config"), "cannot stand beside settings, as it holds them"));
        }
        let exclude = file.exclude.iter().enumerate().map(|(index, text)| {
            let pattern = Exclude::parse(text.trim_start_matches('/'));
            let pattern = pattern.map_err(|why| {
                self.error(&at("exclude").index(index), format!("is no pattern: {why}"))
            })?;
            Ok(pattern.within(self.root))
        });
        let render = file.render.into_iter().enumerate();
        Ok(Project {
            root: self.root.into(),
            settings: file.settings.map(|path| self.path(&at("settings"), &path)).transpose()?,
            config: file.config.map(|path| self.path(&at("config"), &path)).transpose()?,
            namespace: self.namespace(&at("namespace"), file.namespace)?,
            exclude: exclude.collect::<Result<_, _>>()?,
            ignore: file.ignore,
            deny_warnings: file.deny_warnings,
            render: render
                .map(|(index, entry)| self.rendering(&at("render").index(index), entry))
                .collect::<Result<_, _>>()?,
        })
    }

    fn rendering(&self, at: &FieldPath, entry: RenderEntry) -> Result<Rendering, ReadError> {
        let namespace = self.namespace(&at.key("namespace"), entry.namespace)?;
        match (entry.helm, entry.kustomize) {
            (Some(chart), None) => {
                let values = entry.values.iter().enumerate();
                let values =
                    values.map(|(index, path)| self.path(&at.key("values").index(index), path));
                let folder = self.path(&at.key("helm"), &chart)?;
                Ok(Rendering {
                    folder,
                    helm_values: Some(values.collect::<Result<_, _>>()?),
                    namespace,
                })
            }
            (None, Some(_)) if !entry.values.is_empty() => {
                Err(self.error(&at.key("values"), "is only for helm"))
            }
            (None, Some(overlay)) => Ok(Rendering {
                folder: self.path(&at.key("kustomize"), &overlay)?,
                helm_values: None,
                namespace,
            }),
            _ => Err(self.error(at, "must have either helm or kustomize")),
        }
    }

    /// It must exist. So no program can take it for a flag or for an address.
    fn path(&self, at: &FieldPath, path: &Path) -> Result<PathBuf, ReadError> {
        let real = self.root.join(path).canonicalize();
        real.map_err(|cause| {
            self.error(at, format!("names {path:?}, which cannot be read: {cause}"))
        })
    }

    fn namespace(&self, at: &FieldPath, name: Option<String>) -> Result<Option<String>, ReadError> {
        let name = name.as_deref().map(parse_namespace).transpose();
        name.map_err(|rule| self.error(at, format!("is not valid: {rule}")))
    }

    fn error(&self, at: &FieldPath, problem: impl std::fmt::Display) -> ReadError {
        let problem = format!("{at} {problem}.");
        match self.source.values().flatten().next() {
            Some(document) => document.error(at, problem),
            None => ReadError::new(ReadErrorKind::Unusable, self.source.name(), problem),
        }
    }
}
