//! What each finding code means, with a wrong and a right example. `README.md` has the format.

mod edit;
mod example;
mod excerpt;
mod page;
mod render;
mod search;

pub use example::{Example, File};
pub use page::Page;
pub use render::{Detail, manual};
pub use search::{by_symptom, subject};

/// Names and texts, sorted by name.
type Folder = &'static [(&'static str, &'static str)];

const PAGES: Folder = include!(concat!(env!("OUT_DIR"), "/pages.rs"));
/// The folder that each page is in.
const FOLDERS: Folder = include!(concat!(env!("OUT_DIR"), "/pages-folders.rs"));
const BASES: Folder = include!(concat!(env!("OUT_DIR"), "/bases.rs"));

/// Every code, in the order of the alphabet.
pub fn names() -> impl Iterator<Item = &'static str> {
    PAGES.iter().map(|(name, _)| *name)
}

/// The code's page. For an unknown code, the error suggests the nearest.
pub fn page(code: &str) -> Result<Page, String> {
    let text = find(PAGES, code).ok_or_else(|| unknown(code))?;
    Page::read(code, text, &|name| find(BASES, name).map(String::from))
}

/// Passes a known code. For any other, the error suggests the nearest.
pub fn check(code: &str) -> Result<(), String> {
    find(PAGES, code).map(drop).ok_or_else(|| unknown(code))
}

/// The known code that is spelt most like `code`.
pub fn nearest(code: &str) -> &'static str {
    let code = code.to_lowercase().replace(['_', ' '], "-");
    let likeness = |name: &str| {
        strsim::normalized_damerau_levenshtein(name, &code) + strsim::sorensen_dice(name, &code)
    };
    names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

fn unknown(code: &str) -> String {
    format!("There is no code {code:?}. Did you mean {}?", nearest(code))
}

fn find(folder: Folder, wanted: &str) -> Option<&'static str> {
    folder.iter().find(|(name, _)| *name == wanted).map(|(_, text)| *text)
}
