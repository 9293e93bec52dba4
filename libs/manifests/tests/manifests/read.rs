//! The expected values of scalars, keys and merges are what kubectl 1.34 prints for them.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use slicegate_kit::FieldPath;
use slicegate_manifests::{ReadError, ReadErrorKind, Source, read_config, read_value, to_yaml};

const HEAD: &str = "apiVersion: v1\nkind: X\n";

fn read(bytes: impl AsRef<[u8]>) -> Vec<Result<Value, ReadError>> {
    let source = Source::decode("in.yaml", bytes.as_ref()).unwrap();
    source.manifests().map(|manifest| manifest.map(|manifest| manifest.object)).collect()
}

fn field(yaml: &str) -> Value {
    read(format!("{HEAD}{yaml}")).remove(0).unwrap()["s"].take()
}

fn error(yaml: impl AsRef<[u8]>) -> String {
    read([HEAD.as_bytes(), yaml.as_ref()].concat()).remove(0).unwrap_err().to_string()
}

fn kinds(text: &str) -> Vec<String> {
    read(text).into_iter().map(|object| object.unwrap()["kind"].as_str().unwrap().into()).collect()
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    assert_eq!(field("s: [yes, No, y, OFF, oN, ~]"), json!([true, false, true, false, "oN", null]));
    assert_eq!(
        field("s: [0644, 0o17, 0x1F, 0b11, 1_000, 089, 1e3, 1.0, .5, 4., +4, -0x1, 0]"),
        json!([420, 15, 31, 3, 1000, 89, 1000, 1, 0.5, 4, 4, -1, 0])
    );
    assert_eq!(
        field("s: [1:30, 2001-01-01, 1e400, _1, 4x4, -inf, 4000m, '4', '']"),
        json!(["1:30", "2001-01-01", "1e400", "_1", "4x4", "-inf", "4000m", "4", ""])
    );
    assert_eq!(field("s: [!!str 4, !!int '4', !foo 4, !!binary aGk=]"), json!(["4", 4, "4", "hi"]));
    assert_eq!(field("s: {on: 1, 010: 2}"), json!({"true": 1, "8": 2}));
    assert_eq!(field("s:"), Value::Null);
    assert_eq!(field("s: |\n  no line end"), json!("no line end"));
}

#[test]
fn loose_indentation_that_kubectl_takes_is_read() {
    assert_eq!(field("s: [\n1,\n2\n]"), json!([1, 2]));
    assert_eq!(field("s:\t1"), json!(1));
    assert_eq!(field("s:\n  c: {\n  d: 'x\n  y'\n}"), json!({"c": {"d": "x y"}}));
    assert_eq!(field("s: \"a\nb\""), json!("a b"));
}

#[test]
fn merges_and_repeated_keys_follow_kubectl_and_are_pointed_out() {
    let anchors = "b: &b {a: 1, c: 1}\nd: &d {a: 5}\n";
    assert_eq!(field(&format!("{anchors}s: {{<<: [*b, *d], c: 2}}")), json!({"a": 1, "c": 2}));
    let text = format!("{HEAD}{anchors}s:\n  a: 2\n  <<: *b\nt: 1\nt: 2\n");
    let source = Source::decode("in.yaml", text).unwrap();
    let manifest = source.manifests().next().unwrap().unwrap();
    assert_eq!((&manifest.object["s"]["a"], &manifest.object["t"]), (&json!(1), &json!(2)));
    let warnings = manifest.findings();
    let lines: Vec<_> = warnings.iter().map(|(at, _)| at.start.line).collect();
    assert_eq!(lines, [7, 9]);
    assert!(warnings[1].1.problem.starts_with(r#"The key "t" is also set on line 8,"#));
}

#[test]
fn documents_lists_and_json_streams_give_their_objects_in_order() {
    let (a, b) = (r#"{"apiVersion":"v1","kind":"A"}"#, r#"{"apiVersion":"v1","kind":"B"}"#);
    for text in [
        format!("%YAML 1.1\n---\n# note\n---\n{a}\n...\n--- {b}\n--- # end\nnull\n"),
        format!("{a}{b}"),
        format!("[{a},\n\t{b}]"),
        format!("{a}\n---\n\u{feff}{b}"),
        format!("kind: List\nitems:\n- {a}\n- {{kind: List, items: [{b}]}}\n- {{kind: List}}"),
    ] {
        assert_eq!(kinds(&text), ["A", "B"], "{text}");
    }
    assert_eq!(kinds("apiVersion: v1\nkind: PodList\nitems: [{metadata: {}}]"), ["Pod"]);
    assert_eq!(kinds("apiVersion: a/v1\nkind: AllowList\nspec: {}"), ["AllowList"]);
    assert_eq!(field(r#"s: "\ud83d\ude00\/""#), json!("😀/"));
}

#[test]
fn every_encoding_and_line_end_gives_the_same_object() {
    let text = format!("{HEAD}s: |\n  é😀\n  b\n");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let variants: [Vec<u8>; 4] = [
        marked.clone().into(),
        text.replace('\n', "\r").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in variants {
        assert_eq!(read(&bytes), read(&text));
    }
    assert_eq!(read([b"# caf\xe9\n", text.as_bytes()].concat()), read(&text));
}

#[test]
fn encodings_that_kubectl_refuses_get_one_error_with_the_cure() {
    let (text, marked) = (format!("# a\n{HEAD}---\n{HEAD}"), format!("\u{feff}{HEAD}"));
    let variants: [Vec<u8>; 4] = [
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.chars().flat_map(|each| u32::from(each).to_le_bytes()).collect(),
        marked.chars().flat_map(|each| u32::from(each).to_be_bytes()).collect(),
    ];
    for bytes in variants {
        let source = Source::decode("in.yaml", bytes).unwrap();
        let errors: Vec<_> = source.manifests().map(Result::unwrap_err).collect();
        assert_eq!((errors.len(), errors[0].kind), (1, ReadErrorKind::NotText));
        assert!(errors[0].to_string().contains("Save the file as UTF-8."), "{errors:?}");
    }
}

#[test]
fn broken_input_names_its_line_and_cause() {
    for (yaml, expected) in [
        (&b"s: caf\xe9"[..], "in.yaml:3:4: This value holds bytes that are not UTF-8."),
        (b"s: a\0b: c", "in.yaml:3:5: YAML and JSON do not allow the control character U+0000."),
        (b"s: .inf", "in.yaml:3:4: .inf is a number that JSON"),
        (b"s: &a [*a]", "in.yaml:3:8: This alias is inside"),
        (b"s: {<<: 1}", "in.yaml:3:5: << takes a map"),
        (b"s:\n\tt: 1", "Indent with spaces, not tabs."),
        (b"s: {{ .Values.s }}", "helm template"),
        (b"s:\xc2\xa01\nt: 2", "Line 3 has a no-break space"),
        (b"```\n", "Remove the Markdown fence."),
        (b"s: [1, 2\n", "in.yaml:3:"),
        (b"metadata: {name: 12}", "in.yaml:3:18: metadata.name is the number 12"),
    ] {
        assert!(error(yaml).contains(expected), "{}", error(yaml));
    }
}

#[test]
fn what_would_slip_past_every_policy_is_pointed_out() {
    for (text, expected) in [
        (
            "apiVersion: ray.io/v1\nkind: Raycluster",
            Some("Did you mean a RayCluster of ray.io/v1?"),
        ),
        ("apiVersion: v1\nkind: RayJob", Some(r#"apiVersion is "v1"."#)),
        ("apiVersion: batch/v1\nkind: Jobs", Some("Did you mean a Job")),
        ("apiVersion: v1\nkind: Pod\nspec:\n\u{a0}\u{a0}a: 1", Some("no-break space")),
        ("apiVersion: batch.volcano.sh/v1alpha1\nkind: Job", None),
        ("apiVersion: ray.io/v1alpha1\nkind: RayCluster", None),
        ("apiVersion: v1\nkind: Node", None),
    ] {
        let source = Source::decode("in.yaml", text).unwrap();
        let warnings = source.manifests().next().unwrap().unwrap().findings();
        assert_eq!(warnings.len(), expected.iter().len(), "{text}");
        assert!(
            warnings.iter().zip(expected).all(|((_, found), text)| found.problem.contains(text)),
            "{warnings:?}"
        );
    }
}

#[test]
fn a_broken_document_hides_no_other() {
    let results = read(format!("{HEAD}---\na: 'b\n---\nreplicas: 2\n---\nkind: X\n---\n{HEAD}"));
    let outcomes: Vec<_> = results
        .iter()
        .map(|each| each.as_ref().err().map(|error| error.kind == ReadErrorKind::OtherYaml))
        .collect();
    assert_eq!(outcomes, [None, Some(false), Some(true), Some(false), None]);
}

#[test]
fn nesting_and_aliases_are_limited() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(field(&format!("s: {}", nested(127))).is_array());
    for yaml in [
        format!("s: {}", nested(128)),
        format!("s: {}", nested(100_000)),
        format!("a: &a {}\ns: [*a]", nested(127)),
    ] {
        assert!(error(&yaml).ends_with("past the limit of 128 levels."), "{}", error(&yaml));
    }
    let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let bomb = format!("a0: &a0 []\n{}", levels.collect::<String>());
    assert!(error(bomb).ends_with("past the limit of 256 MiB."));
}

#[test]
fn aliases_may_not_bloat_one_object_but_may_fill_a_list() {
    let (anchor, nine) = (format!("&a {}", "x".repeat(1 << 20)), "*a, ".repeat(9));
    let item = |aliases: &str| format!("- {{apiVersion: v1, kind: X, s: [{aliases}]}}\n");
    let items = [item(&anchor), item(&nine.repeat(4)), item(&nine).repeat(4)].concat();
    let results = read(format!("kind: List\nitems:\n{items}"));
    let errors: Vec<_> = results.iter().filter_map(|each| each.as_ref().err()).collect();
    assert_eq!((results.len(), errors.len()), (6, 1));
    let refusal = "This object is past the limit of 32 MiB, with its aliases expanded and 64 bytes for each value.";
    assert_eq!(errors[0].to_string(), format!("in.yaml:4:20: {refusal}"));

    let config = format!("a: {anchor}\nb: [{}]", nine.repeat(4));
    assert_eq!(read_config::<Value>("c.yaml", config.as_bytes()).unwrap_err().problem, refusal);
}

#[test]
fn a_list_too_long_for_an_object_is_refused_before_its_end_unless_it_holds_objects() {
    let maps = r#"{"a": 1},"#.repeat(180_000);
    let first_error = |text: String| {
        Source::from_text("in.json", text).manifests().next().unwrap().err().map(|error| error.kind)
    };
    let object = r#"{"apiVersion": "v1", "kind": "X"}"#;
    assert_eq!(first_error(format!(r#"{{"kind": "List", "items": [{object}, {maps} 1]}}"#)), None);
    // The escape at the end would be a syntax error.
    let text = format!(r#"{{"kind": "X", "s": [{maps} "\ud800"]}}"#);
    assert_eq!(first_error(text), Some(ReadErrorKind::Limit));
}

#[test]
fn a_field_is_found_at_its_text_or_at_its_nearest_ancestor() {
    let padding = format!("# {}\n", "é".repeat(2000));
    let text = format!("{padding}---\n{HEAD}base: &b\n  é/x: 2\nlist:\n- a: 1\n  <<: *b\n");
    let source = Source::decode("in.yaml", text).unwrap();
    let manifest = source.manifests().next().unwrap().unwrap();
    for (pointer, line, column, text) in [
        ("/list/0/a", 8, 6, "1"),
        ("/list/0/é~1x", 6, 8, "2"),
        ("/list/0/absent/deeper", 8, 3, "a"),
        ("/list/5", 7, 1, "list"),
        ("", 4, 1, "kind"),
    ] {
        let found = manifest.locate(&FieldPath::new(pointer));
        let found = (found.start.line, found.start.column, &source.text()[found.bytes]);
        assert_eq!(found, (line, column, text), "{pointer}");
    }
}

#[test]
fn a_very_long_list_keeps_its_values_and_the_places_of_what_follows() {
    let text = format!("{HEAD}s: [{}long]\nt: 1", "1,a,[],".repeat(30_000));
    let source = Source::from_text("in.yaml", text);
    let manifest = source.manifests().next().unwrap().unwrap();
    let items = manifest.object["s"].as_array().unwrap();
    assert!(items[..90_000].chunks(3).all(|three| three == [json!(1), json!("a"), json!([])]));
    assert_eq!(&source.text()[manifest.locate(&FieldPath::new("/s/90000")).bytes], "long");
    assert_eq!(manifest.locate(&FieldPath::new("/t")).start.line, 4);
}

#[test]
fn a_config_error_names_its_line() {
    let read = |text: &str| {
        read_config::<BTreeMap<String, Vec<u8>>>("c.yaml", text.as_bytes())
            .map_err(|e| e.to_string())
    };
    assert_eq!(read("# none\n"), Err("c.yaml: The file is empty, or has only comments.".into()));
    assert_eq!(read("a: [1]").unwrap()["a"], [1]);
    assert!(read("a:\n- 1\n- b").unwrap_err().starts_with("c.yaml:3:3: a[1] cannot be read: "));
    assert!(
        read("a: []\na: []").unwrap_err().starts_with(r#"c.yaml:2:1: The key "a" is also set"#)
    );
    assert!(read("a: []\n---\nb: []").unwrap_err().contains("must hold one document"));
}

#[test]
fn any_text_gives_its_first_document() {
    let text = "a: &a {b: 1}\r\nc: {<<: *a}\na: 2\n---\n[";
    assert_eq!(read_value("c", text), Ok(json!({"a": 2, "c": {"b": 1}})));
    assert_eq!(read_value("c", "# nothing"), Ok(Value::Null));
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = || prop_oneof!["[-+0-9._xXeob:]{0,5}", "[ \n\ta#:<~'\"yn-]{0,6}", "(?s).{0,4}"];
    let leaf = prop_oneof![text().prop_map(Value::from), any::<i64>().prop_map(Value::from)];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_is_read_back(value in any_json()) {
        let object = json!({"apiVersion": "v1", "kind": "X", "s": value});
        prop_assert_eq!(read(to_yaml(&object)), [Ok(object.clone())], "{}", to_yaml(&object));
        prop_assert_eq!(read(object.to_string()), [Ok(object)]);
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "[-\n\r\t a=:é&*<\\[\\]{},'\"|>#!%?.]{0,40}") {
        for error in read(text).into_iter().filter_map(Result::err) {
            prop_assert!(error.location.is_some());
        }
    }
}

#[test]
fn too_many_documents_or_items_give_one_error_and_none_of_them() {
    let list = |items: usize| format!("[{}1]\n", "1,".repeat(items - 1));
    let cases =
        [("a: 1\n---\n".repeat(250_001), 0), (list(250_001), 0), (list(2) + &list(249_999), 2)];
    for (text, before) in cases {
        let source = Source::from_text("in.yaml", text);
        let errors: Vec<_> = source.manifests().map(|each| each.unwrap_err().problem).collect();
        let refusal = "The file is past the limit of 250000 documents or objects.";
        assert_eq!(errors[before..], [refusal]);
    }
}
