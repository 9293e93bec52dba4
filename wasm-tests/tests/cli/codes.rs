//! Every code has a page, and the page's examples do what it says.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::{Value, json};
use slicegate_codes::Example;
use slicegate_harness::{Scratch, repository};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use walkdir::WalkDir;

use crate::support::{Output, command, finish, slicegate};

/// An API server for which every request is forbidden.
pub struct RefusingCluster {
    url: String,
    requests: Arc<AtomicUsize>,
    _runtime: Runtime,
}

impl RefusingCluster {
    pub fn start() -> Self {
        let (runtime, requests) = (Runtime::new().unwrap(), Arc::new(AtomicUsize::new(0)));
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, counted) =
            (format!("http://{}", listener.local_addr().unwrap()), requests.clone());
        let server = Router::new().fallback(async move || {
            counted.fetch_add(1, Ordering::Relaxed);
            let status = json!({
                "kind": "Status",
                "status": "Failure",
                "reason": "Forbidden",
                "code": 403,
                "message": "this account may read nothing",
            });
            (StatusCode::FORBIDDEN, Json(status))
        });
        runtime.spawn(async { axum::serve(listener, server).await });
        Self { url, requests, _runtime: runtime }
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }

    pub fn kubeconfig(&self) -> Value {
        json!({
            "current-context": "refused",
            "clusters": [{"name": "refused", "cluster": {"server": self.url}}],
            "contexts": [{"name": "refused", "context": {"cluster": "refused"}}],
        })
    }
}

/// The text of the project's Rust files, by path.
fn sources() -> impl Iterator<Item = (String, String)> {
    let folders =
        ["libs", "policies", "host", "controllers", "runtime", "playground/src", "wasm-tests"];
    let entries = folders.into_iter().flat_map(|folder| WalkDir::new(repository().join(folder)));
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|end| end == "rs")).map(|path| {
        let name = path.strip_prefix(repository()).unwrap().display().to_string();
        (name, fs::read_to_string(path).unwrap())
    })
}

#[test]
fn the_codes_in_the_source_are_those_with_a_page() {
    let mut declared = BTreeSet::new();
    for (_, text) in sources().filter(|(path, _)| !path.contains("tests")) {
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let names = product.split("Code::new(").skip(1).map(|rest| rest.trim_start());
        declared.extend(
            names.filter_map(|rest| Some(rest.strip_prefix('"')?.split('"').next()?.to_owned())),
        );
    }
    let is_given = |code: &&str| slicegate_codes::page(code).unwrap().successor.is_none();
    let paged: BTreeSet<_> = slicegate_codes::names().filter(is_given).map(String::from).collect();
    let lone: Vec<_> = declared.symmetric_difference(&paged).collect();
    assert!(lone.is_empty(), "each needs a Code::new and a page: {lone:?}");
    let is_kebab =
        |code: &str| code.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    assert!(paged.iter().all(|code| is_kebab(code)));
}

fn run(example: &Example, cluster: &RefusingCluster) -> Output {
    let files = Scratch::new();
    files.write("refused.kubeconfig", cluster.kubeconfig().to_string());
    example.files.iter().for_each(|file| drop(files.write(file.name, &file.text)));
    finish(command().current_dir(files.path()).args(&example.arguments), "")
}

/// What is wrong with the code's page, if anything.
fn fault(code: &str, cluster: &RefusingCluster) -> Option<String> {
    let page = match slicegate_codes::page(code) {
        Ok(page) => page,
        Err(error) => return Some(error),
    };
    let code = page.successor.as_deref().unwrap_or(code);
    [(&page.wrong, true), (&page.right, false)].into_iter().find_map(|(example, is_wrong)| {
        if example.words.is_some() {
            let test = format!("fn {}(", page.test.as_deref().unwrap_or("it has no test"));
            let exists = sources().any(|(_, text)| text.contains(&test));
            return (!exists).then(|| format!("{code}: there is no {test})"));
        }
        let Output { status, stdout, stderr } = run(example, cluster);
        let all = stdout + &stderr;
        let is_shown =
            all.contains(&format!("[{code}]")) || all.contains(&format!("explain {code}`"));
        let is_as_told = if is_wrong { is_shown } else { !is_shown && status == 0 };
        (!is_as_told).then(|| format!("{code}, wrong: {is_wrong}, status {status}:\n{all}"))
    })
}

#[test]
fn the_wrong_example_of_each_code_gives_it_and_the_right_one_does_not() {
    let (codes, cluster) = (slicegate_codes::names().collect::<Vec<_>>(), RefusingCluster::start());
    let faults: Vec<String> = thread::scope(|scope| {
        let check =
            |codes: &[&str]| codes.iter().filter_map(|code| fault(code, &cluster)).collect();
        let parts =
            codes.chunks(codes.len().div_ceil(3)).map(|part| scope.spawn(move || check(part)));
        parts
            .collect::<Vec<_>>()
            .into_iter()
            .flat_map(|part| -> Vec<_> { part.join().unwrap() })
            .collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn explain_lists_every_code_and_prints_examples_that_can_be_run() {
    let list = slicegate(&["explain"]).exits(0).stdout;
    let column = |list: &str, index| {
        Vec::from_iter(
            list.lines().map(|line| line.split_whitespace().nth(index).unwrap().to_owned()),
        )
    };
    assert!(BTreeSet::from_iter(column(&list, 0)).iter().eq(slicegate_codes::names()));
    let mut subjects = column(&list, 1);
    subjects.dedup();
    assert_eq!(subjects, ["cluster", "host", "placement", "program", "queue", "slice", "other"]);
    let of = |symptom| column(&slicegate(&["explain", symptom]).exits(0).stdout, 0);
    assert_eq!(of("ImagePullBackOff"), ["image-unavailable"]);
    assert_eq!(of("crashloopbackoff"), ["probe-kills", "worker-crashing"]);
    assert!(
        ["host-count", "worker-ended"].iter().all(|code| of("hang").iter().any(|it| it == code))
    );

    let page = slicegate(&["explain", "host-count", "--full"]).exits(0).stdout;
    let blocks = page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let statuses = blocks.map(|yaml| finish(command().arg("run"), yaml).status);
    assert_eq!(statuses.collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn the_manuals_page_of_codes_is_current() {
    let (path, page) = (repository().join("docs/codes.md"), slicegate_codes::manual().unwrap());
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|stored| stored == page);
    assert!(is_current, "docs/codes.md is stale; run the tests with UPDATE_GENERATED=1");
}
