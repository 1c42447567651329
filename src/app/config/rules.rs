//! Rules that set a cause's grouping, category or runbook, or put a hold or a note on it.

use super::address::{Resolve, read_url};
use crate::domain::cause::Rule;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::letter::Category;
use crate::domain::run::RuleRemark;

const CATEGORIES: [(&str, Category); 3] =
    [("transient", Category::Transient), ("permanent", Category::Permanent), ("unknown", Category::Unknown)];

#[derive(Default)]
pub struct Rules {
    /// The first that fits a cause applies to it.
    pub on_causes: Vec<Rule>,
    /// All that fit apply, so that an earlier rule cannot hide a hold.
    pub remarks: Vec<RuleRemark>,
}

pub fn read_rules(root: &Section, resolve: Resolve) -> Result<Rules, Invalid> {
    let mut rules = Rules::default();
    for section in root.sections("rules")?.into_iter().flatten() {
        let section = section.only(&["match", "group", "category", "runbook", "hold", "note"])?;
        let conditions = read_conditions(&section)?;
        let remarks_before = rules.remarks.len();
        for (key, is_hold) in [("hold", true), ("note", false)] {
            rules.remarks.extend(section.text(key)?.map(|text| RuleRemark {
                conditions: conditions.clone(),
                is_hold,
                text,
            }));
        }
        let rule = Rule {
            group: section.text("group")?,
            category: section.choice("category", &CATEGORIES)?,
            runbook: read_url(&section, "runbook", resolve)?,
            ..conditions.clone()
        };
        // A rule that only holds or notes is left out, or it would hide the later rules that fit its cause.
        if rule != conditions || rules.remarks.len() == remarks_before {
            rules.on_causes.push(rule);
        }
    }
    Ok(rules)
}

fn read_conditions(rule: &Section) -> Result<Rule, Invalid> {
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
    Ok(conditions)
}
