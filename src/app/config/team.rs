//! The configuration of a console that joins `dlq serve`, which is mostly the server's.

use std::rc::Rc;

use super::address::{Resolve, read_url};
use super::backends::BackendConfig;
use super::file::Config;
use crate::app::Platform;
use crate::backend::team::{TeamBackend, TeamServer};
use crate::backend::{Fault, FaultKind};
use crate::domain::format::json;
use crate::domain::format::json::Json;
use crate::domain::format::settings::Section;

impl Config {
    /// Takes the configuration from the server that `team` names. The other keys of `root` apply where the server does
    /// not set them, but for `backends` and `audit`.
    pub async fn join(root: &Section<'_>, resolve: Resolve<'_>, platform: &Rc<dyn Platform>) -> Result<Self, String> {
        let team = root.required("team", Section::section)?.only(&["url"])?;
        let url = team.required("url", |section, key| read_url(section, key, resolve))?;
        let server = Rc::new(TeamServer::new(platform.clone(), &url));
        let unavailable = |fault: Fault| {
            let is_refusal = matches!(fault.kind, FaultKind::Unauthorized | FaultKind::Refused(403));
            let state = if is_refusal { "refused the login" } else { "is unavailable" };
            format!("The team's server {state}. {} {}", fault.describe(), fault.advice())
        };
        let description = server.describe().await.map_err(unavailable)?;

        let theirs = Json::from_raw(description.settings.get());
        let ours = root.json().members().filter(|(key, _)| theirs.get(key).is_none() && key != "audit");
        let members: Vec<_> = theirs.members().chain(ours).collect();
        let merged = json::object(members.iter().map(|(key, value)| (&**key, value.raw().into())));
        let backend = |(position, (id, profile))| BackendConfig {
            id,
            api: server.api.clone(),
            adapter: Rc::new(TeamBackend::new(server.clone(), position, profile)),
        };
        let backends: Vec<_> = description.backends.into_iter().enumerate().map(backend).collect();
        if backends.is_empty() {
            return Err("The team's server has no backend.".into());
        }
        let config = Self::with_backends(&Self::read(&merged)?, backends, resolve, platform)?;
        Ok(Self {
            is_read_only: config.is_read_only || root.flag("readOnly")? == Some(true),
            team: Some(server),
            ..config
        })
    }
}
