use slicegate_doctor::{SliceFacts, SliceRow, State, Subject};
use slicegate_kit::Code;

use super::*;
use crate::watch::sight::Sight;

/// One process, and a ledger that outlives it.
#[derive(Default)]
struct Desk {
    tracker: Tracker,
    herald: Herald,
    ledger: Ledger,
    sight: Sight,
    now: i64,
    uid: u32,
}

impl Desk {
    /// Lets time pass with the slice stuck for `code`, or running. Gives each Event's second and text.
    fn pass(&mut self, seconds: i64, code: Option<&'static str>) -> Vec<(i64, String)> {
        let mut said = Vec::new();
        for _ in 0..seconds {
            self.now += 1;
            self.tracker.update(vec![row(code, self.uid)], self.now, &self.sight, &self.ledger);
            self.tracker.confirmed = self.now;
            for event in
                self.herald.due(&self.tracker, &self.ledger, self.now, self.sight.is_whole(), 10)
            {
                said.push((
                    self.now,
                    format!("{} {}", event["count"], event["message"].as_str().unwrap()),
                ));
                self.ledger.enter(&event);
            }
        }
        said
    }

    fn restart(&mut self) {
        (self.tracker, self.herald) = Default::default();
    }

    fn since(&self) -> Option<i64> {
        self.tracker.slices().next().unwrap().since
    }
}

fn row(code: Option<&'static str>, uid: u32) -> SliceRow {
    let [api_version, kind, name, uid] =
        ["batch/v1", "Job", "a", &uid.to_string()].map(String::from);
    let cause = code.map(|code| SliceCause {
        code: Code::new(code),
        message: "Why.".into(),
        fix: "How.".into(),
    });
    SliceRow {
        namespace: "ml".into(),
        workload: "Job/a".into(),
        name: "a".into(),
        topology: None,
        hosts: 1,
        pods: 1,
        running: 1,
        pools: Vec::new(),
        state: if code.is_some() { State::Stuck } else { State::Running },
        detail: code.unwrap_or_default().into(),
        seen: String::new(),
        chips: 4,
        stuck_seconds: None,
        facts: SliceFacts {
            uid: uid.clone(),
            subjects: vec![Subject { api_version, kind, name, uid }],
            causes: cause.into_iter().collect(),
            ..SliceFacts::default()
        },
    }
}

fn warning(second: i64, count: u32, code: &str) -> (i64, String) {
    (second, format!("{count} [{code}] Slice a is stuck. Why. Fix: How."))
}

#[test]
fn a_lasting_cause_is_repeated_within_the_hour_and_its_end_is_told_once() {
    let mut desk = Desk::default();
    assert_eq!(
        desk.pass(2500, Some("x")),
        [warning(21, 1, "x"), warning(1221, 2, "x"), warning(2421, 3, "x")]
    );
    assert_eq!(
        desk.pass(5000, None),
        [(2510, "1 No slice is stuck any more: 1 slice running.".into())]
    );
}

#[test]
fn a_cause_of_a_moment_is_not_told() {
    let mut desk = Desk::default();
    assert_eq!([desk.pass(15, Some("x")), desk.pass(100, None)], [[], []]);
}

#[test]
fn a_slice_that_flaps_is_told_of_and_does_not_flood() {
    for (period, most) in [(3, 3), (40, 22)] {
        let mut desk = Desk::default();
        let rounds = (0..3600 / period / 2)
            .flat_map(|_| [desk.pass(period, Some("x")), desk.pass(period, None)]);
        let said = rounds.flatten().count();
        assert!(
            (1..=most).contains(&said),
            "{said} Events in an hour of flapping every {period} s"
        );
        desk.pass(400, Some("x"));
        assert_eq!(desk.ledger.open(&("ml".into(), "Job/a".into()), "0").count(), 1);
    }
}

#[test]
fn a_cause_that_comes_back_is_the_last_word_again() {
    let mut desk = Desk::default();
    let said = ["x", "y", "x"].map(|code| desk.pass(60, Some(code))).concat();
    assert_eq!(said, [warning(21, 1, "x"), warning(81, 1, "y"), warning(141, 2, "x")]);
    assert_eq!(desk.since(), Some(1));
}

#[test]
fn a_new_process_knows_since_when_and_what_was_said_but_not_of_a_namesake() {
    let mut desk = Desk::default();
    desk.pass(60, Some("x"));
    desk.restart();
    assert_eq!((desk.pass(60, Some("x")), desk.since()), (vec![], Some(1)));
    desk.uid += 1;
    assert_eq!((desk.pass(60, Some("x")).len(), desk.since()), (1, Some(121)));
}

#[test]
fn nothing_recovers_while_a_kind_is_not_seen() {
    let mut desk = Desk::default();
    desk.pass(60, Some("x"));
    desk.sight.kinds.insert("Node", Some("refused".into()));
    assert_eq!((desk.pass(60, None), desk.since()), (vec![], Some(1)));
    desk.restart();
    assert_eq!(desk.pass(60, None), []);
    desk.sight.kinds.clear();
    assert_eq!(desk.pass(60, None).len(), 1);
}
