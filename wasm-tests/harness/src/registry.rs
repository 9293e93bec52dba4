//! The CNCF's `distribution` registry, which Debian packages as `docker-registry`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Authority, Http, Process, Scratch, free_port, tool};

pub const USER: &str = "tester";
pub const PASSWORD: &str = "correct horse";
const BCRYPT: &str = "$2b$04$SmLBAy3rtoW8sMFRAvoKjOA3vlwIW6J5pELGVrf1A6/y//XeHRw62";

pub struct Registry {
    pub process: Process,
    pub host: String,
    files: Scratch,
}

impl Registry {
    /// Plain HTTP, and no login.
    pub fn open() -> Self {
        Self::start("http", |_, _| {})
    }

    /// HTTPS from the harness's CA, and a password.
    pub fn private() -> Self {
        Self::start("https", |config, files| {
            let (certificate, key) = Authority::shared().issue().write(files);
            config["http"]["tls"] = json!({"certificate": certificate, "key": key});
            let path = files.write("htpasswd", format!("{USER}:{BCRYPT}\n"));
            config["auth"] = json!({"htpasswd": {"realm": "test", "path": path}});
        })
    }

    fn start(scheme: &str, adjust: impl Fn(&mut Value, &Scratch)) -> Self {
        let (files, host) = (Scratch::new(), format!("127.0.0.1:{}", free_port()));
        let mut config = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": files.path()}},
            "http": {"addr": host},
        });
        adjust(&mut config, &files);
        let config = files.write("config.yml", config.to_string());
        let process =
            Process::spawn(Command::new(tool("docker-registry")).arg("serve").arg(config));
        let (http, url) = (Http::new(), format!("{scheme}://{host}/"));
        process.wait_until("the registry answers", || http.probe(&url));
        Self { process, host, files }
    }

    pub fn uri(&self, name: &str) -> String {
        format!("registry://{}/{name}", self.host)
    }

    /// Makes the tag `to` lead to the manifest or the index that `from` does.
    pub fn copy_tag(&self, repository: &str, from: &str, to: &str) {
        let url = |tag| format!("http://{}/v2/{repository}/manifests/{tag}", self.host);
        let accept =
            "application/vnd.oci.image.manifest.v1+json,application/vnd.oci.image.index.v1+json";
        let found = Http::new().send("GET", &url(from), &[("accept", accept)], "").unwrap();
        let headers = [("content-type", found.headers["content-type"].to_str().unwrap())];
        let reply = Http::new().send("PUT", &url(to), &headers, &*found.body).unwrap();
        assert_eq!(reply.status, 201, "{}", reply.body);
    }

    pub fn forget_all(&self) {
        std::fs::remove_dir_all(self.files.path().join("docker")).unwrap();
    }

    /// Where the registry keeps a blob.
    pub fn blob_file(&self, blob: &[u8]) -> PathBuf {
        let hex = digest(blob).replace("sha256:", "");
        let folder = self.files.path().join("docker/registry/v2/blobs/sha256");
        folder.join(&hex[..2]).join(hex).join("data")
    }

    /// Stores `app:single`, a linux/amd64 image that runs `/amd64`, and `app:multi`, an index of
    /// it and an arm64 image.
    pub fn push_container_images(&self) {
        let manifests = [("arm64", "arm"), ("amd64", "single")].map(|(architecture, tag)| {
            let platform = json!({"os": "linux", "architecture": architecture});
            let mut config = platform.clone();
            config["config"] = json!({"Entrypoint": [format!("/{architecture}")]});
            let manifest = json!({
                "schemaVersion": 2,
                "mediaType": "application/vnd.oci.image.manifest.v1+json",
                "config": self.upload("config.v1+json", &config.to_string()),
                "layers": [self.upload("layer.v1.tar", "files")],
            });
            let mut entry = self.put_manifest(tag, &manifest);
            entry["platform"] = platform;
            entry
        });
        let media_type = "application/vnd.oci.image.index.v1+json";
        let index = json!({"schemaVersion": 2, "mediaType": media_type, "manifests": manifests});
        self.put_manifest("multi", &index);
    }

    fn upload(&self, kind: &str, blob: &str) -> Value {
        let (http, url) = (Http::new(), format!("http://{}/v2/app/blobs/uploads/", self.host));
        let started = http.send("POST", &url, &[], "").unwrap();
        let location = started.headers["location"].to_str().unwrap();
        let url = format!("{location}&digest={}", digest(blob.as_bytes()));
        assert_eq!(http.send("PUT", &url, &[], blob).unwrap().status, 201);
        descriptor(&format!("application/vnd.oci.image.{kind}"), blob)
    }

    fn put_manifest(&self, tag: &str, manifest: &Value) -> Value {
        let url = format!("http://{}/v2/app/manifests/{tag}", self.host);
        let (media_type, body) = (manifest["mediaType"].as_str().unwrap(), manifest.to_string());
        let reply = Http::new().send("PUT", &url, &[("content-type", media_type)], &*body).unwrap();
        assert_eq!(reply.status, 201, "{}", reply.body);
        descriptor(media_type, &body)
    }
}

fn descriptor(media_type: &str, content: &str) -> Value {
    json!({"mediaType": media_type, "digest": digest(content.as_bytes()), "size": content.len()})
}

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}
