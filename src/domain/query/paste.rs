//! What a paste into the search box means: a list of ids, an error message, or a search like any other.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::syntax::{Field, Query, Term};
use super::table::{self, MOST_HEADING_ROWS, names_ids, unpadded};
use crate::domain::cause::fingerprint::headline;
use crate::domain::text::has_digit;

/// The list goes into the URL, which browsers cap at about 2 MB.
pub const MOST_IDS: usize = 20_000;
const GROUP_SEPARATORS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];
const LABELS: [&str; 9] = ["job", "message", "msg", "letter", "order", "invoice", "task", "event", "no"];
const LONGEST_PASTE: usize = 2_000_000;

const NO_ID_COLUMN: &str = "The pasted table has no column that is headed \"id\". Paste only the column of ids.";

#[derive(Debug, PartialEq, Eq)]
pub enum Paste {
    /// Goes into the box as if typed.
    Typing,
    Term(Term),
    Refused(String),
}

pub fn read_paste(text: &str) -> Paste {
    if text.len() > LONGEST_PASTE {
        return Paste::Refused("The pasted text is over 2 MB. Paste only the column of ids.".into());
    }
    let whole = text.trim_start_matches('\u{feff}');
    let text = whole.trim();
    if Query::parse(text.lines().next().unwrap_or_default()).terms.first().is_none_or(|term| term.field != Field::Text)
    {
        return Paste::Typing;
    }
    let ids = match table::id_column(whole).map_or_else(|| listed_ids(whole), |column| column.map(Some)) {
        Ok(ids) => ids.map(|ids| without_labels(&ids)).filter(|ids| is_list(ids)).map(distinct),
        Err(reason) => return Paste::Refused(reason),
    };
    let term = |field, values| Paste::Term(Term { is_negated: false, field, values });
    match ids {
        Some(ids) if ids.len() > MOST_IDS => {
            Paste::Refused(format!("The pasted list has {} ids. Paste at most {MOST_IDS} at a time.", ids.len()))
        }
        Some(ids) => match ids.iter().find(|id| is_rounded_number(id)) {
            Some(id) => Paste::Refused(format!(
                "\"{id}\" is a number that a spreadsheet has rounded. Format the column as text, and copy it again."
            )),
            None => term(Field::Id, ids),
        },
        // The box holds one line, and the first line of an error finds it.
        None if text.contains('\n') => match headline(text).trim() {
            "" => Paste::Typing,
            headline => term(Field::Text, vec![headline.into()]),
        },
        None => Paste::Typing,
    }
}

fn cells(row: &str) -> Vec<&str> {
    let row = ["- ", "* ", "• "].iter().find_map(|bullet| row.trim_start().strip_prefix(bullet)).unwrap_or(row);
    let row = row
        .trim_start()
        .split_once([' ', '\t'])
        .filter(|(first, rest)| is_ordinal(first) && !rest.trim().is_empty())
        .map_or(row, |(_, rest)| rest);
    let separators: &[char] = if is_grouped_number(unpadded(row)) { &[] } else { &[',', ';', '\t'] };
    row.split(separators).map(unpadded).filter(|cell| !cell.is_empty()).collect()
}

/// `1.` or `12)`.
fn is_ordinal(word: &str) -> bool {
    word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok())
}

/// `1,001`, `1.001` or `1 001`, as a spreadsheet shows a number.
fn is_grouped_number(cell: &str) -> bool {
    let is_digits = |group: &str, lengths: RangeInclusive<usize>| {
        lengths.contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    GROUP_SEPARATORS.iter().any(|separator| {
        cell.split_once(*separator).is_some_and(|(first, rest)| {
            is_digits(first, 1..=3)
                && !first.starts_with('0')
                && rest.split(*separator).all(|group| is_digits(group, 3..=3))
        })
    })
}

/// `#1001` and `job 1001` are 1001. A word is a label only if every cell that has one has the same.
fn without_labels<'a>(cells: &[&'a str]) -> Vec<&'a str> {
    let labelled = |cell: &'a str| {
        let (label, id) = cell.rsplit_once(' ').filter(|(label, id)| is_label(label) && has_digit(id))?;
        Some((label, id))
    };
    let first = cells.iter().find_map(|cell| labelled(cell)).map(|(label, _)| label).unwrap_or_default();
    let has_one_label =
        cells.iter().filter_map(|cell| labelled(cell)).all(|(label, _)| label.eq_ignore_ascii_case(first));
    let bare = |cell: &&'a str| labelled(cell).filter(|_| has_one_label).map_or(*cell, |(_, id)| id);
    cells.iter().map(bare).map(|id| id.strip_prefix('#').filter(|rest| !rest.is_empty()).unwrap_or(id)).collect()
}

fn is_label(words: &str) -> bool {
    let words = words.trim_end_matches([':', ' ']);
    words.split(' ').count() <= 2
        && words.chars().all(|c| c.is_alphabetic() || c == ' ')
        && (names_ids(words) || LABELS.iter().any(|label| words.eq_ignore_ascii_case(label)))
}

/// Every cell below the title and the header, if there are several or a header says that they are ids.
fn listed_ids(text: &str) -> Result<Option<Vec<&str>>, String> {
    let drawn = table::drawn_rows(text);
    if drawn.len() > 1 && text.lines().filter(|line| line.trim_start().starts_with('|')).count() >= drawn.len() {
        let is_column = drawn.iter().all(|row| row.len() == 1);
        let ids = drawn.iter().map(|row| row[0]).skip_while(|cell| !has_digit(cell));
        return if is_column { Ok(Some(ids.collect())) } else { Err(NO_ID_COLUMN.into()) };
    }
    let lines: Vec<_> = text.split(['\n', '\r']).filter(|line| !cells(line).is_empty()).collect();
    let heading = &lines[..MOST_HEADING_ROWS.min(lines.len().saturating_sub(1))];
    let header = heading.iter().rposition(|line| cells(line).into_iter().any(names_ids));
    let titles = || {
        heading.iter().take_while(|line| matches!(without_labels(&cells(line))[..], [only] if has_words(only))).count()
    };
    let body = &lines[header.map_or_else(titles, |header| header + 1)..];
    // In a column, a row with commas is one odd row and not several ids.
    let is_column = body.iter().filter(|line| cells(line).len() == 1).count() * 2 > body.len();
    let cells_of = |line| if is_column && cells(line).len() > 1 { vec![unpadded(line)] } else { cells(line) };
    let ids = without_labels(&body.iter().copied().flat_map(cells_of).collect::<Vec<_>>());
    if body.len() > 1 && is_list(&ids) && has_columns(body) {
        return Err(NO_ID_COLUMN.into());
    }
    if let [only] = ids[..]
        && header.is_none()
        && only.contains(',')
        && is_grouped_number(only)
    {
        return Err(format!(
            "\"{only}\" could be one number or several ids. Put a space after each comma, or leave the commas out."
        ));
    }
    let has_prose = lines.len() <= 2 && ids.iter().any(|cell| has_words(cell));
    // `Smith,John` on its own is more likely a value to find.
    let is_words = lines.len() == 1 && !ids.iter().all(|cell| has_digit(cell));
    // One cell that is copied from a spreadsheet comes with a line break.
    let is_one_cell = ids.len() == 1 && text.ends_with(['\n', '\r']);
    Ok(((ids.len() > 1 || header.is_some() || is_one_cell) && !has_prose && !is_words).then_some(ids))
}

fn has_words(cell: &str) -> bool {
    cell.contains(char::is_whitespace) && !is_grouped_number(cell)
}

/// Whether the lines are a table. A list wrapped at its commas has neither tabs between its cells nor a header.
fn has_columns(lines: &[&str]) -> bool {
    let (with_tabs, width) = (
        lines.iter().filter(|line| line.trim().contains('\t') && cells(line).len() > 1).count(),
        cells(lines[0]).len(),
    );
    with_tabs * 2 >= lines.len() || (width > 1 && !has_digit(lines[0]) && has_digit(lines[1]))
}

/// Whether the cells look like ids. A few odd rows are allowed, and are later reported as not found. But
/// `{"a":1,"b":2}` is a piece of a payload.
fn is_list(cells: &[&str]) -> bool {
    let with_spaces = cells.iter().filter(|cell| has_words(cell)).count();
    with_spaces * 2 < cells.len() && !cells.iter().any(|cell| cell.contains("\":"))
}

fn distinct(ids: Vec<&str>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let plain = |id: &str| {
        if is_grouped_number(id) {
            id.replace(GROUP_SEPARATORS, "")
        } else {
            id.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()).unwrap_or(id).into()
        }
    };
    ids.into_iter().map(plain).filter(|id| seen.insert(id.clone())).collect()
}

fn is_rounded_number(cell: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    cell.split_once("E+").is_some_and(|(digits, exponent)| is_number(digits) && is_number(exponent))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pasted(text: &str) -> String {
        match read_paste(text) {
            Paste::Term(term) => term.to_string(),
            Paste::Typing => "typing".into(),
            Paste::Refused(reason) => reason,
        }
    }

    #[test]
    fn a_list_is_the_same_however_it_was_made() {
        for text in [
            "a-1\nb-2\nc-3",
            "a-1\r\n\r\nb-2\r\nc-3\r\na-1\r\n",
            "a-1\rb-2\rc-3",
            "a-1, b-2, c-3,",
            "a-1;b-2;c-3",
            "a-1\tb-2\tc-3",
            "\u{feff}\"a-1\"\n'b-2'\n=\"c-3\"",
            r#"["a-1", "b-2", "c-3"]"#,
            "- a-1\n- b-2\n- c-3",
            "Job ID\na-1\nb-2\nc-3",
            "Failed orders 2 January\n\norder_id\na-1\nb-2\nc-3",
            "Please replay these:\na-1\nb-2\nc-3",
            "Customer\tmessageId\tNote\nAda Lin\ta-1\tlate\nBo\tb-2\tvery late\nCy\tc-3\t",
            "note\tid\tretries\nLin, Ada\ta-1\t1\n\tb-2\t3\n\"two\nlines\"\tc-3\t4",
            "\tcustomer_id\tJob ID\n0\t7\ta-1\n1\t8\tb-2\n2\t9\tc-3",
            "id,state,note\na-1,INVALID,\"late, again\"\nb-2,PAID,\nc-3,INVALID,",
            "Failed job IDs\t\nretries\tid\n3\ta-1\n5\tb-2\n1\tc-3",
            "JOBID,ATTEMPTS\na-1,3\nb-2,5\nc-3,1",
            "name;id\nLin, Ada;a-1\nBo;b-2\nCy;c-3",
        ] {
            assert_eq!(pasted(text), "id:a-1,b-2,c-3", "{text:?}");
        }
    }

    #[test]
    fn numbers_are_the_ids_meant_however_a_ticket_or_spreadsheet_dresses_them() {
        for text in [
            "1,001\n1,002\n12,500\n",
            "1.001\n1.002\n12.500",
            "id\n1\u{a0}001\n1\u{a0}002\n12\u{a0}500",
            "1001.0\n1002.0\n12500.0",
            "#1001\n#1002\n#12500",
            "#1001, #1002, #12500",
            "1. 1001\n2. 1002\n3.\t12500",
            "job 1001\nJob 1002\njob #12500",
            "Job ID: 1001\nJob ID: 1002\nJob ID: 12500",
            "||id||error||\n|1001|timed out|\n|1002|a, b|\n|12500| |",
            "| Error | **Job ID** |\n|---|--:|\n| x | 1,001 |\n| | `1002` |\n| y | 12500 |",
            "| Jobs |\n|---|\n| 1001 |\n| 1002 |\n| 12500 |",
            "  id   | state\n-------+------\n  1001 | dead\n  1002 | dead\n 12500 | dead\n(3 rows)",
        ] {
            assert_eq!(pasted(text), "id:1001,1002,12500", "{text:?}");
        }
        assert_eq!(pasted("1001\n"), "id:1001");
        assert!(pasted("1,001").contains("one number or several ids"));
        assert!(pasted("| 1001 | 3 |\n| 1002 | 5 |").contains("no column that is headed"));
    }

    #[test]
    fn a_table_that_leaves_its_ids_in_doubt_is_refused() {
        for (text, reason) in [
            ("16\t1\n17\t3", "no column that is headed"),
            ("16\t1\n17\t", "no column that is headed"),
            ("job,tries\n16,3\n17,5", "no column that is headed"),
            ("message_id\tid\n7\t16", "several columns of ids"),
            ("order_id\tcustomer_id\n16\t1", "several columns of ids (order_id, customer_id)"),
            ("name,id\nLin, Ada,16\nBo,17", "more cells than the header"),
        ] {
            assert!(pasted(text).contains(reason), "{text:?}: {}", pasted(text));
        }
    }

    #[test]
    fn an_odd_row_stays_in_its_list() {
        assert_eq!(pasted("id\na-1\0\nsee ticket\nc-3"), r#"id:a-1,"see ticket",c-3"#);
        assert_eq!(pasted("id\n1\nsee 2, or 3, or 4\n5"), r#"id:1,"see 2, or 3, or 4",5"#);
    }

    #[test]
    fn errors_searches_and_single_values_are_not_lists() {
        for text in ["ord-1", "queue:a,b", "timed out, retrying", "Smith,John", "PID|1||123", r#""a":1,"b":2"#] {
            assert_eq!(pasted(text), "typing", "{text}");
        }
        assert_eq!(pasted("TypeError: x is null\n    at run (a.js:1:2)"), r#""TypeError: x is null""#);
        assert_eq!(pasted("KeyError: no order id, sorry\n  at a, b, c\n  at run (a.js:1:2)").chars().next(), Some('"'));
    }

    #[test]
    fn an_error_with_a_blank_headline_makes_no_empty_term() {
        assert_eq!(pasted("}\n#1 {main}\n\u{b}\u{b}\u{b}\u{b}\n\u{11}"), "typing");
    }

    #[test]
    fn rounded_ids_and_endless_lists_are_refused() {
        assert!(pasted("9.0072E+15\n17").contains("spreadsheet has rounded"));
        let endless: Vec<_> = (0..=MOST_IDS).map(|id| id.to_string()).collect();
        assert!(pasted(&endless.join("\n")).contains("at most 20000"));
    }
}
