//! What `run`, `plan` and `fix` are to check: the files that were named, the TPU work in the
//! folders, and what the project renders.
//!
//! ```text
//! paths ─ walk ─ Surveyed: named, or found with or without TPU work
//!                  └ templates: the files of charts and overlays give way to what they render to
//! ```

mod signs;
mod templates;

use std::path::{Path, PathBuf};

use slicegate_manifests::{Manifest, ReadError, ReadErrorKind, Source};

use super::gate::GateArgs;
use super::input::{self, Input, InputFile};
use super::kustomize;
use super::render::Rendering;
use super::walk::Walker;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The user asked for this file, so all of it counts.
    Named,
    /// It was found or rendered, and speaks of TPUs. All that is broken in it counts.
    Relevant,
    /// It was found, and can only be context, or refer to what has TPUs.
    Unrelated,
    /// It is a template, a patch or a Kustomization, and no whole object.
    Part,
}

pub struct Surveyed {
    pub input: Input,
    pub standing: Standing,
    pub rendering: Option<Rendering>,
    /// As it was stored, if it is to be mended and cannot be read twice.
    pub piped_bytes: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Survey {
    pub subjects: Vec<Surveyed>,
    pub errors: Vec<ReadError>,
    /// The charts and overlays with TPU work that the project does not render.
    pub unrendered: Vec<Rendering>,
    /// Files that can hold no object.
    pub other_files: u64,
}

impl Survey {
    /// `renderings` are the project's. Those in the folders among `paths` are run.
    pub fn of(
        paths: &[PathBuf],
        gate: &GateArgs,
        renderings: &[Rendering],
        keeps_stdin: bool,
    ) -> Self {
        let (mut survey, mut kustomizations) = (Self::default(), Vec::new());
        for file in input::find(paths, &Walker::new(input::is_manifest, &gate.exclude, true)) {
            let added = file.and_then(|file| {
                survey.add(file, gate.stdin_name.as_deref(), keeps_stdin, &mut kustomizations)
            });
            survey.errors.extend(added.err());
        }
        let folders: Vec<_> = paths
            .iter()
            .filter(|path| path.is_dir())
            .flat_map(|path| path.canonicalize())
            .collect();
        let is_due = |rendering: &&Rendering| {
            let parts = templates::parts(rendering);
            let is_in_chart = |folder: &Path| {
                rendering.helm_values.is_some() && folder.starts_with(&rendering.folder)
            };
            folders.iter().any(|folder| {
                is_in_chart(folder) || parts.iter().any(|part| part.starts_with(folder))
            })
        };
        let due: Vec<_> = renderings.iter().filter(is_due).collect();
        survey.unrendered = templates::sort_out(&mut survey.subjects, &kustomizations, &due);
        for rendering in due {
            match rendering.run() {
                Ok(source) => survey.subjects.push(Surveyed {
                    input: Input { source, file: InputFile::named(&rendering.file()) },
                    standing: Standing::Relevant,
                    rendering: Some(rendering.clone()),
                    piped_bytes: None,
                }),
                Err(error) => survey.errors.push(error),
            }
        }
        survey
    }

    fn add(
        &mut self,
        file: InputFile,
        stdin_name: Option<&str>,
        keeps_stdin: bool,
        kustomizations: &mut Vec<PathBuf>,
    ) -> Result<(), ReadError> {
        let mut piped_bytes = None;
        let source = file.read(stdin_name).and_then(|(name, bytes)| {
            piped_bytes = (keeps_stdin && file.is_stdin()).then(|| bytes.clone());
            Source::decode(&name, bytes)
        });
        let (source, standing) = match source {
            Ok(source) if file.folder.is_none() => (source, Standing::Named),
            Ok(source) if signs::speaks_of_tpus(source.text()) => (source, Standing::Relevant),
            Ok(source) => (source, Standing::Unrelated),
            // What is packed or that large is data. What cannot be opened may be anything.
            Err(error) if file.folder.is_none() || error.kind == ReadErrorKind::Io => {
                return Err(error);
            }
            Err(_) => {
                self.other_files += 1;
                return Ok(());
            }
        };
        if standing != Standing::Named && kustomize::is_kustomization(&file.path) {
            kustomizations.extend(file.real.parent().map(Path::to_owned));
        }
        if standing == Standing::Unrelated && !source.text().contains("kind") {
            // An empty file is what a failed renderer leaves, and must not pass for a clean one.
            self.other_files += u64::from(!source.text().trim().is_empty());
        } else {
            self.subjects.push(Surveyed {
                input: Input { source, file },
                standing,
                rendering: None,
                piped_bytes,
            });
        }
        Ok(())
    }
}

impl Surveyed {
    pub fn source(&self) -> &Source {
        &self.input.source
    }

    /// The kinds of object that it may hold. That is far quicker to tell than to parse it.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        signs::kinds(self.source().text())
    }

    /// Its objects, and those of its errors that count.
    pub fn manifests(
        &self,
        skip_other_yaml: bool,
    ) -> impl Iterator<Item = Result<Manifest<'_>, ReadError>> {
        let text = self.source().text();
        // The values of a chart or a model's config may have a `kind` or a `spec` too.
        let may_be_object =
            text.contains("apiVersion") || text.contains("kind") && text.contains("metadata");
        let counts = move |error: &ReadError| match self.standing {
            Standing::Named => true,
            Standing::Relevant => {
                may_be_object
                    || ![ReadErrorKind::Untyped, ReadErrorKind::WrongType].contains(&error.kind)
            }
            Standing::Unrelated | Standing::Part => false,
        };
        self.input
            .manifests(skip_other_yaml)
            .filter(move |each| each.as_ref().err().is_none_or(counts))
    }
}
