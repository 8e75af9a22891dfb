//! A situation as a scenario file of its own.

use std::path::{Component, Path, PathBuf};

use super::{Situation, Space, leaves};
use crate::ScenarioError;
use crate::error::{Result, printable};
use crate::read::Item;
use crate::resolved::{inline, key};
use crate::source::{Node, Value};
use crate::study::{layers, study_root};

/// The keys at or below which a text may be a path.
const FILE_KEYS: [&str; 8] =
    ["prompt", "profile", "samples_from", "replies", "tools", "file", "lookups", "watch"];

impl Space {
    /// For a file in `folder`. It extends the scenario, so that it goes on testing the prompts as they change.
    ///
    /// It has the command's own settings too, and then `more`.
    pub fn file_text(
        &self,
        situation: &Situation,
        more: &[String],
        folder: &Path,
    ) -> Result<String, ScenarioError> {
        let mut all = Node::absent().clone();
        self.sets.iter().chain([&situation.layer]).chain(&layers(more)?).for_each(|layer| all.merge(layer));
        // A variant's own keys would win over these.
        let (root, mut again) = (study_root(&self.file, &self.sets), Vec::new());
        for (name, variant) in Item::root(&root).section("variant").entries()? {
            for keys in variant.node.replaced_by(&all) {
                let value = keys.iter().try_fold(Item::root(&all), |table, key| table.get(key));
                let place = Vec::from_iter(["variant", name].into_iter().chain(keys).map(str::to_owned));
                again.extend(value.map(|value| value.node.under(&place)));
            }
        }
        again.iter().for_each(|layer| all.merge(layer));
        let mut lines =
            Vec::from_iter(situation.words.iter().map(|words| format!("# - {}", printable(words))));
        lines.push(format!("\nextends = {}", path_from(folder, &self.path)));
        lines.extend(leaves(&all).into_iter().map(|(keys, value)| {
            let dotted = Vec::from_iter(keys.iter().map(|name| key(name))).join(".");
            format!("{dotted} = {}", written(value, keys.iter().any(|key| FILE_KEYS.contains(key)), folder))
        }));
        Ok(lines.join("\n") + "\n")
    }
}

fn written(node: &Node, may_be_path: bool, folder: &Path) -> String {
    match &node.value {
        Value::Text(text) => match node.origin.source.folder.join(text) {
            path if may_be_path && path.exists() => path_from(folder, &path),
            _ => inline(&text.as_str().into()),
        },
        Value::Number(number) => number.clone(),
        Value::Bool(value) => value.to_string(),
        Value::List(items) => {
            format!(
                "[{}]",
                Vec::from_iter(items.iter().map(|item| written(item, may_be_path, folder))).join(", ")
            )
        }
        Value::Table(entries) => {
            let entry = |(name, value): (&String, &Node)| {
                format!(
                    "{} = {}",
                    key(name),
                    written(value, may_be_path || FILE_KEYS.contains(&&**name), folder)
                )
            };
            format!("{{ {} }}", Vec::from_iter(entries.iter().map(entry)).join(", "))
        }
    }
}

/// In quotes. It is relative, so that it holds in any checkout.
fn path_from(folder: &Path, file: &Path) -> String {
    let [folder, file] = [folder, file].map(|path| path.canonicalize().unwrap_or_else(|_| path.to_owned()));
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(file.components().skip(shared)).collect();
    inline(&path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").into())
}
