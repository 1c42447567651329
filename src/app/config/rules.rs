//! Rules that set a cause's grouping, category or runbook.

use super::address::{Resolve, read_url};
use crate::domain::cause::Rule;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::letter::Category;

const CATEGORIES: [(&str, Category); 3] =
    [("transient", Category::Transient), ("permanent", Category::Permanent), ("unknown", Category::Unknown)];

pub(super) fn read_rule(rule: Section, resolve: Resolve) -> Result<Rule, Invalid> {
    let rule = rule.only(&["match", "group", "category", "runbook"])?;
    let when = rule.required("match", Section::section)?.only(&["cause", "class", "code", "contains"])?;
    let conditions = Rule {
        cause: when.text("cause")?,
        class: when.text("class")?,
        code: when.whole("code", 100, 999)?.map(|code| code as u16),
        contains: when.text("contains")?,
        ..Rule::default()
    };
    if conditions == Rule::default() {
        return Err(rule.invalid("match", "needs at least one of: cause, class, code, contains"));
    }
    Ok(Rule {
        group: rule.text("group")?,
        category: rule.choice("category", &CATEGORIES)?,
        runbook: read_url(&rule, "runbook", resolve)?,
        ..conditions
    })
}
