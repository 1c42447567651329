//! The configuration's say in a cause's group, category and runbook.

use super::causes::Cause;
use crate::domain::letter::Category;
use crate::domain::text::Needle;

/// From the configuration. It applies to the causes that meet all of its conditions; the first such rule wins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    pub cause: Option<String>,
    pub class: Option<String>,
    pub code: Option<u16>,
    pub contains: Option<String>,
    pub group: Option<String>,
    pub category: Option<Category>,
    pub runbook: Option<String>,
}

impl Rule {
    pub fn applies_to(&self, cause: &Cause) -> bool {
        let class = cause.fingerprint.class.as_deref().unwrap_or_default();
        self.cause.as_ref().is_none_or(|id| **id == *cause.id)
            && self.class.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(class))
            && self.code.is_none_or(|code| cause.fingerprint.status == Some(code))
            && self.contains.as_ref().is_none_or(|text| Needle::new(text).is_in(&cause.describe_pattern()))
    }
}
