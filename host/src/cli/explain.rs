use anyhow::{Error, Result};
use slicegate_codes::Detail;

use super::Status;
use super::console::{BOLD, Console};

/// Say what a finding's code means, with a wrong and a right example
#[derive(clap::Args)]
pub struct ExplainArgs {
    /// Such as host-count; without it, all codes are listed
    code: Option<String>,

    /// Print long examples whole, so that they can be saved and run
    #[arg(long, requires = "code")]
    full: bool,
}

/// About a screen.
const LINES_SHOWN: usize = 32;

impl ExplainArgs {
    pub fn run(self) -> Result<Status> {
        let text = match &self.code {
            Some(code) => {
                let page = slicegate_codes::page(code).map_err(Error::msg)?;
                let detail = if self.full { Detail::Whole } else { Detail::UpTo(LINES_SHOWN) };
                format!("{BOLD}{code}{BOLD:#}: {}", page.markdown(detail))
            }
            None => list()?,
        };
        Console::print_all(&text).map(|()| Status::Success)
    }
}

fn list() -> Result<String> {
    let width = slicegate_codes::names().map(str::len).max().unwrap_or_default();
    let rows = slicegate_codes::names().map(|code| {
        let summary = slicegate_codes::page(code).map_err(Error::msg)?.summary;
        Ok(format!("{BOLD}{code:width$}{BOLD:#}  {summary}\n"))
    });
    rows.collect()
}
