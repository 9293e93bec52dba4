//! Polling.

use std::fmt::Display;
use std::time::{Duration, Instant};

/// How long anything may take. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// What a check may return: `bool`, `Option`, or a `Result` whose error says what it saw.
pub trait Outcome {
    type Value;
    fn into_result(self) -> Result<Self::Value, String>;
}

impl Outcome for bool {
    type Value = ();
    fn into_result(self) -> Result<(), String> {
        self.then_some(()).into_result()
    }
}

impl<T> Outcome for Option<T> {
    type Value = T;
    fn into_result(self) -> Result<T, String> {
        self.ok_or_else(|| "it never happened".to_owned())
    }
}

impl<T, E: Display> Outcome for Result<T, E> {
    type Value = T;
    fn into_result(self) -> Result<T, String> {
        self.map_err(|error| error.to_string())
    }
}

/// Repeats `check` until it succeeds, and panics after [`PATIENCE`].
#[track_caller]
pub fn eventually<O: Outcome>(what: &str, mut check: impl FnMut() -> O) -> O::Value {
    let deadline = Instant::now() + PATIENCE;
    let mut pause = Duration::from_millis(10);
    loop {
        match check().into_result() {
            Ok(value) => return value,
            Err(last) if Instant::now() > deadline => {
                panic!("gave up waiting until {what}: {last}")
            }
            Err(_) => std::thread::sleep(pause),
        }
        pause = (pause * 2).min(Duration::from_millis(250));
    }
}
