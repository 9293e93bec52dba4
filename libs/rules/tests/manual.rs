use std::collections::BTreeSet;

#[test]
fn the_manual_lists_each_rule_with_its_outcome() {
    let rows = include_str!("../../../docs/rules.md").lines().filter_map(|line| {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let outcome = *cells.get(2).filter(|_| cells.len() == 6)?;
        Some((cells[1].strip_prefix('`')?.split('`').next()?, outcome))
    });
    let rules = slicegate_rules::rules().map(|rule| (rule.code.as_str(), rule.effect.name()));
    assert_eq!(rows.collect::<BTreeSet<_>>(), rules.collect());
}
