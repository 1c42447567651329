//! CSV whose cells stay text in a spreadsheet.

use std::borrow::Cow;

use crate::domain::text::is_digits;

pub fn csv_row(cells: &mut dyn Iterator<Item = Cow<str>>) -> String {
    let mut row = String::new();
    for cell in cells {
        row += if row.is_empty() { "\"" } else { ",\"" };
        row += if would_change(&cell) { "'" } else { "" };
        row += &defused(&cell).replace('"', "\"\"");
        row += "\"";
    }
    row + "\r\n"
}

/// One cell of a table for the clipboard, where tabs and line breaks divide the cells.
pub fn pasted_cell(cell: &str) -> String {
    let cell = cell.replace(char::is_control, " ");
    if would_change(&cell) || cell.starts_with('"') { format!("'{cell}") } else { cell }
}

/// A spreadsheet set to another separator ignores the quotes and splits the cell, so each piece must be kept from
/// running as a formula.
fn defused(cell: &str) -> String {
    let mut pieces = cell.split_inclusive([';', '\t', '\n', '\r']);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.extend([if is_formula(piece.trim_start_matches('"')) { "'" } else { "" }, piece]);
    }
    text
}

fn is_formula(cell: &str) -> bool {
    cell.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Whether a spreadsheet would run the cell as a formula, or take it for a number and lose digits.
fn would_change(cell: &str) -> bool {
    const MOST_EXACT_DIGITS: usize = 11;
    cell.starts_with(['\t', '\r'])
        || is_formula(cell)
        || (is_digits(cell) && (cell.len() > MOST_EXACT_DIGITS || (cell.len() > 1 && cell.starts_with('0'))))
        || is_short_date_or_decimal(cell)
        || cell.split_once(['e', 'E']).is_some_and(|(digits, exponent)| is_digits(digits) && is_digits(exponent))
}

/// `1-2` and `3/4` would become dates, and `1.10` would lose its zero.
fn is_short_date_or_decimal(cell: &str) -> bool {
    let is_mark = |c: char| matches!(c, '.' | '-' | '/' | ':');
    cell.len() <= 10 && cell.contains(is_mark) && cell.chars().all(|c| c.is_ascii_digit() || is_mark(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_stay_text_in_a_spreadsheet() {
        let cells = ["=1+1", " @x", "9007199254740993", "007", "12e3", "1-2", "17", "a \"b\",\nc"];
        assert_eq!(
            csv_row(&mut cells.into_iter().map(Cow::from)),
            "\"'=1+1\",\"' @x\",\"'9007199254740993\",\"'007\",\"'12e3\",\"'1-2\",\"17\",\"a \"\"b\"\",\nc\"\r\n"
        );
    }
}
