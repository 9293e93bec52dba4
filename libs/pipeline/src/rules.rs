use serde::{Deserialize, Serialize};

use crate::request::Request;

/// One of a webhook's `rules`, as in a policy's `metadata.yml`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    pub api_groups: Vec<String>,
    pub api_versions: Vec<String>,
    pub resources: Vec<String>,
    pub operations: Vec<String>,
}

impl Rule {
    /// Whether the API server would send `request` to a webhook with this rule.
    pub fn matches(&self, request: &Request) -> bool {
        let lists =
            |patterns: &[String], value: &str| patterns.iter().any(|each| fits(each, value));
        lists(&self.operations, &request.operation)
            && lists(&self.api_groups, &request.resource.group)
            && lists(&self.api_versions, &request.resource.version)
            && self.resources.iter().any(|pattern| {
                let (resource, sub_resource) = pattern.split_once('/').unwrap_or((pattern, ""));
                fits(resource, &request.resource.resource)
                    && fits(sub_resource, &request.sub_resource)
            })
    }
}

fn fits(pattern: &str, value: &str) -> bool {
    pattern == "*" || pattern == value
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_subresource_matches_only_where_the_rule_names_it() {
        let mut request =
            Request::create(&json!({"apiVersion": "v1", "kind": "Pod"}), "a").unwrap();
        let matching = |request: &Request| {
            ["pods", "*", "pods/*", "pods/binding", "*/*", "jobs"].map(|resource| {
                let rule = json!({"apiGroups": [""], "apiVersions": ["*"], "operations": ["CREATE"],
                                  "resources": [resource]});
                serde_json::from_value::<Rule>(rule).unwrap().matches(request)
            })
        };
        assert_eq!(matching(&request), [true, true, true, false, true, false]);
        request.sub_resource = "binding".into();
        assert_eq!(matching(&request), [false, false, true, true, true, false]);
    }
}
