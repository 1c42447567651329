//! The configuration, from a file or the command line, with the backends' tokens from the environment.

use std::rc::Rc;
use std::{env, fs};

use dlq_console::app::{BackendConfig, Config, Platform};
use dlq_console::backend::{Auth, TYPES};
use reqwest::Url;
use serde_json::json;

use crate::arguments::{Backends, usage_error};

/// A stand-in base for relative addresses. A runbook may be one, but an address that this program requests may not.
const NO_BASE: &str = "http://relative.invalid/";

pub fn read_text(Backends { kind, url, config }: &Backends) -> anyhow::Result<String> {
    match (config, kind) {
        (Some(file), _) => {
            fs::read_to_string(file).map_err(|error| usage_error(format!("{} cannot be read: {error}", file.display())))
        }
        (None, Some(kind)) if url.is_some() => Ok(json!({ "backends": [{ "type": kind, "url": url }] }).to_string()),
        (None, Some(kind)) => Ok(json!({ "backends": [{ "type": kind }] }).to_string()),
        (None, None) => Err(usage_error(
            "Say where the dead letters are, as in: bull-board http://127.0.0.1:3000/admin/queues. See --help.",
        )),
    }
}

pub fn build(text: &str, platform: &Rc<dyn Platform>) -> anyhow::Result<Config> {
    let invalid = |problem: String| usage_error(format!("The configuration is not valid. {problem}"));
    let root = Config::read(text).map_err(invalid)?;
    if root.raw("team").is_some() {
        return Err(invalid(
            root.invalid("team", "is for a page that joins this program. A command joins with --server"),
        ));
    }
    let config = Config::build(&root, TYPES, &resolve, platform).map_err(invalid)?;
    let webhooks = [&config.audit, &config.alerts].into_iter().flatten().map(dlq_console::backend::Webhook::url);
    if let Some(path) = config
        .backends
        .iter()
        .map(|backend| backend.api.url())
        .chain(webhooks)
        .find_map(|url| url.strip_prefix(NO_BASE))
    {
        return Err(invalid(format!("The \"url\" /{path} must be a whole address, with http:// or https://.")));
    }
    for backend in &config.backends {
        let (login, variable) = (&backend.api.login, token_variable(&backend.id.name));
        // One backend's token must not reach another.
        let shares_variable =
            |other: &&BackendConfig| other.id.name != backend.id.name && token_variable(&other.id.name) == variable;
        if let Some(other) = config.backends.iter().find(shares_variable).filter(|_| env::var_os(&variable).is_some()) {
            let (one, other) = (&backend.id.name, &other.id.name);
            return Err(usage_error(format!(
                "\"{one}\" and \"{other}\" would both get {variable}. Rename one of them."
            )));
        }
        match env::var(&variable).ok().or_else(|| env::var("DLQ_TOKEN").ok().filter(|_| config.backends.len() == 1)) {
            Some(token) if *login.auth() == Auth::Basic => {
                let (user, password) = token
                    .split_once(':')
                    .ok_or_else(|| usage_error(format!("With Basic, {variable} must be USER:PASSWORD.")))?;
                login.set_secret(user, password);
            }
            Some(token) => login.set_secret("", &token),
            None if login.is_typed() => {
                return Err(usage_error(format!("The backend \"{}\" takes a token. Set {variable}.", backend.id.name)));
            }
            None => {}
        }
    }
    Ok(config)
}

pub async fn join(server: &str, platform: &Rc<dyn Platform>) -> anyhow::Result<Config> {
    if resolve(server).is_none_or(|url| url.starts_with(NO_BASE)) {
        return Err(usage_error("--server must be an http(s) address, with no login in it."));
    }
    let text = json!({ "team": { "url": server } }).to_string();
    Config::join(&Config::read(&text).map_err(usage_error)?, &resolve, platform).await.map_err(anyhow::Error::msg)
}

pub fn token_variable(backend: &str) -> String {
    format!("DLQ_TOKEN_{}", backend.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

fn resolve(path: &str) -> Option<String> {
    let url = Url::parse(NO_BASE).ok()?.join(path).ok()?;
    (matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none())
        .then(|| url.into())
}
