//! Finds the column of ids in a pasted table. The wrong column would name other letters, so a doubtful table is
//! refused.

use crate::domain::text::has_digit;

/// A spreadsheet's title and header.
pub const MOST_HEADING_ROWS: usize = 3;

/// `None` if the text is no table with a header.
pub fn id_column(text: &str) -> Option<Result<Vec<&str>, String>> {
    let (header, body) = ['\t', '|', ';', ','].into_iter().find_map(|delimiter| {
        let mut rows = if delimiter == '|' { drawn_rows(text) } else { rows(text, delimiter) };
        let heading_rows = &rows[..MOST_HEADING_ROWS.min(rows.len().saturating_sub(1))];
        let header = heading_rows.iter().rposition(|row| is_header(row) || (delimiter == '|' && names_ids(row[0])))?;
        let body = rows.split_off(header + 1);
        Some((rows.pop()?, body))
    })?;
    let has_surplus = |row: &Vec<&str>| row.iter().skip(header.len()).any(|cell| !cell.is_empty());
    if body.iter().any(has_surplus) {
        return Some(Err("A pasted row has more cells than the header. Paste only the column of ids.".into()));
    }
    let cells_in =
        |column| body.iter().filter_map(move |row| row.get(column).copied()).filter(|cell: &&str| !cell.is_empty());
    Some(choose_column(&header).map(|column| cells_in(column).collect()))
}

/// Rules out a title, which has one filled cell, and an error's first line, which may have a comma and a clause that
/// ends in "id".
fn is_header(row: &[&str]) -> bool {
    row.iter().filter(|cell| !cell.is_empty()).count() > 1
        && row.iter().any(|cell| names_ids(cell) && !cell.contains(": ") && cell.split(' ').count() <= 3)
}

fn choose_column(header: &[&str]) -> Result<usize, String> {
    let columns: Vec<_> = header.iter().copied().enumerate().filter(|(_, name)| names_ids(name)).collect();
    let likeliest: Vec<_> = columns.iter().filter(|(_, name)| names_letters(name)).collect();
    match (likeliest.as_slice(), columns.as_slice()) {
        ([(column, _)], _) | ([], [(column, _)]) => Ok(*column),
        _ => {
            let names: Vec<_> = columns.iter().map(|(_, name)| *name).collect();
            Err(format!(
                "The pasted table has several columns of ids ({}). Paste only the one you mean.",
                names.join(", ")
            ))
        }
    }
}

fn names_letters(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace([' ', '_', '-', '.'], "");
    matches!(name.as_str(), "id" | "jobid" | "messageid" | "msgid" | "letterid")
}

/// Empty cells keep their places, and a quoted cell may hold the delimiter or a line break.
fn rows(text: &str, delimiter: char) -> Vec<Vec<&str>> {
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    let (mut start, mut is_quoted) = (0, false);
    for (at, c) in text.char_indices().chain([(text.len(), '\n')]) {
        is_quoted ^= c == '"' && text[start..].starts_with('"');
        let ends_row = matches!(c, '\n' | '\r');
        if (ends_row || c == delimiter) && (!is_quoted || at == text.len()) {
            row.push(unpadded(&text[start..at]));
            start = at + 1;
            if ends_row {
                rows.push(std::mem::take(&mut row));
            }
        }
    }
    rows.retain(|row| row.iter().any(|cell| !cell.is_empty()));
    rows
}

/// A table as Markdown, Jira or a database's shell draws it, without its rules.
pub fn drawn_rows(text: &str) -> Vec<Vec<&str>> {
    let is_rule = |line: &str| line.chars().all(|c| "|-+:= \t".contains(c));
    let lines = text.lines().map(str::trim).filter(|line| line.contains('|') && !is_rule(line));
    let cells = lines.map(|line| {
        let bar = if line.starts_with("||") { "||" } else { "|" };
        let line = line.strip_prefix(bar).map_or(line, |inside| inside.strip_suffix(bar).unwrap_or(inside));
        line.split(bar).map(|cell| unpadded(cell).trim_matches('*')).collect()
    });
    cells.collect()
}

pub fn unpadded(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || c.is_control() || "\"'`“”‘’[]=\u{200b}".contains(c))
}

/// `id`, `Job ID`, `order_id`, `messageId`, `IDs:`; but not `paid`, `INVALID` or `id-17`.
pub fn names_ids(cell: &str) -> bool {
    let name = cell.trim_end_matches([':', 's', 'S']);
    let last_word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    let is_id = ["id", "uuid", "guid"].iter().any(|word| last_word.eq_ignore_ascii_case(word));
    let has_hump = matches!(name.as_bytes(), [.., b'a'..=b'z', b'I', b'd' | b'D']);
    !has_digit(cell) && (is_id || has_hump || names_letters(name))
}
