//! The `backends` list.

use std::rc::Rc;

use super::address::{Resolve, read_auth, read_url};
use crate::app::platform::Platform;
use crate::backend::{Api, Auth, Backend, BackendDeps, BackendType, USUAL_TIMEOUT};
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::run::BackendId;

const REMOTE_KEYS: [&str; 4] = ["url", "auth", "csrf", "timeoutSeconds"];

#[derive(Clone)]
pub struct BackendConfig {
    pub id: BackendId,
    pub api: Rc<Api>,
    pub adapter: Rc<dyn Backend>,
}

pub(super) fn read_backends(
    root: &Section,
    types: &[BackendType],
    resolve: Resolve,
    platform: &Rc<dyn Platform>,
) -> Result<Vec<BackendConfig>, Invalid> {
    let mut backends: Vec<BackendConfig> = Vec::new();
    let named_types: Vec<_> = types.iter().map(|kind| (kind.name, kind)).collect();
    for section in root.required("backends", Section::sections)? {
        let kind = section.required("type", |section, key| section.choice(key, &named_types))?;
        let remote_keys: &[&str] = if kind.is_remote { &REMOTE_KEYS } else { &[] };
        let section = section.only(&[&["type", "name"], remote_keys, kind.keys].concat())?;
        let given_name = section.text("name")?;
        let is_taken = |name: &str| backends.iter().any(|backend| backend.id.name == name);
        let name = match given_name.clone() {
            Some(name) if is_taken(&name) => {
                return Err(section.invalid("name", "is also the name of an earlier backend"));
            }
            Some(name) => name,
            None if is_taken(kind.name) => format!("{} {}", kind.name, backends.len() + 1),
            None => kind.name.into(),
        };
        let api = Rc::new(if kind.is_remote {
            read_api(&section, resolve, platform)?
        } else {
            Api::new(platform.clone(), &name, Auth::Cookie(None), 0)
        });
        let adapter = (kind.build)(&section, BackendDeps { api: api.clone(), clock: platform.clone() })?;
        let list_path = adapter.list_path();
        let id = BackendId {
            name,
            is_named: given_name.is_some(),
            address: format!("{} {}{list_path}", kind.name, api.url().trim_end_matches('/')).into(),
            route: list_path.split('?').next().unwrap_or_default().into(),
        };
        backends.push(BackendConfig { id, api, adapter });
    }
    if backends.is_empty() { Err(root.invalid("backends", "must list at least one backend")) } else { Ok(backends) }
}

fn read_api(section: &Section, resolve: Resolve, platform: &Rc<dyn Platform>) -> Result<Api, Invalid> {
    let url = section.required("url", |section, key| read_url(section, key, resolve))?;
    if url.contains(['?', '#']) {
        return Err(section.invalid("url", "must stop before any ? or #, since paths are added to it"));
    }
    let timeout = section.seconds("timeoutSeconds", 0.5, 600.0)?.unwrap_or(USUAL_TIMEOUT);
    Ok(Api::new(platform.clone(), &url, read_auth(section)?, timeout))
}
