use slicegate_harness::{peer, run};

use crate::registry::Registry;
use crate::user::User;

#[test]
#[ignore = "needs Kubewarden's kwctl in SLICEGATE_PEER_KWCTL"]
fn peer_kwctl_pulls_what_we_push_and_we_pull_what_it_pushes() {
    let (registry, user) = (Registry::open(), User::new());
    user.home.write("sources.yaml", format!("insecure_sources: [{:?}]", registry.host));
    let kwctl = |verb, arguments: &[&str]| {
        run(user.command(peer("KWCTL")).args([verb, "--sources-path=sources.yaml"]).args(arguments))
    };
    for policy in slicegate::builtin::all().iter().map(|builtin| builtin.name) {
        let file = format!("{policy}.wasm");
        let [ours, theirs] = ["ours", "theirs"].map(|tag| registry.uri(&format!("{policy}:{tag}")));
        for uri in [user.push(policy, &ours), ours] {
            kwctl("pull", &["-o", "by-kwctl", &uri]);
            assert!(user.read("by-kwctl") == user.read(&file), "kwctl pulled another {uri}");
            // kwctl takes a file that exists for the policy, and downloads nothing.
            std::fs::remove_file(user.home.path().join("by-kwctl")).unwrap();
        }
        kwctl("push", &[&file, &theirs]);
        user.expect_pull(&theirs, policy);

        let metadata = kwctl("inspect", &["-o", "yaml", &file]);
        let metadata = &slicegate_harness::documents(&metadata)[0];
        assert_eq!(metadata["annotations"]["io.kubewarden.policy.title"], policy);
        assert_eq!(metadata["protocolVersion"], "v1");
    }
}
