//! Makes a certificate, and judges the one that a Secret holds.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use serde_json::{Value, json};
use x509_parser::extensions::GeneralName;

use crate::server::tls::{Pair, certificates_in};

const DAY: Duration = Duration::from_secs(86_400);
const LIFETIME: Duration = DAY.saturating_mul(3650);
const RENEWAL: Duration = DAY.saturating_mul(365);
/// The API server's clock may be behind ours.
const BACKDATED: Duration = Duration::from_secs(3600);

/// What the Secret holds. The authority's key is thrown away, so it can sign nothing else.
#[derive(Clone, PartialEq, Eq)]
pub struct Issued {
    pub authority: String,
    pub pair: Pair,
    made: SystemTime,
}

impl Issued {
    pub fn new(host: &str, now: SystemTime) -> Result<Self> {
        let params = |names: Vec<String>, title: &str| {
            let mut params = CertificateParams::new(names)?;
            params.distinguished_name.push(DnType::CommonName, title);
            params.not_before = (now - BACKDATED).into();
            params.not_after = (now + LIFETIME).into();
            anyhow::Ok(params)
        };
        let mut authority = params(Vec::new(), "slicegate authority")?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let (mut leaf, key) = (params(vec![host.into()], "slicegate")?, KeyPair::generate()?);
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let certificate = leaf.signed_by(&key, &authority)?.pem().into();
        let pair = Pair { certificate, key: key.serialize_pem().into() };
        Ok(Self { authority: authority.pem(), pair, made: now })
    }

    /// `None` unless a Secret's `data` is whole, names the host, and is not yet due for renewal.
    pub fn read(data: &Value, host: &str, now: SystemTime) -> Option<Self> {
        let file = |name: &str| BASE64_STANDARD.decode(data[name].as_str()?).ok();
        let pair = Pair { certificate: file("tls.crt")?, key: file("tls.key")? };
        let authority = String::from_utf8(file("ca.crt")?).ok()?;
        certificates_in(authority.as_bytes(), "ca.crt").ok()?;
        let (parsed, _) = pair.parse(["tls.crt", "tls.key"]).ok()?;
        let (_, leaf) = x509_parser::parse_x509_certificate(parsed.cert.first()?).ok()?;
        let names = &leaf.subject_alternative_name().ok()??.value.general_names;
        let [start, end] = [leaf.validity().not_before, leaf.validity().not_after]
            .map(|time| SystemTime::from(time.to_datetime()));
        let is_usable = names.contains(&GeneralName::DNSName(host)) && now + RENEWAL < end;
        is_usable.then(|| Self { authority, pair, made: start + BACKDATED })
    }

    pub fn data(&self) -> Value {
        let encode = |bytes: &[u8]| BASE64_STANDARD.encode(bytes);
        json!({
            "ca.crt": encode(self.authority.as_bytes()),
            "tls.crt": encode(&self.pair.certificate),
            "tls.key": encode(&self.pair.key),
        })
    }

    /// What a webhook's `caBundle` must become, unless it is right. For a day, other authorities
    /// stay beside this one, since other replicas may still serve an older certificate.
    pub fn bundle(&self, found: &Value, in_use: &Self, now: SystemTime) -> Option<String> {
        let found = BASE64_STANDARD.decode(found.as_str().unwrap_or_default()).unwrap_or_default();
        let found = String::from_utf8(found).unwrap_or_default();
        let keeps_others = now < self.made + DAY && certificates_in(found.as_bytes(), "").is_ok();
        let mut bundle = if keeps_others { found.clone() } else { String::new() };
        for authority in [&self.authority, &in_use.authority] {
            if !bundle.contains(authority) {
                bundle = format!("{authority}\n{bundle}");
            }
        }
        (bundle != found).then(|| BASE64_STANDARD.encode(bundle))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_certificate_serves_until_its_last_year_and_only_for_its_host() {
        let now = SystemTime::now();
        let data = Issued::new("a.b.svc", now).unwrap().data();
        let serves =
            |data: &Value, host, days| Issued::read(data, host, now + DAY * days).is_some();
        assert!(serves(&data, "a.b.svc", 3284));
        assert!(!serves(&data, "a.b.svc", 3286) && !serves(&data, "a.c.svc", 0));
        let mut mixed = data.clone();
        mixed["tls.key"] = Issued::new("a.b.svc", now).unwrap().data()["tls.key"].take();
        assert!(!serves(&mixed, "a.b.svc", 0) && !serves(&Value::Null, "a.b.svc", 0));
    }

    #[test]
    fn an_older_authority_is_trusted_for_one_more_day() {
        let now = SystemTime::now();
        let [old, new] = [(); 2].map(|()| Issued::new("a.b.svc", now).unwrap());
        let trusted = |bundle: &Value| {
            let text = BASE64_STANDARD.decode(bundle.as_str().unwrap()).unwrap();
            [&old, &new].map(|it| str::from_utf8(&text).unwrap().contains(&it.authority))
        };
        let first = json!(old.bundle(&Value::Null, &old, now));
        let both = json!(new.bundle(&first, &new, now));
        assert_eq!((trusted(&first), trusted(&both)), ([true, false], [true, true]));
        assert_eq!(new.bundle(&both, &new, now), None);
        let last = json!(new.bundle(&both, &new, now + DAY * 2));
        assert_eq!(trusted(&last), [false, true]);
        assert_eq!(new.bundle(&last, &new, now + DAY * 2), None);
    }
}
