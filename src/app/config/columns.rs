//! Payload values that are shown as columns.

use crate::domain::format::settings::{Invalid, Section};
use crate::domain::inventory::PayloadColumn;
use crate::domain::list::{MOST_COLUMNS, payload_path};
use crate::domain::secret::Mask;

pub(super) fn read_columns(root: &Section, mask: &Mask) -> Result<Vec<PayloadColumn>, Invalid> {
    let read = |column: Section| {
        let column = column.only(&["name", "path"])?;
        let path = payload_path(&column.required("path", Section::text)?);
        let path = path.ok_or_else(|| {
            column.invalid("path", "must be written as in a search, such as \"payload.customer.name\"")
        })?;
        if mask.hides_path(&path) {
            return Err(column.invalid("path", "leads to a secret, which cannot be a column"));
        }
        Ok(PayloadColumn { name: column.required("name", Section::text)?, path })
    };
    let columns: Vec<_> = root.sections("columns")?.into_iter().flatten().map(read).collect::<Result<_, _>>()?;
    if columns.len() > MOST_COLUMNS {
        Err(root.invalid("columns", &format!("may have at most {MOST_COLUMNS}")))
    } else {
        Ok(columns)
    }
}
