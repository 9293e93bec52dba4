//! The check of a controller's example alerts, which the cluster tests of both controllers include.

use serde_json::{Value, json};
use slicegate_harness::{render_chart, repository};

/// Checks that the chart renders the alerts of `component` only when its `block` of values is
/// enabled, that each is on that `page` of the manual, and that `metrics` has every series that they select.
pub fn check(component: &str, block: &str, page: &str, metrics: &str) {
    let name = format!("slicegate-{component}");
    let groups = |enabled: bool, with_rules: bool| -> Vec<Value> {
        let values =
            json!({block: {"enabled": enabled}, "monitoring": {"prometheusRule": with_rules}});
        let chart = render_chart("system", &values);
        let rules = chart.iter().filter(|object| object["kind"] == "PrometheusRule");
        let all = rules.flat_map(|rule| rule["spec"]["groups"].as_array().unwrap());
        all.filter(|group| group["name"] != "slicegate").cloned().collect()
    };
    assert_eq!([groups(false, true), groups(true, false)], [[Value::Null; 0], []]);
    let [group] = groups(true, true).try_into().unwrap();
    assert_eq!(group["name"], name);

    let manual = std::fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap();
    for rule in group["rules"].as_array().unwrap() {
        let alert = rule["alert"].as_str().unwrap();
        assert!(manual.contains(&format!("`{alert}`")), "{alert} is not documented");
        let selected = series(rule["expr"].as_str().unwrap());
        assert!(!selected.is_empty(), "{alert} selects nothing");
        for series in selected {
            let is_served = metrics.lines().any(|line| line.split(' ').next() == Some(&series));
            assert!(is_served, "{alert} needs {series}, which is not in:\n{metrics}");
        }
    }
}

/// Each series in an expression, as `/metrics` writes it. A selector may have one matcher, as in
/// `{a="b"}` or `{a=~"b|c"}`.
fn series(expression: &str) -> Vec<String> {
    let words = expression.split([' ', '(', ')', '[']);
    let selectors = words.filter(|word| word.starts_with("slicegate_"));
    let expand = |selector: &str| match selector.split_once("=~") {
        Some((start, choices)) => {
            let choices = choices.trim_matches(['"', '}']).split('|');
            choices.map(|choice| format!("{start}={choice:?}}}")).collect()
        }
        None => vec![selector.to_owned()],
    };
    selectors.flat_map(expand).collect()
}
