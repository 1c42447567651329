//! What a paste into the search box means: a list of ids, an error message, or a search like any other.

use rustc_hash::FxHashSet;

use super::syntax::{Field, Query, Term};

/// The list goes into the URL, which browsers cap at about 2 MB.
pub const MOST_IDS: usize = 20_000;
const LONGEST_PASTE: usize = 2_000_000;
/// A spreadsheet's title and header.
const MOST_HEADING_ROWS: usize = 3;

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
    let text = text.trim_start_matches('\u{feff}').trim();
    if Query::parse(text.lines().next().unwrap_or_default()).terms.first().is_none_or(|term| term.field != Field::Text)
    {
        return Paste::Typing;
    }
    let rows: Vec<_> = text.split(['\n', '\r']).map(cells).filter(|cells| !cells.is_empty()).collect();
    let term = |field, values| Paste::Term(Term { is_negated: false, field, values });
    match ids_in(&rows) {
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
        None if text.contains('\n') => {
            term(Field::Text, vec![crate::domain::fingerprint::headline(text).trim().into()])
        }
        None => Paste::Typing,
    }
}

fn cells(row: &str) -> Vec<&str> {
    let is_padding = |c: char| c.is_whitespace() || c.is_control() || "\"'`“”‘’[]=\u{200b}".contains(c);
    let row = ["- ", "* ", "• "].iter().find_map(|bullet| row.trim_start().strip_prefix(bullet)).unwrap_or(row);
    row.split([',', ';', '\t']).map(|cell| cell.trim_matches(is_padding)).filter(|cell| !cell.is_empty()).collect()
}

fn ids_in(rows: &[Vec<&str>]) -> Option<Vec<String>> {
    let heading_rows = &rows[..MOST_HEADING_ROWS.min(rows.len().saturating_sub(1))];
    let header = heading_rows.iter().rposition(|row| row.iter().any(|cell| names_ids(cell)));
    let title_rows = || heading_rows.iter().take_while(|row| row.len() == 1 && row[0].contains(' ')).count();
    let body = &rows[header.map_or_else(title_rows, |header| header + 1)..];
    let cells: Vec<&str> = match header.map(|header| &rows[header]).filter(|header| header.len() > 1) {
        Some(header) => {
            let plain_id = header.iter().position(|cell| cell.eq_ignore_ascii_case("id"));
            let column = plain_id.or_else(|| header.iter().position(|cell| names_ids(cell)))?;
            body.iter().filter_map(|row| row.get(column).copied()).collect()
        }
        None => body.concat(),
    };
    // One odd row does not unmake a list: it is reported as not found.
    let with_spaces = cells.iter().filter(|cell| cell.contains(char::is_whitespace)).count();
    let is_list =
        (cells.len() > 1 || header.is_some()) && with_spaces * 2 < cells.len() && (with_spaces == 0 || rows.len() > 2);
    // `{"a":1,"b":2}` is a piece of a payload.
    let is_json = cells.iter().any(|cell| cell.contains("\":"));
    // `Smith,John` on its own is more likely a value to find.
    let is_words = rows.len() == 1 && !cells.iter().all(|cell| cell.contains(|c: char| c.is_ascii_digit()));
    let mut seen = FxHashSet::default();
    (is_list && !is_json && !is_words)
        .then(|| cells.into_iter().filter(|cell| seen.insert(*cell)).map(String::from).collect())
}

/// `id`, `Job ID`, `order_id`, `messageId`, `IDs:`; but not `paid` or `id-17`.
fn names_ids(cell: &str) -> bool {
    let name = cell.trim_end_matches([':', 's', 'S']);
    let last_word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    let is_name = !cell.contains(|c: char| c.is_ascii_digit());
    is_name && (last_word.eq_ignore_ascii_case("id") || name.ends_with("Id") || name.ends_with("ID"))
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
        ] {
            assert_eq!(pasted(text), "id:a-1,b-2,c-3", "{text:?}");
        }
    }

    #[test]
    fn an_odd_row_stays_in_its_list() {
        assert_eq!(pasted("id\na-1\0\nsee ticket\nc-3"), r#"id:a-1,"see ticket",c-3"#);
    }

    #[test]
    fn errors_searches_and_single_values_are_not_lists() {
        for text in ["ord-1", "queue:a,b", "timed out, retrying", "Smith,John", "PID|1||123", r#""a":1,"b":2"#] {
            assert_eq!(pasted(text), "typing", "{text}");
        }
        assert_eq!(pasted("TypeError: x is null\n    at run (a.js:1:2)"), r#""TypeError: x is null""#);
    }

    #[test]
    fn rounded_ids_and_endless_lists_are_refused() {
        assert!(pasted("9.0072E+15\n17").contains("spreadsheet has rounded"));
        let endless: Vec<_> = (0..=MOST_IDS).map(|id| id.to_string()).collect();
        assert!(pasted(&endless.join("\n")).contains("at most 20000"));
    }
}
