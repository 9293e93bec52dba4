//! Reads environment variables, and gathers every fault so that one start shows them all.

use std::ffi::OsString;
use std::time::Duration;

use slicegate_runtime::parse_duration;
use slicegate_tpu::provisioning::entries;

pub type VariableLookup<'a> = &'a dyn Fn(&str) -> Option<OsString>;

pub struct Environment<'a> {
    lookup: VariableLookup<'a>,
    faults: Vec<String>,
}

impl<'a> Environment<'a> {
    pub fn new(lookup: VariableLookup<'a>) -> Self {
        Self { lookup, faults: Vec::new() }
    }

    /// Gives `None` for a variable that is unset, blank or faulty.
    pub fn get<T>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        let value = (self.lookup)(name)?;
        let parsed = match value.to_str().map(str::trim) {
            Some("") => return None,
            Some(text) => parse(text),
            None => Err("expected UTF-8".into()),
        };
        parsed.map_err(|why| self.faults.push(format!("{name} is {value:?}: {why}"))).ok()
    }

    pub fn list<T>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Vec<T> {
        self.get(name, |text| entries(text).map(&parse).collect()).unwrap_or_default()
    }

    pub fn require(&mut self, holds: bool, fault: &str) {
        if !holds {
            self.faults.push(fault.into());
        }
    }

    pub fn finish(self) -> anyhow::Result<()> {
        anyhow::ensure!(self.faults.is_empty(), "bad settings:\n  {}", self.faults.join("\n  "));
        Ok(())
    }
}

pub fn word(text: &str) -> Result<String, String> {
    match text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"';,".contains(&byte)) {
        true => Ok(text.into()),
        false => Err(format!("{text:?} must be one word, without spaces or quotes")),
    }
}

/// A name that becomes one segment of an API path. A project may have a domain: `example.com:p`.
pub fn segment(text: &str) -> Result<String, String> {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b':');
    match text.starts_with(char::is_alphanumeric) && text.bytes().all(is_allowed) {
        true => Ok(text.into()),
        false => Err("expected a bare name of lowercase letters, digits and dashes".into()),
    }
}

pub fn label_key(text: &str) -> Result<String, String> {
    match slicegate_kit::names::is_label_key(text) {
        true => Ok(text.into()),
        false => Err(format!("{text:?} is not a valid Kubernetes name")),
    }
}

/// The spellings that Go accepts.
pub fn boolean(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "t" | "true" => Ok(true),
        "0" | "f" | "false" => Ok(false),
        _ => Err("expected true or false".into()),
    }
}

pub fn number(least: u32, most: u32) -> impl Fn(&str) -> Result<u32, String> {
    move |text| {
        let number = text.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("expected a whole number from {least} to {most}"))
    }
}

pub fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?)
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a duration above zero".into())
}
