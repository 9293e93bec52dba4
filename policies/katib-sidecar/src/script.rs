//! The shell text that follows the user's program.
//!
//! Stock collectors set its terms. They find the wrapper by `echo completed > FOLDER` in its
//! command line, read `FOLDER/<its pid>.pid` when it ends, and stop a trial early by sending
//! SIGTERM to its only child. So there can be no `exec`, and no pipe.

use crate::metrics_path::MetricsPath;

pub struct Ending<'a> {
    pub path: &'a MetricsPath,
    pub captures_output: bool,
    pub stops_early: bool,
}

impl Ending<'_> {
    /// The text to put after the program, ready for a pod.
    pub fn script(&self) -> String {
        let folder = &self.path.folder;
        let slash = if folder.ends_with('/') { "" } else { "/" };
        let marker = format!("{}{slash}$$.pid", quote(folder));
        let mut script = String::new();
        if self.captures_output {
            script += &format!(" 1>{} 2>&1", quote(&self.path.path));
        }
        if self.stops_early {
            script += &format!(
                " || if test -f {marker} && test \"$(head -n 1 {marker})\" = early-stopped; \
                 then echo The trial was stopped early; else echo The trial failed; exit 1; fi"
            );
        }
        hide_from_kubelet(&format!("{script} && echo completed > {marker}"))
    }

    /// The text that collectors look for, if quotes keep it out of the script. It goes in `$0`,
    /// which is in the command line and is never run.
    pub fn signature(&self) -> Option<String> {
        let folder = &self.path.folder;
        (!is_plain(folder)).then(|| hide_from_kubelet(&format!("echo completed > {folder}/")))
    }
}

fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte))
}

fn quote(text: &str) -> String {
    match is_plain(text) {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// In `command` and `args`, the kubelet turns `$$` into `$` and `$(NAME)` into a variable's value.
/// It turns the result of this function back into `text`.
pub fn hide_from_kubelet(text: &str) -> String {
    let mut hidden = String::with_capacity(text.len());
    for (index, character) in text.char_indices() {
        if character == '$' && (hidden.ends_with('$') || text[index + 1..].starts_with(['$', '(']))
        {
            hidden.push('$');
        }
        hidden.push(character);
    }
    hidden
}
