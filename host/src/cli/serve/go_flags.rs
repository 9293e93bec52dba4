//! Turns a command line written for the Go webhook into one of ours.

use std::ffi::OsString;

use super::defaults::ServeDefaults;

/// Accepted and ignored: klog's, and `ca-cert`.
const IGNORED_SWITCHES: [&str; 7] = [
    "add_dir_header",
    "alsologtostderr",
    "legacy_stderr_threshold_behavior",
    "logtostderr",
    "one_output",
    "skip_headers",
    "skip_log_headers",
];
const IGNORED_OPTIONS: [&str; 8] = [
    "alsologtostderrthreshold",
    "ca-cert",
    "log_backtrace_at",
    "log_dir",
    "log_file",
    "log_file_max_size",
    "stderrthreshold",
    "vmodule",
];
/// The flags of `serve` that take no value.
const SWITCHES: [&str; 2] = ["image-lookups", "plain-http"];
const OWN_SWITCHES: [&str; 4] = ["-h", "--help", "-V", "--version"];

/// Any other command's arguments come back unchanged. The first is the program's name.
pub fn rewrite(arguments: Vec<OsString>) -> Vec<OsString> {
    let skipped = match arguments.get(1).map(|first| first.to_string_lossy()).as_deref() {
        Some("serve") => 2,
        Some(first) if first.starts_with('-') && !OWN_SWITCHES.contains(&first) => 1,
        // Both older webhooks can run with no arguments at all.
        None if ServeDefaults::detect().is_ok() => 1,
        _ => return arguments,
    };
    let mut rewritten: Vec<OsString> =
        arguments.iter().take(1).cloned().chain(["serve".into()]).collect();
    let mut rest = arguments.into_iter().skip(skipped);
    while let Some(argument) = rest.next() {
        let text = argument.to_str().filter(|text| !OWN_SWITCHES.contains(text));
        let Some(flag) = text.and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')))
        else {
            rewritten.push(argument);
            continue;
        };
        let name = flag.split('=').next().unwrap_or_default();
        if IGNORED_SWITCHES.contains(&name) {
            continue;
        }
        let value = (name == flag && !SWITCHES.contains(&name)).then(|| rest.next()).flatten();
        if !IGNORED_OPTIONS.contains(&name) {
            rewritten.push(format!("--{flag}").into());
            rewritten.extend(value);
        }
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(line: &str) -> String {
        let arguments = rewrite(line.split(' ').map(OsString::from).collect());
        arguments.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn go_spellings_become_ours_and_klog_flags_go() {
        assert_eq!(
            rewritten(
                "x -bind-address :1 -logtostderr -v 2 --vmodule a=1 -ca-cert=c --v=3 --one_output=false"
            ),
            "x serve --bind-address :1 --v 2 --v=3"
        );
    }

    #[test]
    fn other_commands_and_help_are_left_alone() {
        for line in ["x run -o json", "x --help", "x -V", "x serve -h"] {
            assert_eq!(rewritten(line), line);
        }
    }
}
