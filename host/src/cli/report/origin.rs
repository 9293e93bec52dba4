//! From a place in the output of Helm or Kustomize back to the file that people edit.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};
use slicegate_manifests::{Location, Source, decode_text, read_value};
use walkdir::WalkDir;

use crate::cli::diagnostic::Origin;
use crate::cli::exclude::from_here;
use crate::cli::input::STDIN;
use crate::cli::kustomize;

/// How deep in the current folder a chart is looked for.
const MAX_DEPTH: usize = 6;

/// Past this, a template is lined up with its output more coarsely.
const DIFF_TIME: Duration = Duration::from_secs(1);

pub struct Origins {
    stdin_name: Option<String>,
    /// The folders of the charts nearby, by name. It is filled when first needed.
    charts: Option<HashMap<String, Vec<PathBuf>>>,
}

impl Origins {
    pub fn new(stdin_name: Option<String>) -> Self {
        Self { stdin_name, charts: None }
    }

    /// `None` if the source is itself what people edit.
    pub fn find(&mut self, source: &Source, location: &Location) -> Option<Origin> {
        let is_piped = source.name() == self.stdin_name.as_deref().unwrap_or(STDIN);
        let Some((name, output)) = source.helm_template(location) else {
            let file = Path::new(source.name()).file_name()?.to_str()?;
            let origin = Origin { file: source.name().into(), line: None, tool: "Kustomize" };
            return (is_piped && kustomize::FILE_NAMES.contains(&file)).then_some(origin);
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
        Some(Origin { file, line, tool: "Helm" })
    }

    /// Helm starts the path with the chart's name, which need not be its folder's.
    fn template(&mut self, name: &str) -> Option<PathBuf> {
        let (chart, inside) = name.split_once('/')?;
        // The comment is input, and must not lead out of the chart.
        if inside.split('/').any(|part| part == ".." || part.is_empty()) {
            return None;
        }
        let named = self.stdin_name.iter().flat_map(|name| Path::new(name).ancestors());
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

fn chart_name(folder: &Path) -> Option<String> {
    let path = Some(folder.join("Chart.yaml")).filter(|path| path.is_file())?;
    let chart = read_value("Chart.yaml", &decode_text(&fs::read(path).ok()?)).ok()?;
    chart["name"].as_str().map(String::from)
}

fn charts_nearby() -> HashMap<String, Vec<PathBuf>> {
    let folders = WalkDir::new(".").max_depth(MAX_DEPTH).into_iter().filter_entry(|entry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.file_type().is_dir() && !is_hidden
    });
    let mut charts: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for folder in folders.filter_map(Result::ok).map(walkdir::DirEntry::into_path) {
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
        let template = "{{- if .on }}\ngroups:\n{{- range .groups }}\n- name: {{ .name }}\n  hosts: {{ .hosts }}\n{{- end }}\nselector:\n  {{- with .s }}\n  {{- toYaml . | nindent 2 }}\n  {{- end }}\nlast: 1\n{{- end }}";
        let output = "groups:\n- name: a\n  hosts: 1\n- name: b\n  hosts: 2\nselector:\n  x: 1\n  y: 2\nlast: 1";
        let lines: Vec<_> = (0..9).map(|line| line_in(template, output, line)).collect();
        assert_eq!(lines, [1, 3, 4, 3, 4, 6, 8, 8, 10]);
    }
}
