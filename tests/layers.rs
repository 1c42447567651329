//! House rules that the compiler does not check.

use std::fs;
use std::path::{Path, PathBuf};

/// Each source file under `folder`, with its text.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)];
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.push((path.clone(), fs::read_to_string(path).unwrap())),
        }
    }
    files
}

fn files_with(folder: &str, text: &str) -> Vec<String> {
    let found = sources(folder).into_iter().filter(|(_, source)| source.contains(text));
    found.map(|(path, _)| path.file_name().unwrap().to_string_lossy().into()).collect()
}

#[test]
fn imports_run_one_way() {
    let layers = ["domain", "backend", "app", "browser", "ui", "host"];
    for (position, layer) in layers.iter().enumerate() {
        for above in &layers[position + 1..] {
            assert_eq!(files_with(layer, &format!("crate::{above}")), [""; 0], "{layer} imports {above}");
        }
    }
}

#[test]
fn only_the_gate_writes() {
    assert_eq!(files_with("", "WriteRequest { action"), ["delivery.rs"]);
}

#[test]
fn only_the_page_has_a_router() {
    assert_eq!(files_with("", "leptos_router"), ["history.rs"]);
}

#[test]
fn views_name_no_backend_and_set_no_markup_or_inline_style() {
    for forbidden in ["bull-board", "bunqueue", "rotean", "inner_html", " style="] {
        assert_eq!(files_with("ui", forbidden), [""; 0], "{forbidden}");
    }
}
