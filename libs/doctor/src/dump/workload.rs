//! What is kept of a workload, or of an object that one refers to.

use std::sync::LazyLock;

use serde_json::Value;
use slicegate_kit::mask::Mask;
use slicegate_workloads::{ReadFields, STATUS_FIELDS, referred_types, type_of, types};

use super::{METADATA, WRITES, mask, pod};
use crate::snapshot::{Key, may_have_tpus};

struct Cut {
    kind: &'static str,
    mask: Mask,
    /// The paths whose values give way to a mark.
    marks: Vec<String>,
}

static CUTS: LazyLock<Vec<Cut>> = LazyLock::new(|| {
    let workloads = types().map(|known| (known.kind, known.fields));
    workloads
        .chain(referred_types().map(|known| (known.kind, known.fields)))
        .map(Cut::new)
        .collect()
});
static OWNED: LazyLock<Mask> = LazyLock::new(|| mask(METADATA));

impl Cut {
    fn new((kind, all): (&'static str, &[ReadFields])) -> Self {
        let below = |paths: fn(&ReadFields) -> &'static str| {
            all.iter().flat_map(move |it| {
                paths(it).split_whitespace().map(|path| format!("{}/{path}", it.below))
            })
        };
        let marks: Vec<_> = below(|it| it.marks).collect();
        let mut paths: Vec<_> = below(|it| it.values).chain(marks.clone()).collect();
        for template in below(|it| it.templates) {
            paths.extend(["labels", "annotations"].map(|map| format!("{template}/metadata/{map}")));
            paths.extend(pod::spec_below(&format!("{template}/spec")));
        }
        below(|it| it.pod_specs).for_each(|spec| paths.extend(pod::spec_below(&spec)));
        paths.extend(STATUS_FIELDS.split(' ').map(|field| format!("status/{field}")));
        Self { kind, mask: mask(&format!("{METADATA} {WRITES} {}", paths.join(" "))), marks }
    }
}

pub(super) fn trim(mut object: Value) -> Option<Value> {
    if type_of(&object).is_none() {
        referred_types().find(|known| known.is_type_of(&object))?;
    } else if !may_have_tpus(&object) {
        // It may still link a pod to a workload that has some.
        Key::maker_of(&object)?;
        OWNED.prune(&mut object);
        return Some(object);
    }
    let cut = CUTS.iter().find(|cut| object["kind"] == cut.kind)?;
    cut.mask.prune(&mut object);
    cut.marks.iter().for_each(|path| mark(&mut object, path));
    Some(object)
}

fn mark(value: &mut Value, path: &str) {
    match value {
        Value::Null => {}
        Value::String(text) if text.is_empty() => {}
        _ if path.is_empty() => *value = "left out".into(),
        Value::Array(items) => items.iter_mut().for_each(|item| mark(item, path)),
        _ => {
            let (key, rest) = path.split_once('/').unwrap_or((path, ""));
            value.get_mut(key).into_iter().for_each(|below| mark(below, rest));
        }
    }
}
