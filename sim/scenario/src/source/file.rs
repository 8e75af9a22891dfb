//! A scenario file, laid over the files that it extends.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::de::{DeTable, DeValue};

use super::{Node, Source, Value, syntax};
use crate::error::Result;
use crate::{ScenarioError, limits, read_text, text};

pub(crate) fn from_file(path: &Path) -> Result<Node> {
    let root = parse(file_source(path, read_text(path)?))?;
    with_parents(root, vec![identity(path)])
}

pub(crate) fn from_text(text: &str, folder: &Path) -> Result<Node> {
    let text = text::decode(text.as_bytes(), limits::FILE_BYTES)
        .map_err(|fault| ScenarioError::new(format!("cannot read the scenario: {fault}")))?;
    let root = parse(Source { name: "<scenario>".to_owned(), folder: folder.to_owned(), text })?;
    with_parents(root, vec![PathBuf::new()])
}

/// `chain` has the files read so far, ending with this one.
fn with_parents(mut file: Node, mut chain: Vec<PathBuf>) -> Result<Node> {
    let Some(extends) = file.remove("extends") else { return Ok(file) };
    let error = |message: String| ScenarioError::new(message).at(&extends.origin);
    let Value::Text(relative) = &extends.value else {
        return Err(error("`extends` must be the path of one file".into()).help("for example \"base.toml\""));
    };
    let path = extends.origin.source.folder.join(relative);
    let id = identity(&path);
    if chain.contains(&id) {
        return Err(error(format!("`extends` goes in a circle, back to {}", path.display()))
            .help("move the shared keys to a file that extends nothing"));
    }
    if chain.len() > limits::EXTENDS_DEPTH {
        return Err(error(format!("`extends` goes more than {} files deep", limits::EXTENDS_DEPTH))
            .help("join some of the files"));
    }
    chain.push(id);
    let text = read_text(&path)
        .map_err(|fault| error(fault.to_string()).help("a path is relative to the file that holds it"))?;
    let mut merged = with_parents(parse(file_source(&path, text))?, chain)?;
    merged.merge(&file);
    // A key that no file sets is reported against the file that the user named.
    Ok(Node { value: merged.value, ..file })
}

fn parse(source: Source) -> Result<Node> {
    let source = Arc::new(source);
    let table = DeTable::parse(&source.text).map_err(|error| syntax::explain(&source, &error))?;
    Node::from_toml(&source, 0, 0..0, &DeValue::Table(table.into_inner()), 0)
}

fn file_source(path: &Path, text: String) -> Source {
    Source { name: path.display().to_string(), folder: path.parent().unwrap_or(path).to_owned(), text }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
