//! From a place in the output of Helm or Kustomize back to the file that people edit.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ignore::WalkBuilder;
use serde_json::Value;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};
use slicegate_kit::FieldPath;
use slicegate_manifests::{Location, Source, decode_text, read_value};

use super::overlay::OverlayFiles;
use crate::cli::diagnostic::{Diagnostic, RenderedFrom};
use crate::cli::input::{self, STDIN};
use crate::cli::kustomize;
use crate::cli::paths::{from_here, shown};
use crate::cli::render::Rendering;

/// How deep in the current folder a chart is looked for.
const MAX_DEPTH: usize = 6;

/// Past this, a template is lined up with its output more coarsely.
const DIFF_TIME: Duration = Duration::from_secs(1);

pub struct Origins {
    stdin_name: Option<String>,
    /// What the input at hand was rendered from, if we rendered it.
    pub rendering: Option<Rendering>,
    /// By their Kustomization's file.
    overlays: HashMap<String, OverlayFiles>,
    /// The folders of the charts nearby, by name. It is filled when first needed.
    charts: Option<HashMap<String, Vec<PathBuf>>>,
}

impl Origins {
    pub fn new(stdin_name: Option<String>) -> Self {
        Self { stdin_name, rendering: None, overlays: HashMap::new(), charts: None }
    }

    /// Moves a finding on a field of a rendered object to where people can change that.
    pub fn trace(
        &mut self,
        mut diagnostic: Diagnostic,
        source: &Source,
        object: &Value,
        path: &FieldPath,
    ) -> Diagnostic {
        diagnostic.origin = diagnostic.location.as_ref().and_then(|at| self.find(source, at));
        match &diagnostic.origin {
            Some(RenderedFrom { file, line: None, .. }) => {
                let folder = Path::new(file).parent().unwrap_or(Path::new(""));
                let files =
                    self.overlays.entry(file.clone()).or_insert_with(|| OverlayFiles::read(folder));
                if let Some((source, location)) = files.setter(object, path) {
                    diagnostic
                        .remarks
                        .push(format!("Found in what Kustomize makes of {}.", shown(folder)));
                    return Diagnostic { origin: None, ..diagnostic.at(source, location) };
                }
            }
            Some(RenderedFrom { file, line: Some(line), .. }) => {
                let note =
                    self.rendering.as_ref().and_then(|it| value_behind(Path::new(file), *line, it));
                diagnostic.remarks.extend(note);
            }
            None => {}
        }
        diagnostic
    }

    /// `None` if the source is itself what people edit.
    pub fn find(&mut self, source: &Source, location: &Location) -> Option<RenderedFrom> {
        let is_piped = self.rendering.is_some()
            || source.name() == self.stdin_name.as_deref().unwrap_or(STDIN);
        let Some((name, output)) = source.helm_template(location) else {
            let origin = RenderedFrom { file: source.name().into(), line: None, tool: "Kustomize" };
            return (is_piped && kustomize::is_kustomization(Path::new(source.name())))
                .then_some(origin);
        };
        // The output starts with the end of the comment's line.
        let above = source.text()[output.start..location.bytes.start].matches('\n').count();
        let (file, line) = match self.template(name) {
            Some(path) => {
                let template = decode_text(&fs::read(&path).ok()?);
                let output = source.text()[output].strip_prefix('\n')?;
                let line = line_in(&template, output, above.saturating_sub(1));
                (from_here(&path).to_string_lossy().into(), Some(line + 1))
            }
            None if is_piped => (name.into(), Some(above.max(1))),
            None => return None,
        };
        Some(RenderedFrom { file, line, tool: "Helm" })
    }

    /// Helm starts the path with the chart's name, which need not be its folder's.
    fn template(&mut self, name: &str) -> Option<PathBuf> {
        let (chart, inside) = name.split_once('/')?;
        // The comment is input, and must not lead out of the chart.
        if inside.split('/').any(|part| part == ".." || part.is_empty()) {
            return None;
        }
        let rendered = self.rendering.iter().map(|it| it.folder.as_path());
        let named =
            rendered.chain(self.stdin_name.iter().flat_map(|name| Path::new(name).ancestors()));
        let mut named = named.filter(|folder| chart_name(folder).as_deref() == Some(chart));
        let folder = match named.next() {
            Some(folder) => folder,
            None => match self.charts.get_or_insert_with(charts_nearby).get(chart)?.as_slice() {
                [only] => only,
                _ => return None,
            },
        };
        Some(folder.join(inside)).filter(|path| path.is_file())
    }
}

/// Says which file gives the value that a line of a template prints.
fn value_behind(template: &Path, line: usize, rendering: &Rendering) -> Option<String> {
    let template = input::source(template)?;
    let (_, rest) = template.text().lines().nth(line - 1)?.split_once(".Values.")?;
    let name = rest.split(|next: char| !next.is_alphanumeric() && !"._".contains(next)).next()?;
    let path = name.split('.').fold(FieldPath::default(), |path, key| path.key(key));
    let defaults = rendering.folder.join("values.yaml");
    rendering.helm_values.iter().flatten().rev().chain([&defaults]).find_map(|file| {
        let source = input::source(file)?;
        let values =
            source.values().flatten().find(|it| it.object.pointer(path.pointer()).is_some())?;
        Some(format!(
            ".Values.{name} is set at {}:{}.",
            source.name(),
            values.locate(&path).start.line
        ))
    })
}

fn chart_name(folder: &Path) -> Option<String> {
    let path = Some(folder.join("Chart.yaml")).filter(|path| path.is_file())?;
    let chart = read_value("Chart.yaml", &decode_text(&fs::read(path).ok()?)).ok()?;
    chart["name"].as_str().map(String::from)
}

fn charts_nearby() -> HashMap<String, Vec<PathBuf>> {
    let entries = WalkBuilder::new(".")
        .max_depth(Some(MAX_DEPTH))
        .standard_filters(false)
        .hidden(true)
        .build();
    let folders = entries.flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_dir()));
    let mut charts: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for folder in folders.map(ignore::DirEntry::into_path) {
        if let Some(name) = chart_name(&folder) {
            charts.entry(name).or_default().push(folder);
        }
    }
    charts
}

/// The line of the template that gave a line of the output, both from 0. Values differ between
/// the two, so lines are matched by their indentation and key.
fn line_in(template: &str, output: &str, line: usize) -> usize {
    fn keys(text: &str) -> Vec<&str> {
        text.lines().map(|line| line.split(':').next().unwrap_or(line).trim_end()).collect()
    }
    let (old, new) = (keys(template), keys(output));
    let steps = capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(Instant::now() + DIFF_TIME),
    );
    let Some(step) = steps.iter().find(|step| step.new_range().contains(&line)) else { return 0 };
    let same = || old.iter().position(|key| *key == new[line]);
    let near = match *step {
        DiffOp::Equal { old_index, new_index, .. } => return old_index + line - new_index,
        // A `range` repeats lines, and only one round of it is matched.
        DiffOp::Insert { old_index, .. } => same().unwrap_or(old_index.saturating_sub(1)),
        // What `toYaml` or `include` wrote belongs to that action.
        _ => same().unwrap_or_else(|| {
            let writes =
                |index: &usize| ["toYaml", "include"].iter().any(|f| old[*index].contains(f));
            step.old_range().find(writes).unwrap_or(step.old_range().start)
        }),
    };
    near.min(old.len().saturating_sub(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_the_output_leads_to_the_line_that_wrote_it() {
        let template = "{{- if .on }}\ngroups:\n{{- range .groups }}\n\
                        - name: {{ .name }}\n  hosts: {{ .hosts }}\n{{- end }}\n\
                        selector:\n  {{- with .s }}\n  {{- toYaml . | nindent 2 }}\n  {{- end }}\nlast: 1\n{{- end }}";
        let output = "groups:\n- name: a\n  hosts: 1\n- name: b\n  hosts: 2\nselector:\n  x: 1\n  y: 2\nlast: 1";
        let lines: Vec<_> = (0..9).map(|line| line_in(template, output, line)).collect();
        assert_eq!(lines, [1, 3, 4, 3, 4, 6, 8, 8, 10]);
    }
}
