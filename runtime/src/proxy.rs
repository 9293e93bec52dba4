//! Which proxy leads to a cluster. The rules are kubectl's, which are Go's.

use std::net::IpAddr;

use anyhow::{Context, Result, bail};
use http::Uri;
use ipnet::IpNet;

/// `stated` is the kubeconfig's `proxy-url`, and `variable` reads the environment.
pub fn choose(
    server: &Uri,
    stated: Option<&str>,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>> {
    if let Some(stated) = stated.filter(|stated| !stated.is_empty()) {
        return parse(stated).context("cannot use the kubeconfig's proxy-url").map(Some);
    }
    let either = |name: &str| {
        [name, &name.to_lowercase()].into_iter().filter_map(&variable).find(|it| !it.is_empty())
    };
    let is_plain = server.scheme_str() == Some("http");
    let (name, port) = if is_plain { ("HTTP_PROXY", 80) } else { ("HTTPS_PROXY", 443) };
    let (host, port) =
        (server.host().unwrap_or_default().to_lowercase(), server.port_u16().unwrap_or(port));
    let address = unbracketed(&host).parse::<IpAddr>().ok();
    let exempt = either("NO_PROXY").unwrap_or_default().to_lowercase();
    let is_direct = host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || exempt.split(',').any(|entry| covers(entry.trim(), &host, address, port));
    let proxy = either(name).filter(|_| !is_direct);
    proxy.map(|proxy| parse(&proxy).with_context(|| format!("cannot use {name}"))).transpose()
}

/// No error quotes the address, which may hold a password.
fn parse(proxy: &str) -> Result<Uri> {
    let (scheme, rest) = proxy.split_once("://").unwrap_or(("http", proxy));
    let scheme = match &*scheme.to_lowercase() {
        "http" => "http",
        "https" => "https",
        "socks5" | "socks5h" => "socks5",
        _ => bail!("a proxy's scheme is http, https or socks5"),
    };
    Ok(format!("{scheme}://{rest}").parse()?)
}

fn unbracketed(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

/// Whether an entry of `NO_PROXY` names the server.
fn covers(entry: &str, host: &str, address: Option<IpAddr>, port: u16) -> bool {
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let with_port =
        entry.rsplit_once(':').filter(|_| unbracketed(entry).parse::<IpAddr>().is_err());
    if with_port.is_some_and(|(_, own)| own.parse() != Ok(port)) {
        return false;
    }
    let name = with_port.map_or(entry, |(name, _)| name);
    if address.is_some() {
        return name == "*" || unbracketed(name).parse().ok() == address;
    }
    match name.trim_start_matches('*') {
        "" => name == "*",
        below if below.starts_with('.') => host.ends_with(below),
        _ => host == name || host.ends_with(&format!(".{name}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(server: &str, stated: Option<&str>, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| {
            variables.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value).into())
        };
        choose(&server.parse().unwrap(), stated, variable).unwrap().map(|proxy| proxy.to_string())
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (server, exempt, is_direct) in [
            ("https://k8s.corp.example", "", false),
            ("https://k8s.corp.example", "a, Corp.Example", true),
            ("https://k8s.corp.example", "*.corp.example", true),
            ("https://corp.example", ".corp.example", false),
            ("https://mycorp.example", "corp.example", false),
            ("https://corp.example", "corp.example:443", true),
            ("https://corp.example:6443", "corp.example:443", false),
            ("https://192.0.2.7:6443", "192.0.2.0/24", true),
            ("https://192.0.2.7:6443", "192.0.2.7:6443", true),
            ("https://192.0.2.7", "2.7,192.0.2.8", false),
            ("https://192.0.2.7", "*", true),
            ("https://[2001:db8::1]", "2001:db8::1", true),
            ("https://[2001:db8::1]", "[2001:db8::1]:443", true),
            ("https://127.0.0.1:6443", "", true),
            ("https://localhost:6443", "", true),
        ] {
            let proxy =
                chosen(server, None, &[("https_proxy", "proxy:3128"), ("NO_PROXY", exempt)]);
            assert_eq!(
                proxy.as_deref(),
                (!is_direct).then_some("http://proxy:3128/"),
                "{server} {exempt}"
            );
        }
    }

    #[test]
    fn the_kubeconfig_comes_first_and_then_the_variable_of_the_scheme() {
        let variables = [("HTTPS_PROXY", "http://a"), ("no_proxy", "b.example")];
        assert_eq!(
            chosen("https://b.example", Some("socks5h://c"), &variables).unwrap(),
            "socks5://c/"
        );
        assert_eq!(chosen("http://d.example", None, &variables), None);
    }
}
