//! What a paste into the search box means: a list of ids, an error message, or a search like any other.

use rustc_hash::FxHashSet;

use super::syntax::{Field, Query, Term};
use super::table::{self, MOST_HEADING_ROWS, names_ids, unpadded};

/// The list goes into the URL, which browsers cap at about 2 MB.
pub const MOST_IDS: usize = 20_000;
const LONGEST_PASTE: usize = 2_000_000;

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
    let ids = match table::id_column(whole).map_or_else(|| listed_ids(text), |column| column.map(Some)) {
        Ok(ids) => ids.filter(|ids| is_list(ids)).map(distinct),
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
        None if text.contains('\n') => match crate::domain::cause::fingerprint::headline(text).trim() {
            "" => Paste::Typing,
            headline => term(Field::Text, vec![headline.into()]),
        },
        None => Paste::Typing,
    }
}

fn cells(row: &str) -> Vec<&str> {
    let row = ["- ", "* ", "• "].iter().find_map(|bullet| row.trim_start().strip_prefix(bullet)).unwrap_or(row);
    row.split([',', ';', '\t']).map(unpadded).filter(|cell| !cell.is_empty()).collect()
}

/// Every cell below the title and the header, if there are several or a header says that they are ids.
fn listed_ids(text: &str) -> Result<Option<Vec<&str>>, String> {
    let lines: Vec<_> = text.split(['\n', '\r']).filter(|line| !cells(line).is_empty()).collect();
    let heading = &lines[..MOST_HEADING_ROWS.min(lines.len().saturating_sub(1))];
    let header = heading.iter().rposition(|line| cells(line).into_iter().any(names_ids));
    let titles = || heading.iter().take_while(|line| matches!(cells(line)[..], [only] if only.contains(' '))).count();
    let body = &lines[header.map_or_else(titles, |header| header + 1)..];
    // In a column, a row with commas is one odd row and not several ids.
    let is_column = body.iter().filter(|line| cells(line).len() == 1).count() * 2 > body.len();
    let cells_of = |line| if is_column && cells(line).len() > 1 { vec![unpadded(line)] } else { cells(line) };
    let ids: Vec<_> = body.iter().copied().flat_map(cells_of).collect();
    if body.len() > 1 && is_list(&ids) && has_columns(body) {
        return Err("The pasted table has no column that is headed \"id\". Paste only the column of ids.".into());
    }
    let has_prose = lines.len() <= 2 && ids.iter().any(|cell| cell.contains(char::is_whitespace));
    // `Smith,John` on its own is more likely a value to find.
    let is_words = lines.len() == 1 && !ids.iter().all(|cell| cell.contains(|c: char| c.is_ascii_digit()));
    Ok(((ids.len() > 1 || header.is_some()) && !has_prose && !is_words).then_some(ids))
}

/// A list may be wrapped at its commas, but has neither tabs between its cells nor a first row of names.
fn has_columns(lines: &[&str]) -> bool {
    let has_digit = |line: &str| line.contains(|c: char| c.is_ascii_digit());
    let (with_tabs, width) = (lines.iter().filter(|line| line.trim().contains('\t')).count(), cells(lines[0]).len());
    with_tabs * 2 >= lines.len() || (width > 1 && !has_digit(lines[0]) && has_digit(lines[1]))
}

/// One odd row does not unmake a list: it is reported as not found. But `{"a":1,"b":2}` is a piece of a payload.
fn is_list(cells: &[&str]) -> bool {
    let with_spaces = cells.iter().filter(|cell| cell.contains(char::is_whitespace)).count();
    with_spaces * 2 < cells.len() && !cells.iter().any(|cell| cell.contains("\":"))
}

fn distinct(ids: Vec<&str>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    ids.into_iter().filter(|id| seen.insert(*id)).map(String::from).collect()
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
