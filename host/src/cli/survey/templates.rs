//! The files of charts and overlays are not what gets deployed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::signs::asks_for_tpus;
use super::{Standing, Surveyed};
use crate::cli::input;
use crate::cli::kustomize::{self, Kustomization};
use crate::cli::render::Rendering;

/// The files and folders that a rendering is made of.
pub fn parts(rendering: &Rendering) -> Vec<PathBuf> {
    let mut parts = match &rendering.helm_values {
        Some(values) => values.clone(),
        None => {
            Kustomization::layers(&rendering.folder).iter().flat_map(Kustomization::files).collect()
        }
    };
    parts.push(rendering.file());
    parts
}

/// Marks the subjects that are only parts, and gives the charts and overlays with TPU work that are
/// not among those `rendered`. `kustomizations` are the folders in which one was found.
pub fn sort_out(
    subjects: &mut [Surveyed],
    kustomizations: &[PathBuf],
    rendered: &[&Rendering],
) -> Vec<Rendering> {
    let is_rendered = |folder: &Path| rendered.iter().any(|each| each.folder == folder);
    let found: Vec<_> =
        kustomizations.iter().filter_map(|folder| Kustomization::read(folder)).collect();
    let patches = found.iter().flat_map(Kustomization::patch_files);
    let parts: HashSet<_> = rendered.iter().flat_map(|each| parts(each)).chain(patches).collect();

    let mut charts = BTreeSet::new();
    for subject in subjects.iter_mut().filter(|subject| subject.standing != Standing::Named) {
        let (file, text) = (&subject.input.file.real, subject.input.source.text());
        let is_template = file.iter().any(|name| name == "templates");
        let is_relevant = subject.standing == Standing::Relevant;
        let chart = (is_template || is_relevant && !text.contains("apiVersion"))
            .then(|| chart_of(file))
            .flatten();
        charts.extend(
            chart
                .filter(|chart| is_relevant && !is_rendered(chart) && asks_for_tpus(text))
                .map(Path::to_owned),
        );
        let is_of_chart =
            chart.is_some_and(|chart| !is_template || text.contains("{{") || is_rendered(chart));
        if is_of_chart || parts.contains(file) || kustomize::is_kustomization(file) {
            subject.standing = Standing::Part;
        }
    }

    let bases: HashSet<_> = found.iter().flat_map(Kustomization::resources).collect();
    let mut known = HashMap::new();
    let mut mentions_tpus = |file: PathBuf| {
        let read = |file: &PathBuf| input::source(file).is_some_and(|it| asks_for_tpus(it.text()));
        *known.entry(file).or_insert_with_key(read)
    };
    let overlays = found.iter().filter(|it| {
        !it.is_component() && !bases.contains(&it.folder) && !parts.contains(&it.file)
    });
    let overlays = overlays.filter(|it| {
        Kustomization::layers(&it.folder)
            .iter()
            .flat_map(Kustomization::files)
            .any(&mut mentions_tpus)
    });
    let charts = charts.into_iter().map(|folder| (folder, Some(Vec::new())));
    let all = charts.chain(overlays.map(|it| (it.folder.clone(), None)));
    all.map(|(folder, helm_values)| Rendering { folder, helm_values, namespace: None }).collect()
}

/// A subchart is rendered with the chart that holds it.
fn chart_of(file: &Path) -> Option<&Path> {
    let is_chart = |folder: &&Path| folder.join("Chart.yaml").is_file();
    let mut chart = file.ancestors().skip(1).find(is_chart)?;
    while let Some(outer) =
        chart.parent().filter(|it| it.ends_with("charts")).and_then(Path::parent).filter(is_chart)
    {
        chart = outer;
    }
    Some(chart)
}
