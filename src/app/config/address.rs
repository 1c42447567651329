//! Addresses in the configuration, and how to log in at them.

use crate::backend::{Auth, Csrf};
use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};

/// Turns an address in the configuration into an absolute `http(s)` one.
pub type Resolve<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) fn read_url(section: &Section, key: &str, resolve: Resolve) -> Result<Option<String>, Invalid> {
    let invalid = || section.invalid(key, "must be a path or an http(s) address, without a user name or password");
    section.text(key)?.map(|url| resolve(&url).ok_or_else(invalid)).transpose()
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
    let auth = if section.raw("auth").is_some_and(Json::is_object) {
        Auth::Header(section.required("auth", Section::section)?.only(&["header"])?.required("header", Section::text)?)
    } else {
        let choices = [("cookie", &Auth::Cookie(None)), ("bearer", &Auth::Bearer), ("basic", &Auth::Basic)];
        section.choice("auth", &choices)?.unwrap_or(choices[0].1).clone()
    };
    match auth {
        Auth::Cookie(_) => Ok(Auth::Cookie(csrf)),
        _ if csrf.is_some() => Err(section.invalid("csrf", "goes only with \"auth\": \"cookie\"")),
        typed => Ok(typed),
    }
}
