use serde_json::{Value, json};
use slicegate_kit::{FieldPath, Mend};
use slicegate_manifests::{Editor, Source};

const HEAD: &str = "apiVersion: v1\nkind: X\n";

fn set_in(file: &[u8], pointer: &str, value: Value) -> Result<Vec<u8>, String> {
    let source = Source::decode("in.yaml", file).unwrap();
    let mut editor = Editor::new(&source);
    let manifest = source.manifests().filter_map(Result::ok).last().unwrap();
    let planned = editor.mend(&manifest, &Mend::set(&FieldPath::new(pointer), value));
    planned.and_then(|_| editor.apply(file)).map_err(|error| error.to_string())
}

fn set(yaml: &str, pointer: &str, value: Value) -> Result<String, String> {
    let mended = set_in(format!("{HEAD}{yaml}").as_bytes(), pointer, value)?;
    Ok(String::from_utf8(mended).unwrap().strip_prefix(HEAD).unwrap().into())
}

#[test]
fn a_text_changes_inside_its_own_style() {
    for style in ["V # c", "'V'", "\"V\"", "!!str V", "&unused V", ">-\n  V", "\n  V"] {
        let [old, new] = ["4 X 4", "4x4"].map(|text| format!("s: {}\n", style.replace('V', text)));
        assert_eq!(set(&old, "/s", json!("4x4")), Ok(new));
    }
    assert_eq!(set("s: a", "/s", json!("no")).unwrap(), "s: \"no\"");
    assert_eq!(set("s: \"4\\x584\"", "/s", json!("4x4")).unwrap(), "s: \"4x4\"");
}

#[test]
fn a_number_takes_the_place_of_any_scalar() {
    for (old, new) in [
        ("s:   2   # two\n", "s:   4   # two\n"),
        ("s: '4'\n", "s: 4\n"),
        ("s: # none\nt: 1\n", "s: 4 # none\nt: 1\n"),
        ("s:\nt: ~", "s: 4\nt: ~"),
        ("s: ~", "s: 4"),
        ("s: 1\ns: 2\n", "s: 1\ns: 4\n"),
    ] {
        assert_eq!(set(old, "/s", json!(4)).unwrap(), new);
    }
}

#[test]
fn an_absent_field_is_written_like_its_neighbours() {
    for (old, new) in [
        ("- p: 4 # c\n  b: 0\n", "- p: 4 # c\n  num: 4\n  b: 0\n"),
        ("-   a: x\n    t:\n      u: 4", "-   a: x\n    num: 4\n    t:\n      u: 4"),
        ("- t:\n    u: 4\n", "- num: 4\n  t:\n    u: 4\n"),
        ("- &a\n  t: |\n    text\n", "- &a\n  num: 4\n  t: |\n    text\n"),
        ("- <<: {p: 4}\n  a: x", "- <<: {p: 4}\n  a: x\n  num: 4"),
        ("- {p: 4, b: 0}", "- {p: 4, num: 4, b: 0}"),
        ("- {t: {}}", "- {num: 4, t: {}}"),
        ("- {}", "- {\"num\": 4}"),
        ("- {\"p\":4}", "- {\"p\":4,\"num\":4}"),
        ("- {\n    \"p\": 4\n  }", "- {\n    \"p\": 4,\n    \"num\": 4\n  }"),
    ] {
        assert_eq!(set(&format!("s:\n{old}"), "/s/0/num", json!(4)), Ok(format!("s:\n{new}")));
    }
}

#[test]
fn what_an_alias_shares_is_left_alone() {
    for (yaml, pointer) in [
        ("s: &a 2\nt: *a", "/s"),
        ("s: &a 2\nt: *a", "/t"),
        ("s: &a {m: {k: 2}}\nt: *a", "/t/m/k"),
        ("s: &a {k: 2}\nt: *a", "/s/absent"),
        ("s: &a {k: 2}\nt: {<<: *a}", "/t/k"),
        ("s: &a {k: 2}\nt: {<<: [*a]}", "/s/k"),
    ] {
        let reason = set(yaml, pointer, json!(4)).unwrap_err();
        assert!(reason.starts_with("An alias shares the value on line 3"), "{yaml}: {reason}");
    }
    let beside = "s: &a {j: 2}\nt:\n  <<: *a\n  k: 2\n";
    assert_eq!(set(beside, "/t/k", json!(4)).unwrap(), beside.replace("k: 2", "k: 4"));
}

#[test]
fn an_edit_that_would_not_read_back_is_refused() {
    for (yaml, pointer) in [("s: !!str 2", "/s"), ("s: [1]", "/s"), ("s: 1", "/absent/k")] {
        assert!(set(yaml, pointer, json!(4)).unwrap_err().contains("cannot be edited safely"));
    }
}

#[test]
fn bytes_that_are_no_text_and_broken_documents_stay() {
    let file = |line: &[u8]| {
        let parts: [&[u8]; 5] =
            [b"a: 'b\r---\n\xef\xbb\xbf", HEAD.as_bytes(), b"p: 4 # caf\xe9", line, b"\r\n\x1a"];
        parts.concat()
    };
    assert_eq!(set_in(&file(b""), "/num", json!(4)), Ok(file(b"\r\nnum: 4")));
}
