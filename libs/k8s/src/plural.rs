/// The name of a kind in the API's paths. Without a cluster to ask, it is the one that
/// Kubernetes' generators would give.
pub fn plural(kind: &str) -> String {
    let word = kind.to_ascii_lowercase();
    let stem = word.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'i', 'o', 'u']));
    match (word.as_str(), stem) {
        ("endpoints", _) => word,
        ("nodemetrics" | "podmetrics", _) => word.replace("metric", ""),
        (_, Some(stem)) => format!("{stem}ies"),
        _ if ["s", "x", "z", "ch", "sh"].iter().any(|end| word.ends_with(end)) => word + "es",
        _ => word + "s",
    }
}

#[test]
fn plurals_are_those_of_kubernetes() {
    assert_eq!(
        ["Pod", "Ingress", "NetworkPolicy", "Gateway", "Endpoints", "PodMetrics"].map(plural),
        ["pods", "ingresses", "networkpolicies", "gateways", "endpoints", "pods"]
    );
}
