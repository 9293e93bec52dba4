//! Custom resource definitions.

use std::path::Path;

use serde_json::{Value, json};

use super::Cluster;
use crate::{eventually, run, upstream_if_set};

impl Cluster {
    /// Installs the real CRD at `upstream_file` below `SLICEGATE_UPSTREAM` if that is set, and a
    /// minimal one if not.
    pub fn install_crd(&self, api_version: &str, kind: &str, upstream_file: &str) {
        match upstream_if_set() {
            Some(folder) => self.install_crd_file(folder.join(upstream_file)),
            None => self.install_minimal_crd(api_version, kind),
        }
    }

    /// Installs the CRDs in a file or folder, and waits until they are served.
    pub fn install_crd_file(&self, path: impl AsRef<Path>) {
        let apply = ["apply", "--server-side", "--force-conflicts", "--validate=false", "-oname"];
        let names = run(self.kubectl().args(apply).arg("-f").arg(path.as_ref()));
        for name in names.lines().filter_map(|line| line.rsplit('/').next()) {
            self.wait_for_crd(name);
        }
    }

    /// Installs a namespaced kind that takes any fields and has the subresources status and scale.
    pub fn install_minimal_crd(&self, api_version: &str, kind: &str) {
        self.install_scoped_crd(api_version, kind, "Namespaced");
    }

    /// [`Self::install_minimal_crd`], with the scope `Namespaced` or `Cluster`.
    pub fn install_scoped_crd(&self, api_version: &str, kind: &str, scope: &str) {
        let (group, version) = api_version.split_once('/').expect("group/version");
        let singular = kind.to_lowercase();
        let plural = match singular.strip_suffix('y') {
            Some(stem) => format!("{stem}ies"),
            None => format!("{singular}s"),
        };
        let name = format!("{plural}.{group}");
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let scale =
            json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
        self.apply(&json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": name,
                // A group that ends in k8s.io is refused without this.
                "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"},
            },
            "spec": {
                "group": group,
                "scope": scope,
                "names": {"kind": kind, "plural": plural},
                "versions": [{
                    "name": version, "served": true, "storage": true,
                    "subresources": {"status": {}, "scale": scale},
                    "schema": {"openAPIV3Schema": schema},
                }],
            },
        }));
        self.wait_for_crd(&name);
    }

    fn wait_for_crd(&self, name: &str) {
        let crds = self.objects("apiextensions.k8s.io/v1", "CustomResourceDefinition", "");
        let crd = crds.get(name).unwrap_or_else(|| panic!("{name} is not a CRD"));
        let [group, kind, version] =
            ["/spec/group", "/spec/names/kind", "/status/storedVersions/0"]
                .map(|pointer| crd.pointer(pointer).and_then(Value::as_str).expect(pointer));
        let objects = self.objects(&format!("{group}/{version}"), kind, "");
        eventually(&format!("{name} is served"), || {
            self.request("GET", objects.path(), &Value::Null)
        });
    }
}
