//! `command` and `watch` in `[model.NAME]`: a user's program, and the hash by which its replies are known.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use glob::{MatchOptions, Pattern, glob_with};
use serde_json::Value as Json;

use crate::error::Result;
use crate::keys::{Shape, Table, filled_text, keys, text};
use crate::read::Item;
use crate::{ScenarioError, kept};
use crate::{limits, secrets};

/// Folders that tools fill, and that a pattern passes over unless it names them.
const GENERATED: [&str; 2] = ["__pycache__", "node_modules"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// It is not empty.
    pub command: Vec<String>,
    /// Of the command, and of the watched files' names and contents.
    pub hash: String,
    /// Where it is started. It is `None` in a stored scenario, which has only the hash.
    pub folder: Option<PathBuf>,
    /// Each with the time of its last change.
    pub watched: Vec<(PathBuf, SystemTime)>,
}

keys! {
    static STORED: StoredKeys for Program = {
        /// The hash of the files, which a run's folder keeps in their place. Such a program can only be replayed.
        hash: String = filled_text().required("\"9f2c\"") => |program| program.hash.clone();
    };
}

pub(super) fn command_shape() -> Shape {
    text().shape().list().called("a list of words")
}

pub(super) fn watch_shape() -> Shape {
    Shape::path().list().called("a list of paths or patterns").or(STORED.shape())
}

pub(super) fn write_watch(program: &Program) -> Json {
    STORED.write(program, &[])
}

pub(super) fn read(model: &Table) -> Result<Option<Program>> {
    let Some(item) = model.get("command") else {
        return model.refuse(&["watch"], "without `command`").map(|()| None);
    };
    // A `--set` has no folder of its own, so its command belongs to the file that has the model.
    let sources = [&item.node.origin.source, &model.item.node.key.source];
    let folder =
        sources.iter().find(|source| source.name != "--set").map_or(Path::new(""), |source| &source.folder);
    let folder = std::path::absolute(folder.join("."))
        .map_err(|error| item.error(format!("has no folder: {error}")))?;
    let command = words(&item, &folder)?;
    if let Some(watch) = model.get("watch").filter(Item::is_table) {
        let hash = STORED.open(&watch)?.read(&STORED.hash)?;
        return Ok(Some(Program { command, hash, folder: None, watched: Vec::new() }));
    }
    // An environment starts no program, so of its files it keeps only the hash.
    let (place, mut watched) = (folder.join(format!("{command:?}")), Vec::new());
    let hash = kept::text(&place, || {
        let (item, files) = watched_files(model, item, &command, &folder)?;
        let (hash, stamps) = digest(&item, &command, &folder, files)?;
        watched = stamps;
        Ok::<_, ScenarioError>(hash)
    })?;
    Ok(Some(Program { command, hash, folder: Some(folder), watched }))
}

/// With the key that names them. `item` is the command's.
fn watched_files<'a>(
    model: &Table<'a>,
    item: Item<'a>,
    command: &[String],
    folder: &Path,
) -> Result<(Item<'a>, BTreeSet<PathBuf>)> {
    Ok(match model.get("watch") {
        Some(watch) => {
            let each = watch.list(limits::WORDS)?.into_iter().map(|pattern| matching(&pattern, folder));
            let files = each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            (watch, files)
        }
        None => {
            let values = command
                .iter()
                .flat_map(|word| [word.as_str(), word.split_once('=').map_or("", |(_, value)| value)]);
            let files =
                BTreeSet::from_iter(values.map(|word| folder.join(word)).filter(|path| path.is_file()));
            if files.is_empty() {
                item.warn("names no file, so old replies are reused after the program is edited. List its files in `watch`");
            }
            (item, files)
        }
    })
}

fn words(item: &Item, folder: &Path) -> Result<Vec<String>> {
    let words = item.list(limits::WORDS)?.iter().map(Item::string).collect::<Result<Vec<_>>>()?;
    let example = r#"write each word apart, as in ["python3", "agent.py"]. No shell reads it"#;
    match &words[..] {
        [] => return Err(item.error("is empty").help(example)),
        [first, ..] if first.trim().is_empty() => return Err(item.error("names no program").help(example)),
        [only] if only.contains(' ') && !folder.join(only).is_file() => {
            return Err(item.error("is one word with spaces in it").help(example));
        }
        _ => {}
    }
    let is_secret = |word: &String| {
        word.starts_with("--") && secrets::is_auth_field(word.split('=').next().unwrap_or(word))
    };
    if words.iter().any(is_secret) {
        return Err(item
            .error("holds a secret, which would be stored with the results")
            .concealed()
            .help("let the program read it from an environment variable"));
    }
    Ok(words)
}

/// A folder stands for all that is in it.
fn matching(item: &Item, folder: &Path) -> Result<Vec<PathBuf>> {
    let written = item.filled_string()?;
    if folder.join(&written).is_file() {
        return Ok(vec![folder.join(written)]);
    }
    let pattern = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(&written);
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let is_generated = |path: &PathBuf| {
        let mut parts = path.strip_prefix(folder).unwrap_or(path).iter();
        parts.any(|part| GENERATED.iter().any(|name| part == *name && !written.contains(name)))
    };
    let mut files = Vec::new();
    for pattern in [pattern.join("**/*"), pattern] {
        let found = glob_with(&pattern.to_string_lossy(), options);
        let found = found.map_err(|error| item.error(format!("is no pattern: {}", error.msg)))?;
        for path in found
            .filter(|path| path.as_ref().map_or(true, |path| path.is_file() && !is_generated(path)))
            .take(limits::WATCHED_FILES + 1)
        {
            files.push(path.map_err(|error| item.error(format!("cannot be read: {error}")))?);
        }
    }
    if files.is_empty() {
        return Err(item.error("matches no file").help(format!("it is relative to {}", folder.display())));
    }
    Ok(files)
}

fn digest(
    item: &Item,
    command: &[String],
    folder: &Path,
    files: BTreeSet<PathBuf>,
) -> Result<(String, Vec<(PathBuf, SystemTime)>)> {
    let too_much = || {
        let limits = format!("{} files and {} GB", limits::WATCHED_FILES, limits::WATCHED_BYTES >> 30);
        item.error(format!("names more than the limit of {limits}"))
            .help("list only the program's own files in `watch`")
    };
    if files.len() > limits::WATCHED_FILES {
        return Err(too_much());
    }
    let (mut parts, mut watched, mut total) = (command.to_vec(), Vec::new(), 0);
    for file in files {
        let unreadable =
            |error| item.error(format!("names {}, which cannot be read: {error}", file.display()));
        let about = fs::metadata(&file).map_err(unreadable)?;
        total += about.len();
        if total > limits::WATCHED_BYTES {
            return Err(too_much());
        }
        // Version control may change a text's line ends.
        let contents = match String::from_utf8(fs::read(&file).map_err(unreadable)?) {
            Ok(text) => text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into_bytes(),
            Err(binary) => binary.into_bytes(),
        };
        let name = file.strip_prefix(folder).unwrap_or(&file).to_string_lossy().replace('\\', "/");
        parts.extend([name, blake3::hash(&contents).to_string()]);
        watched.push((file.clone(), about.modified().map_err(unreadable)?));
    }
    Ok((blake3::hash(Json::from(parts).to_string().as_bytes()).to_string(), watched))
}
