use serde::{Deserialize, Serialize};

/// One of a webhook's `rules`, as in its configuration or a policy's `metadata.yml`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WebhookRule {
    pub api_groups: Vec<String>,
    pub api_versions: Vec<String>,
    pub resources: Vec<String>,
    pub operations: Vec<String>,
}

/// What a request does, in the terms of a [`WebhookRule`].
#[derive(Clone, Copy, Debug)]
pub struct WebhookAction<'a> {
    pub operation: &'a str,
    pub group: &'a str,
    pub version: &'a str,
    pub resource: &'a str,
    /// Empty for the object itself.
    pub sub_resource: &'a str,
}

impl WebhookAction<'_> {
    pub const CREATE_POD: WebhookAction<'static> = WebhookAction {
        operation: "CREATE",
        group: "",
        version: "v1",
        resource: "pods",
        sub_resource: "",
    };
}

impl WebhookRule {
    /// Whether the API server would call a webhook that has this rule.
    pub fn matches(&self, action: WebhookAction) -> bool {
        let lists =
            |patterns: &[String], value: &str| patterns.iter().any(|each| fits(each, value));
        lists(&self.operations, action.operation)
            && lists(&self.api_groups, action.group)
            && lists(&self.api_versions, action.version)
            && self.resources.iter().any(|pattern| {
                let (resource, sub_resource) = pattern.split_once('/').unwrap_or((pattern, ""));
                fits(resource, action.resource) && fits(sub_resource, action.sub_resource)
            })
    }
}

fn fits(pattern: &str, value: &str) -> bool {
    pattern == "*" || pattern == value
}

#[test]
fn a_subresource_matches_only_where_the_rule_names_it() {
    let matching = |action: WebhookAction| {
        ["pods", "*", "pods/*", "pods/binding", "*/*", "jobs"].map(|resource| {
            let [api_groups, api_versions, resources, operations] =
                ["", "*", resource, "CREATE"].map(|only| vec![only.to_owned()]);
            WebhookRule { api_groups, api_versions, resources, operations }.matches(action)
        })
    };
    assert_eq!(matching(WebhookAction::CREATE_POD), [true, true, true, false, true, false]);
    let binding = WebhookAction { sub_resource: "binding", ..WebhookAction::CREATE_POD };
    assert_eq!(matching(binding), [false, false, true, true, true, false]);
}
