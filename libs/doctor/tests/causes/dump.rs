//! What a dump leaves out. That it keeps enough is checked by every `World::report`.

use serde_json::{Value, json};
use slicegate_doctor::dump::trim;
use slicegate_doctor::examine;

use crate::world::{KINDS, World, manifest, template};

const SECRET: &str = "hunter2";

#[test]
fn nothing_that_may_be_secret_is_kept() {
    let mut pod = template("4x4");
    pod["metadata"]["annotations"] = json!({"notcloud.google.com/token": SECRET});
    pod["spec"]["volumes"] = json!([{"name": "v", "csi": {"volumeAttributes": {"key": SECRET}}}]);
    let container = &mut pod["spec"]["containers"][0];
    container["env"] = json!([{"name": "TPU_TOKEN", "value": SECRET}, {"name": "MEGASCALE_NUM_SLICES", "value": "17"}]);
    container["args"] = json!([format!("TPU_HOST_BOUNDS=1,1,1 train --token={SECRET}")]);
    container["readinessProbe"] =
        json!({"httpGet": {"httpHeaders": [{"name": "a", "value": SECRET}]}});

    let mut world = World::default();
    for kind in KINDS {
        let mut workload = manifest(kind, &format!("ml/{}", kind.to_lowercase()), &pod, 4, 1);
        workload["metadata"]["annotations"] =
            json!({"kubectl.kubernetes.io/last-applied-configuration": SECRET});
        world.submit(workload);
    }
    let mut cluster = world.get("RayCluster", "raycluster")["spec"].clone();
    cluster["headGroupSpec"]["rayStartParams"] = json!({"redis-password": SECRET});
    cluster["headServiceAnnotations"] = json!({"example.com/token": SECRET});
    let service = json!({"serveConfig": {"runtimeEnv": SECRET}, "rayClusterConfig": cluster});
    world.add("ray.io/v1", "RayService", "ml/service", json!({"spec": service}));
    let job = json!({
        "entrypoint": SECRET, "runtimeEnv": SECRET, "runtimeEnvYAML": SECRET, "rayClusterSpec": cluster,
        "submitterPodTemplate": {"spec": {"volumes": pod["spec"]["volumes"]}},
    });
    world.add("ray.io/v1", "RayJob", "ml/job", json!({"spec": job, "status": {"message": SECRET}}));
    world.pods("job")[0]["status"]["containerStatuses"] =
        json!([{"state": {"terminated": {"message": SECRET}}}]);
    world.add("v1", "Secret", "ml/a", json!({"stringData": {"a": SECRET}}));
    world.add(
        "v1",
        "ConfigMap",
        "ml/a",
        json!({"data": {"config.yaml": format!("policies: [{{settings: {SECRET}}}]")}}),
    );
    let webhooks = json!({"webhooks": [{"clientConfig": {"url": format!("https://a/{SECRET}")}}]});
    world.add("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", webhooks);

    for object in world.objects.into_iter().filter_map(|it| trim(it, None)) {
        let text = object.to_string();
        assert!(!text.contains(SECRET), "{text}");
        if text.contains("google.com/tpu") {
            assert!(text.contains(r#""value":"17""#) && text.contains("TPU_HOST_BOUNDS"), "{text}");
        }
    }
}

/// Every field of every kind of object in turn holds what it should not.
#[test]
fn a_field_of_the_wrong_type_causes_no_panic() {
    fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
        let keys =
            value.as_object().into_iter().flatten().map(|(key, it)| (key.replace('/', "~1"), it));
        let items =
            value.as_array().into_iter().flatten().enumerate().map(|(n, it)| (n.to_string(), it));
        keys.chain(items).for_each(|(key, it)| pointers(it, format!("{pointer}/{key}"), all));
        all.push(pointer);
    }
    let mut world = World::default();
    world.pool("a", "2x4");
    world.submit(manifest("JobSet", "ml/train", &template("2x4"), 2, 1));
    world.quota(8, 4);
    world.keep_pods("train", 1);
    let odd = [json!(null), json!(i32::MAX), json!("9e18"), json!([[]])];
    for (index, object) in world.objects.iter().enumerate() {
        let mut all = Vec::new();
        pointers(object, String::new(), &mut all);
        for (number, pointer) in all.iter().enumerate() {
            let mut world = world.clone();
            *world.objects[index].pointer_mut(pointer).unwrap() = odd[number % odd.len()].clone();
            trim(world.objects[index].clone(), None);
            trim(world.objects[index].clone(), Some("other"));
            assert!(examine(&world.snapshot(), &world.settings()).summary().ends_with('.'));
        }
    }
}

#[test]
fn what_asks_for_tpus_and_cannot_be_read_is_named_in_a_note() {
    let mut world = World::default();
    let mut pod = template("4x4");
    world.add("v1", "pod", "ml/a", pod.clone());
    pod["spec"]["containers"][0]["resources"]["limits"]["google.com/tpu"] = "n/a".into();
    world.add("v1", "Pod", "ml/b", pod);
    let notes = examine(&world.snapshot(), &world.settings()).notes;
    assert!(notes[0].ends_with("not understood: Pod ml/b, pod ml/a."), "{notes:?}");
}
