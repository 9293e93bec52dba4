use anyhow::{Error, Result};
use slicegate_codes::{Detail, Page, by_symptom, subject};

use super::Status;
use super::console::{BOLD, Console};

/// Say what a finding's code means, with a wrong and a right example
#[derive(clap::Args)]
pub struct ExplainArgs {
    /// Such as host-count, or a symptom such as hang; without it, all codes are listed by subject
    code: Option<String>,

    /// Print long examples whole, so that they can be saved and run
    #[arg(long, requires = "code")]
    full: bool,
}

/// About a screen.
const LINES_SHOWN: usize = 32;

impl ExplainArgs {
    pub fn run(self) -> Result<Status> {
        let text = match self.code.as_deref().map(|code| (code, slicegate_codes::page(code))) {
            None => list(pages()?),
            Some((code, Ok(page))) => {
                let detail = if self.full { Detail::Whole } else { Detail::UpTo(LINES_SHOWN) };
                format!("{BOLD}{code}{BOLD:#}: {}", page.markdown(detail))
            }
            Some((symptom, Err(unknown))) => match by_symptom(pages()?, symptom) {
                pages if pages.is_empty() => return Err(Error::msg(unknown)),
                pages => list(pages),
            },
        };
        Console::print_all(&text).map(|()| Status::Success)
    }
}

fn pages() -> Result<Vec<Page>> {
    slicegate_codes::names().map(|code| slicegate_codes::page(code).map_err(Error::msg)).collect()
}

/// A line for each, which starts with its code.
fn list(mut pages: Vec<Page>) -> String {
    pages.sort_by_key(|page| (subject(page) == "other", subject(page)));
    let width = pages.iter().map(|page| page.code.len()).max().unwrap_or_default();
    let row = |page: &Page| {
        format!("{BOLD}{:width$}{BOLD:#}  {:9}  {}\n", page.code, subject(page), page.summary)
    };
    pages.iter().map(row).collect()
}
