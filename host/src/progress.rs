//! The progress bars of pulls and pushes. They show only where standard error is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::oci::Uri;

pub fn pulling(uri: &Uri, bytes: u64) -> ProgressBar {
    bar("Pulling {msg} [{bar:24}] {bytes}/{total_bytes}", uri, bytes)
}

pub fn pushing(uri: &Uri, bytes: u64) -> ProgressBar {
    bar("Pushing {msg} {spinner} {total_bytes}, {elapsed}", uri, bytes)
}

fn bar(template: &str, uri: &Uri, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is a constant");
    let bar = ProgressBar::new(bytes)
        .with_style(style.progress_chars("=> "))
        .with_message(uri.repository().to_owned())
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
