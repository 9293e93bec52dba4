//! On a busy machine, the API server may not answer a policy within its time limit.
//! These ask again after that one answer, as KubeRay would, and after no other.

use std::io;
use std::process::Output;

use serde_json::Value;

use crate::{ApiError, eventually};

const WHAT: &str = "a policy answers in time";

/// Whether a message is about the limit of an evaluation, or of a read within one. Among
/// other requests that is a 429, which the API server words in its own way.
pub fn is_too_slow(message: &str) -> bool {
    message.contains("time limit") || message.contains("received too many requests")
}

/// For the `response` of a webhook.
#[track_caller]
pub fn in_time(mut ask: impl FnMut() -> Value) -> Value {
    eventually(WHAT, || {
        let response = ask();
        // In monitor mode, a denial is a warning.
        let said = format!("{} {}", response["status"], response["warnings"]);
        if is_too_slow(&said) { Err(response) } else { Ok(response) }
    })
}

/// For a call to the API server that goes through a webhook.
#[track_caller]
pub fn call_in_time(mut call: impl FnMut() -> Result<Value, ApiError>) -> Result<Value, ApiError> {
    eventually(WHAT, || match call() {
        Err(error) if is_too_slow(&error.message) => Err(error),
        other => Ok(other),
    })
}

/// For a command that runs policies, or sends an object to them.
#[track_caller]
pub fn output_in_time(mut run: impl FnMut() -> io::Result<Output>) -> Output {
    eventually(WHAT, || {
        let output = run().expect("the command starts");
        let said = [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes));
        let late = said.iter().flat_map(|text| text.lines()).find(|line| is_too_slow(line));
        late.map(str::to_owned).map_or(Ok(output), Err)
    })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use serde_json::json;

    use super::*;

    const LATE: &str = "policy a passed its time limit of 2 s";

    #[test]
    fn only_a_late_answer_is_asked_for_again() {
        let denial = |message: &str| json!({"status": {"message": message}});
        let mut responses = [denial(LATE), json!({"warnings": [LATE]}), denial("no")].into_iter();
        assert_eq!(in_time(|| responses.next().unwrap()), denial("no"));

        let mut errors =
            [LATE, "no"].map(|text| ApiError { code: 400, message: text.into() }).into_iter();
        assert_eq!(call_in_time(|| Err(errors.next().unwrap())).unwrap_err().message, "no");

        let mut scripts =
            [format!("echo {LATE}"), format!("echo {LATE} >&2"), "exit 3".into()].into_iter();
        let output = output_in_time(|| Command::new("sh").arg("-c").args(scripts.next()).output());
        assert_eq!(output.status.code(), Some(3));
    }
}
