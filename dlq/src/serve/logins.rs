//! Finds a request's login, from a password file or a trusted proxy.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::IpAddr;
use std::path::Path;

use axum::http::{HeaderMap, HeaderName, header};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ipnet::IpNet;
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;

use crate::arguments::{Serve, usage_error};

#[derive(Clone)]
pub struct User {
    /// `None` on a server with no logins.
    pub login: Option<String>,
    pub is_viewer: bool,
}

pub enum Logins {
    None,
    Passwords(Passwords),
    Proxy { header: HeaderName, trusted: Vec<IpNet> },
}

pub struct Passwords {
    hashes: HashMap<String, String>,
    /// Digests of the credentials that have been found right, since bcrypt is too slow for every request.
    verified: Mutex<HashSet<[u8; 32]>>,
    /// Passwords are checked one at a time, so that guessing is slow and cannot starve the runs of CPU.
    checking: Mutex<()>,
}

impl Logins {
    pub fn new(options: &Serve) -> anyhow::Result<Self> {
        match (&options.users, &options.user_header) {
            (Some(file), _) => {
                let passwords = Passwords::read(file)?;
                // A mistyped viewer would be left with the right to write.
                match options.viewer.iter().find(|viewer| !passwords.hashes.contains_key(*viewer)) {
                    Some(viewer) => Err(usage_error(format!("The viewer \"{viewer}\" is not in {}.", file.display()))),
                    None => Ok(Self::Passwords(passwords)),
                }
            }
            (None, Some(header)) => Ok(Self::Proxy { header: header.clone(), trusted: options.trust.clone() }),
            _ if !options.listen.ip().is_loopback() || !options.viewer.is_empty() || !options.host.is_empty() => {
                Err(usage_error(
                    "An address other than loopback, --host and --viewer each need a login. Give --users, or --user-header with --trust.",
                ))
            }
            _ => Ok(Self::None),
        }
    }

    /// `None` on a server with no logins. `Err` says why the request is refused.
    pub async fn login_of(&self, headers: &HeaderMap, peer: IpAddr) -> Result<Option<String>, &'static str> {
        match self {
            Self::None => Ok(None),
            Self::Passwords(passwords) => {
                passwords.check(headers).await.map(Some).ok_or("The login is missing or wrong.")
            }
            Self::Proxy { trusted, .. } if !trusted.iter().any(|network| network.contains(&peer)) => {
                Err("This request did not come through the trusted proxy.")
            }
            // A proxy that adds its header, and does not replace it, would let the client's own come first.
            Self::Proxy { header, .. } => match Vec::from_iter(headers.get_all(header)).as_slice() {
                [name] if !name.as_bytes().trim_ascii().is_empty() => {
                    Ok(Some(String::from_utf8_lossy(name.as_bytes()).trim().into()))
                }
                _ => Err("The proxy did not give exactly one login."),
            },
        }
    }
}

impl Passwords {
    fn read(file: &Path) -> anyhow::Result<Self> {
        let invalid = |problem: String| usage_error(format!("{}: {problem}", file.display()));
        let (text, mut hashes) =
            (fs::read_to_string(file).map_err(|error| invalid(error.to_string()))?, HashMap::new());
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let login = line
                .split_once(':')
                .filter(|(name, hash)| !name.is_empty() && hash.parse::<bcrypt::HashParts>().is_ok());
            let (name, hash) = login.ok_or_else(|| {
                invalid(format!("line {number} is not a name, a colon and a bcrypt hash. Make it with htpasswd -B."))
            })?;
            if hashes.insert(name.to_owned(), hash.to_owned()).is_some() {
                return Err(invalid(format!("line {number} repeats the login \"{name}\".")));
            }
        }
        if hashes.is_empty() {
            return Err(invalid("it has no login.".into()));
        }
        Ok(Self { hashes, verified: Mutex::default(), checking: Mutex::default() })
    }

    async fn check(&self, headers: &HeaderMap) -> Option<String> {
        let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let credentials =
            String::from_utf8(STANDARD.decode(encoded).ok()?).ok().filter(|_| scheme.eq_ignore_ascii_case("Basic"))?;
        let ((name, password), digest) = (credentials.split_once(':')?, Sha256::digest(&credentials).into());
        if !self.verified.lock().await.contains(&digest) {
            let _turn = self.checking.lock().await;
            // An unknown name takes as long as a known one.
            let (password, hash) =
                (password.to_owned(), self.hashes.get(name).or(self.hashes.values().next())?.clone());
            let is_right = tokio::task::spawn_blocking(move || bcrypt::verify(password, &hash)).await.ok()?.ok()?;
            if !is_right || !self.hashes.contains_key(name) {
                return None;
            }
            self.verified.lock().await.insert(digest);
        }
        Some(name.into())
    }
}
