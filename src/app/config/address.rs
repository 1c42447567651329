//! Addresses in the configuration, and how to log in at them.

use crate::backend::{Auth, Csrf};
use crate::domain::format::settings::{Invalid, Section};

/// Turns an address in the configuration into an absolute `http(s)` one.
pub type Resolve<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) fn read_url(section: &Section, key: &str, resolve: Resolve) -> Result<Option<String>, Invalid> {
    let invalid = || section.invalid(key, "must be a path or an http(s) address, without a user name or password");
    section.text(key)?.map(|url| resolve(&url).ok_or_else(invalid)).transpose()
}

#[derive(Clone, Copy)]
enum Login {
    Cookie,
    Bearer,
}

pub(super) fn read_auth(section: &Section) -> Result<Auth, Invalid> {
    let read_csrf = |csrf: Section| {
        let csrf = csrf.only(&["cookie", "header"])?;
        Ok::<_, Invalid>(Csrf {
            cookie: csrf.required("cookie", Section::text)?,
            header: csrf.required("header", Section::text)?,
        })
    };
    let csrf = section.section("csrf")?.map(read_csrf).transpose()?;
    match section.choice("auth", &[("cookie", Login::Cookie), ("bearer", Login::Bearer)])?.unwrap_or(Login::Cookie) {
        Login::Cookie => Ok(Auth::Cookie(csrf)),
        Login::Bearer if csrf.is_some() => Err(section.invalid("csrf", "goes only with \"auth\": \"cookie\"")),
        Login::Bearer => Ok(Auth::Bearer),
    }
}
