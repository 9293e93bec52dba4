/// With a dash, these make GKE's 40 characters.
const NAME_PREFIX: usize = 27;
const NAME_SUFFIX: usize = 12;

/// The Job that a pool is made for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub namespace: String,
    pub jobset: String,
    pub job: String,
    /// JobSet's whole key for the Job. The pool's name holds only its start.
    pub key: String,
}

impl Owner {
    /// A name that GKE takes, whatever label values go in.
    pub fn pool_name(&self) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
        let letter = (!self.jobset.starts_with(|c: char| c.is_ascii_alphabetic())).then_some('j');
        let prefix = letter.into_iter().chain(self.jobset.chars()).take(NAME_PREFIX);
        let name: String =
            prefix.chain(['-']).chain(self.key.chars().take(NAME_SUFFIX)).map(plain).collect();
        name.trim_end_matches('-').into()
    }
}
