//! Whether the console may write at all, and which causes its configuration holds.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::config::Config;
use super::platform::{Notify, Platform, Topic};
use crate::app::config::read_rules;
use crate::backend::Request;
use crate::domain::format::json::Json;
use crate::domain::format::settings::Section;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::Capability;
use crate::domain::run::RuleRemark;

const BETWEEN_READS: Millis = 10 * SECOND;
const LONGEST_READ: Millis = 3 * SECOND;

pub struct WritePolicy {
    platform: Rc<dyn Platform>,
    notify: Notify,
    config_url: Option<String>,
    is_read_only_by_config: Cell<bool>,
    is_read_only_by_host: Cell<bool>,
    rule_remarks: RefCell<Rc<[RuleRemark]>>,
}

impl WritePolicy {
    pub fn new(config: &Config, platform: Rc<dyn Platform>, notify: Notify) -> Self {
        Self {
            config_url: config.url.clone(),
            platform,
            notify,
            is_read_only_by_config: Cell::new(config.is_read_only),
            is_read_only_by_host: Cell::new(false),
            rule_remarks: RefCell::new(config.rules.remarks.clone().into()),
        }
    }

    /// A host can forbid writes, but cannot allow what the configuration forbids.
    pub fn set_read_only(&self, is_read_only: bool) {
        self.is_read_only_by_host.set(is_read_only);
        (self.notify)(Topic::List);
    }

    pub fn allows_writes(&self) -> Capability {
        if self.is_read_only_by_config.get() || self.is_read_only_by_host.get() {
            Err("This console is read-only.")
        } else {
            Ok(())
        }
    }

    pub fn rule_remarks(&self) -> Rc<[RuleRemark]> {
        self.rule_remarks.borrow().clone()
    }

    /// Reads the configuration again, since `readOnly` or a hold may have been deployed after the page opened. If it
    /// cannot be read, the last settings stay in force.
    pub async fn reread(&self) -> Capability {
        if let Some(url) = &self.config_url
            && let Ok(response) = self.platform.send(Request::get(url, LONGEST_READ)).await
            && let Ok(root) = Json::parse(response.body.trim_start_matches('\u{feff}'))
            && (root.get("backends").is_some() || root.get("team").is_some())
        {
            self.adopt(root);
        }
        self.allows_writes()
    }

    fn adopt(&self, root: Json) {
        let mut is_read_only = root.get("readOnly").is_some_and(|flag| flag.boolean() != Some(false));
        let mut remarks = self.rule_remarks();
        if root.get("team").is_some() {
            // The rules are the server's, and so may `readOnly` have been.
            is_read_only |= self.is_read_only_by_config.get();
        } else if let Ok(rules) = Section::root(root).and_then(|root| read_rules(&root, &|url| Some(url.into()))) {
            remarks = rules.remarks.into();
        }
        let has_new_remarks = self.rule_remarks.replace(remarks.clone()) != remarks;
        if self.is_read_only_by_config.replace(is_read_only) != is_read_only || has_new_remarks {
            (self.notify)(Topic::List);
        }
    }

    pub async fn keep_rereading(&self) {
        loop {
            self.platform.sleep(BETWEEN_READS).await;
            _ = self.reread().await;
        }
    }
}
