//! House rules that the compiler does not check.

use std::fs;
use std::path::{Path, PathBuf};

/// Each source file under `folder`, in the core or the page, with its text.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let in_crate = |sources| Path::new(env!("CARGO_MANIFEST_DIR")).join(sources).join(folder);
    let mut pending: Vec<_> = ["src", "web/src"].map(in_crate).into_iter().filter(|path| path.exists()).collect();
    assert!(!pending.is_empty(), "there is no {folder}");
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
fn the_domains_subjects_import_one_way() {
    let subjects =
        ["text", "format", "secret", "letter", "payload", "cause", "inventory", "query", "list", "run", "view"];
    for (position, subject) in subjects.iter().enumerate() {
        for above in &subjects[position + 1..] {
            assert_eq!(
                files_with(&format!("domain/{subject}"), &format!("domain::{above}")),
                [""; 0],
                "{subject} imports {above}"
            );
        }
    }
}

/// Among the folder's files and subfolders, those that are in an import circle or lead to one.
fn circles_in(folder: &str) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder);
    let paths = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path());
    let mut left: Vec<_> = paths.filter(|path| !path.ends_with("mod.rs")).collect();
    let name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    let imports = |importer: &Path, imported: &Path| {
        let prefix = if importer.is_dir() { format!("crate::{}", folder.replace('/', "::")) } else { "super".into() };
        let place = format!("{folder}/{}", importer.file_name().unwrap().to_string_lossy());
        importer != imported && !files_with(&place, &format!("{prefix}::{}::", name(imported))).is_empty()
    };
    while let Some(leaf) = left.iter().position(|one| !left.iter().any(|other| imports(one, other))) {
        left.remove(leaf);
    }
    left.iter().map(|path| name(path)).collect()
}

#[test]
fn the_app_has_no_import_circle() {
    for folder in ["app", "app/catalog", "app/config", "app/loading", "app/runs"] {
        assert_eq!(circles_in(folder), [""; 0], "{folder}");
    }
    for (part, other) in [("runs", "catalog"), ("runs", "loading"), ("loading", "runs"), ("catalog", "loading")] {
        assert_eq!(files_with(&format!("app/{part}"), &format!("app::{other}")), [""; 0], "{part} imports {other}");
    }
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
