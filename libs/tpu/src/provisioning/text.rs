//! The lists in the provisioner's annotations and settings.

/// The trimmed, non-empty entries of a list with commas.
pub fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

/// Splits `network:subnetwork`.
pub fn network_pair(text: &str) -> Result<(String, String), String> {
    let is_name = |name: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
        !name.is_empty() && name.bytes().all(is_allowed)
    };
    text.split_once(':')
        .map(|(network, subnetwork)| (network.trim(), subnetwork.trim()))
        .filter(|(network, subnetwork)| is_name(network) && is_name(subnetwork))
        .map(|(network, subnetwork)| (network.into(), subnetwork.into()))
        .ok_or_else(|| format!("{text:?} is not a pair network:subnetwork"))
}
