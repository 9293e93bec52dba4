//! A syntax error is marked on the line that has to change.

use std::path::{Path, PathBuf};
use std::{env, fs};

use slicegate_manifests::{ReadError, Source, read_config, read_value};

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

/// Drops each closing quote and bracket in turn. It gives the number of results that are invalid,
/// and those whose error is not on the line that opens it.
fn misses_among_unclosed(sample: &str) -> (usize, Vec<String>) {
    let (mut invalid, mut misses) = (0, Vec::new());
    for (at, closer) in sample.match_indices(['"', '\'', ']', '}']) {
        let line = sample[..at].rsplit('\n').next().unwrap();
        let closes = match closer {
            "]" => line.contains('['),
            "}" => line.contains('{'),
            quote => line.matches(quote).count() % 2 == 1,
        };
        let broken = [&sample[..at], &sample[at + 1..]].concat();
        let Some(error) = error(&broken).filter(|_| closes) else { continue };
        invalid += 1;
        if error.location.as_ref().unwrap().start.line != sample[..at].split('\n').count() {
            misses.push(format!("{line:?}: {error}"));
        }
    }
    (invalid, misses)
}

#[test]
fn an_unclosed_quote_or_bracket_is_marked_where_it_opens() {
    let object = read_value("sample", SAMPLE).unwrap();
    for sample in [SAMPLE, &format!("{object:#}")] {
        let (invalid, misses) = misses_among_unclosed(sample);
        assert!(invalid >= 8 && misses.is_empty(), "{invalid}: {misses:#?}");
    }
    for (yaml, line, words) in [
        ("a: 1\nb: [\n  x,\n  y\nc: [z]\n", 2, "bracket is never closed"),
        ("{\n \"a\": {\n  \"b\": 1\n ,\n \"c\": 2\n}\n", 2, "bracket is never closed"),
        (
            "a: \"one\n  two\"\nb: [\n1,\n]\nc: |\n  it's [\nd: 'x\ne: 'y'\n",
            8,
            "quote is never closed",
        ),
    ] {
        let error = error(yaml).unwrap();
        assert_eq!(error.location.as_ref().unwrap().start.line, line, "{error}");
        assert!(error.problem.contains(words), "{error}");
    }
}

#[test]
#[ignore = "needs SLICEGATE_UPSTREAM"]
fn upstream_samples_have_unclosed_quotes_and_brackets_marked_where_they_open() {
    let (mut invalid, mut misses) = (0, Vec::new());
    let upstream = PathBuf::from(env::var("SLICEGATE_UPSTREAM").unwrap());
    let mut paths = vec![upstream.join("kuberay/samples"), upstream.join("corpus")];
    while let Some(path) = paths.pop() {
        paths.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        if let Some(sample) = fs::read_to_string(path).ok().filter(|text| error(text).is_none()) {
            let found = misses_among_unclosed(&sample);
            invalid += found.0;
            misses.extend(found.1);
        }
    }
    println!("{} of {invalid} invalid variants are missed: {misses:#?}", misses.len());
    assert!(invalid > 200 && misses.len() * 20 <= invalid);
}

#[test]
fn a_wrong_indent_on_the_first_key_of_a_block_names_both_lines() {
    for (yaml, line, others) in [
        ("a:\n    b: 1\n  c: 2\n", 3, Some("line 2")),
        ("a:\n b: 1\n  c: 2\n", 3, Some("line 2")),
        ("a:\nb: 1\n  c: 2\n", 3, Some("line 2")),
        ("a:\n   b:\n    x: 1\n  # note\n  c: 2\n", 5, Some("line 2")),
        ("a:\n b:\n    x: 1\n  c: 2\n", 4, Some("line 2 or line 3")),
        ("a:\n    b: 1\n    c: 1\n  d: 2\n", 4, None),
    ] {
        let error = error(yaml).unwrap();
        assert_eq!(error.location.as_ref().unwrap().start.line, line, "{error}");
        let fix = error.fix.unwrap();
        let named = fix.split_once(&format!("If line {line} is right, mend the indentation of "));
        assert_eq!(named.map(|(_, lines)| lines.trim_end_matches('.')), others, "{yaml:?}");
    }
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
