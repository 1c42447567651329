//! Puts the built page, from the folder in `DLQ_PAGE`, inside the program. `scripts/dlq` sets it.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=DLQ_PAGE");
    let mut files = String::new();
    if let Ok(folder) = env::var("DLQ_PAGE") {
        println!("cargo::rerun-if-changed={folder}");
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if let (Some(name), Some(full)) = (path.file_name().and_then(|name| name.to_str()), path.to_str())
                && path.is_file()
                && name != "config.json"
            {
                writeln!(files, "({name:?}, include_bytes!({full:?})),")?;
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("page.rs"), format!("&[{files}]"))?)
}
