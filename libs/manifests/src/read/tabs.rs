//! Tabs that our parser takes for white space, but that kubectl refuses: those that indent a key,
//! a comment or an empty line outside brackets.

use std::ops::Range;

use super::scalar::ScalarForm;
use super::tokens::Token;

/// Looks at the text between the tokens of one document.
pub(super) struct StrayTabs<'a> {
    /// `None` once there is nothing left to find.
    text: Option<&'a str>,
    /// How many maps and lists are open, from the outermost bracket in.
    brackets: usize,
    /// Where the tokens so far end.
    end: usize,
    /// Where the last token starts, if it is a value without quotes.
    word: Option<usize>,
    pub first: Option<usize>,
}

impl<'a> StrayTabs<'a> {
    pub fn new(text: &'a str, is_json: bool) -> Self {
        let text = Some(text).filter(|text| !is_json && text.contains('\t'));
        Self { text, brackets: 0, end: 0, word: None, first: None }
    }

    pub fn pass(&mut self, token: &Token, bytes: &Range<usize>) {
        let Some(text) = self.text else { return };
        let is_last = matches!(token, Token::End) && *bytes == (0..0);
        let start = if is_last { text.len() } else { bytes.start.min(text.len()) };
        if self.brackets == 0 && start > self.end {
            let mut tabs = text[self.end..start].match_indices('\t').map(|(at, _)| self.end + at);
            self.first = tabs.find(|tab| self.is_refused(text, *tab));
            self.text = self.text.filter(|_| self.first.is_none());
        }
        self.end = self.end.max(bytes.end).min(text.len());
        self.word = match token {
            Token::Scalar { form: ScalarForm::Word, .. } if !bytes.is_empty() => Some(bytes.start),
            _ => None,
        };
        match token {
            Token::End => self.brackets = self.brackets.saturating_sub(1),
            Token::List { .. } | Token::Map { .. } => {
                let is_inside = self.brackets > 0 || text[start..].starts_with(['[', '{']);
                self.brackets += usize::from(is_inside);
            }
            _ => {}
        }
    }

    fn is_refused(&self, text: &str, tab: usize) -> bool {
        let before = text[..tab].trim_end_matches([' ', '-']);
        if !(before.is_empty() || before.ends_with('\n')) {
            return false;
        }
        // A value without quotes may go on below, so it takes the white space to its right.
        let word = self.word.filter(|_| before[self.end.min(before.len())..].trim().is_empty());
        word.is_none_or(|word| {
            let line = text[..word].rsplit('\n').next().unwrap_or_default();
            tab - before.len() <= line.find(|next| next != ' ').unwrap_or(0)
        })
    }
}
