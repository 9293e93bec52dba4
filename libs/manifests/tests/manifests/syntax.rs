//! A syntax error is marked on the line that has to change.

use std::path::Path;
use std::{env, fs};

use slicegate_manifests::{ReadError, Source, read_config};

const SAMPLE: &str = r#"# A comment above the object.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: train

spec:
  entrypoint: python train.py --rate 3
  runtimeEnvYAML: |
    pip:
      - jax
    working_dir: "https://example.com/a.zip"
  rayClusterSpec:
    rayVersion: '2.53.0' # pinned
    workerGroupSpecs:
    - replicas: 1
      # Four hosts.
      numOfHosts: 4
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: rayproject/ray:2.53.0
              args:
                - run it
                - "now"
              lifecycle:
                preStop:
                  # First in its map.
                  exec:
                    command: ["/bin/sh", "-c", "ray stop"]
              resources:
                limits:
                  google.com/tpu: "4"
                  memory: 8G
          nodeSelector:
            cloud.google.com/gke-tpu-topology: 4x4
"#;

fn error(text: &str) -> Option<ReadError> {
    Source::from_text("in.yaml", text).manifests().find_map(Result::err)
}

/// Breaks each line in turn. It gives the number of results that are invalid.
fn marks_the_broken_line(sample: &str) -> usize {
    type Slip = fn(&str) -> Option<String>;
    fn indent(line: &str) -> usize {
        line.len() - line.trim_start().len()
    }
    fn without_colon(line: &str, replacement: &str) -> Option<String> {
        let (key, value) = line.split_once(": ").or(line.strip_suffix(':').map(|key| (key, "")))?;
        Some(format!("{key}{replacement}{value}").trim_end().into())
    }
    let slips: [(Slip, &str); 6] = [
        (|line| Some(format!("\t{line}")), "with a tab"),
        (|line| Some(format!("\t{}", line.trim_start())), "with a tab"),
        (|line| Some(format!("{}\t{}", &line[..indent(line)], line.trim_start())), "with a tab"),
        (|line| Some(line.replacen("  ", "\t", 1)).filter(|_| indent(line) > 1), "with a tab"),
        (|line| without_colon(line, " "), "lacks its colon"),
        (|line| without_colon(line, ":").filter(|new| new != line), "lacks its colon"),
    ];
    let (lines, mut invalid): (Vec<&str>, _) = (sample.lines().collect(), 0);
    let mut misses = Vec::new();
    for (index, (slip, cause)) in (0..lines.len()).flat_map(|i| slips.map(|slip| (i, slip))) {
        let Some(broken) = slip(lines[index]) else { continue };
        let text = [&lines[..index], &[&broken], &lines[index + 1..]].concat().join("\n") + "\n";
        let Some(error) = error(&text) else { continue };
        let line = error.location.as_ref().unwrap().start.line;
        // Without its colon, the only key of a map is a string, which is valid YAML.
        let is_told = error.problem.contains(cause) || error.code().as_str() == "wrong-type";
        if line != index + 1 || !is_told {
            misses.push(format!("{broken:?} on line {}: {error}", index + 1));
        }
        invalid += 1;
    }
    assert!(misses.is_empty(), "{misses:#?}");
    invalid
}

#[test]
fn a_tab_or_a_missing_colon_is_marked_on_its_line() {
    assert!(marks_the_broken_line(SAMPLE) > 150);
}

#[test]
#[ignore = "needs SLICEGATE_UPSTREAM"]
fn upstream_kuberay_samples_have_every_tab_and_missing_colon_marked_on_its_line() {
    let folder = Path::new(&env::var("SLICEGATE_UPSTREAM").unwrap()).join("kuberay/samples");
    let samples = fs::read_dir(folder).unwrap().map(|file| fs::read_to_string(file?.path()));
    let invalid: usize = samples.map(|sample| marks_the_broken_line(&sample.unwrap())).sum();
    println!("{invalid} invalid variants");
    assert!(invalid > 1000);
}

/// The verdicts are those of kubectl 1.34.
#[test]
fn a_tab_is_refused_where_kubectl_refuses_it() {
    let line = |yaml: &str| {
        let error = error(&format!("apiVersion: v1\nkind: X\n{yaml}"));
        error.map(|error| error.location.unwrap().start.line)
    };
    for yaml in [
        "s:\n  \tk: 1\n",
        "s:\n-\t1\n",
        "s:\n  \t# c\n  k: 1\n",
        "s: 1\n\t# c\nt: 1\n",
        "s: '1'\n\t\nt: 1\n",
        "s: 1\n\t\n",
    ] {
        assert_eq!(line(yaml), Some(4), "{yaml:?}");
    }
    for yaml in [
        "s: 1\n  \t# c\nt: 1\n",
        "s: a\n  \tb\n",
        "s:\t1\t# c\n",
        "s: |\n  a\n  \tb\n  \t\nt: 1\n",
        "s: [1,\n  \t2]\n",
    ] {
        assert_eq!(line(yaml), None, "{yaml:?}");
    }
    assert!(error("\t# c\napiVersion: v1\nkind: X\n").is_some());
    assert!(error("\t\n{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"X\"\n}\n").is_none());
    assert!(slicegate_manifests::read_config::<serde_json::Value>("c", b"a: 1\n\t# c\n").is_ok());
}

#[test]
fn other_mistakes_are_told_in_plain_words() {
    for (yaml, line, words) in [
        ("a:\n    b: 1\n  c: 2\n", 3, "indentation matches no level"),
        ("a: 1\n  b: 2\n", 2, "this colon is inside a value"),
        ("a: echo b: c\n", 1, "quote the value"),
        ("a: 1\nb: 'c\nd: 2\n", 2, "never closed"),
        ("a: 1\nb: *c\n", 2, "names no anchor"),
        ("a: \"\\d\"\n", 1, "unknown escape"),
        ("a: 1\nb=2\nc: 3\n", 2, "Put a colon after the key"),
        ("a: |\n  \tscript\n  more\nb 2\nc: 3\n", 4, "Put a colon after the key"),
        ("{\n \"a\": 1\n \"b\": 2\n}\n", 3, ""),
    ] {
        let error = error(yaml).unwrap();
        assert_eq!(error.location.as_ref().unwrap().start.line, line, "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn every_fault_of_a_file_has_its_code() {
    let object = |rest: &[u8]| [b"apiVersion: v1\nkind: X\n", rest].concat();
    for (bytes, code) in [
        (vec![0x1f, 0x8b, 8], "not-text"),
        (object(b"s: caf\xe9"), "not-text"),
        (object(b"s: \x1b"), "not-text"),
        (object(b"s: .inf"), "syntax"),
        (object(b"s: [a"), "syntax"),
        (object(b"s: &a [*a]"), "syntax"),
        (object(b"s: {[a]: 1}"), "syntax"),
        (object(b"s: {<<: 1}"), "syntax"),
        (object(b"s: {~: 1}"), "syntax"),
        (object(b"s: !!binary '?'"), "syntax"),
        (object(format!("s: {}{}", "[".repeat(200), "]".repeat(200)).as_bytes()), "input-limit"),
        (object(b"metadata: {name: 1}"), "wrong-type"),
        (b"kind: X".into(), "not-an-object"),
        (b"a: 1".into(), "not-an-object"),
        (b"{kind: List, items: 1}".into(), "not-an-object"),
    ] {
        let source = Source::decode("in.yaml", bytes);
        let error =
            source.map_or_else(Some, |each| each.manifests().find_map(Result::err)).unwrap();
        assert_eq!(error.code().as_str(), code, "{error}");
    }
    assert_eq!(ReadError::too_large("in.yaml").code().as_str(), "input-limit");
}

#[test]
fn settings_of_the_wrong_shape_are_not_called_an_unreadable_file() {
    let error = read_config::<Vec<String>>("in.yaml", b"a: 1").unwrap_err();
    assert!(error.problem.contains("expected a sequence"), "{error}");
    assert_eq!(error.code().as_str(), "cannot-check");
}
