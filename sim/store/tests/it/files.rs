use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use prelaunch_store::{AtomicFile, StoreError, read_document, write_atomically, write_document};
use serde::Deserialize;
use tempfile::TempDir;

use crate::listing;

#[test]
fn a_file_changes_only_when_it_is_committed() {
    let root = TempDir::new().unwrap();
    let path = root.path().join("results.csv");
    write_atomically(&path, b"old").unwrap();

    let [mut kept, mut dropped] = [(); 2].map(|()| AtomicFile::create(&path).unwrap());
    kept.write_all(b"new").unwrap();
    dropped.write_all(&[0; 100_000]).unwrap();
    drop(dropped);
    assert_eq!(fs::read(&path).unwrap(), b"old");

    kept.commit().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(listing(root.path()), ["results.csv"]);
}

#[test]
fn a_result_has_the_permissions_of_any_new_file() {
    let root = TempDir::new().unwrap();
    let [ours, plain] = ["ours", "plain"].map(|name| root.path().join(name));
    write_atomically(&ours, b"").unwrap();
    fs::write(&plain, b"").unwrap();
    assert_eq!(ours.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
}

#[test]
fn a_bad_path_is_bad_input_and_a_full_disk_is_not() {
    let root = TempDir::new().unwrap();
    for path in [root.path(), &root.path().join("missing/file")] {
        assert!(write_atomically(path, b"").unwrap_err().is_input());
    }
    assert!(!StoreError::write(Path::new("file"), ErrorKind::StorageFull.into()).is_input());
}

#[derive(Debug, PartialEq, Deserialize)]
struct Summary {
    seed: u64,
}

fn read(json: &str) -> Result<Option<Summary>, StoreError> {
    let root = TempDir::new().unwrap();
    let path = root.path().join("summary.json");
    fs::write(&path, json).unwrap();
    read_document(&path, 2)
}

#[test]
fn documents_up_to_the_newest_format_are_read() {
    for json in [r#"{"format": 1, "seed": 7}"#, "\u{feff}{\"seed\": 7,\r\n\"format\": 2}"] {
        assert_eq!(read(json).unwrap(), Some(Summary { seed: 7 }));
    }
    let root = TempDir::new().unwrap();
    assert_eq!(read_document::<Summary>(&root.path().join("absent.json"), 2).unwrap(), None);
}

#[test]
fn a_newer_document_is_refused_by_name_whatever_its_shape() {
    let error = read(r#"{"format": 3, "seed": [7]}"#).unwrap_err();
    assert!(matches!(error, StoreError::NewerFormat { found: 3, newest: 2, .. }), "{error}");
}

#[test]
fn a_damaged_document_is_bad_input() {
    for json in ["", "[]", r#"{"format": 1, "se"#, r#"{"seed": 7}"#, r#"{"format": "1"}"#, r#"{"format": 1}"#]
    {
        let error = read(json).unwrap_err();
        assert!(error.is_input() && error.to_string().contains("summary.json is damaged"), "{json}: {error}");
    }
}

#[test]
fn a_small_document_is_indented_and_a_large_one_is_not() {
    let root = tempfile::tempdir().unwrap();
    let written = |numbers: &[u8]| {
        let path = root.path().join("a.json");
        write_document(&path, &numbers).unwrap();
        std::fs::read_to_string(path).unwrap()
    };
    assert_eq!(written(&[1, 2]), "[\n  1,\n  2\n]\n");
    let large = vec![7; 100_000];
    assert_eq!(written(&large), format!("{large:?}\n").replace(' ', ""));
}
