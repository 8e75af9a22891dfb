//! The fenced blocks of a page of the manual.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Block {
    pub language: String,
    pub text: String,
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Every file below a folder of the repository, relative to its root.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let within = |entry: fs::DirEntry| {
        let path = folder.join(entry.file_name());
        if entry.path().is_dir() { files(&path) } else { vec![path] }
    };
    root().join(folder).read_dir().unwrap().flat_map(|entry| within(entry.unwrap())).collect()
}

/// The README and all of `docs/`, with their texts.
pub fn pages() -> Vec<(PathBuf, String)> {
    let mut paths = files("docs".as_ref());
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths.push("README.md".into());
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(root().join(path)).unwrap())).collect()
}

pub fn blocks(page: &str) -> impl Iterator<Item = Block> {
    page.split("\n```").skip(1).step_by(2).map(|block| {
        let (language, text) = block.split_once('\n').unwrap();
        Block { language: language.to_owned(), text: format!("{text}\n") }
    })
}

pub fn prose(page: &str) -> String {
    page.split("\n```").step_by(2).collect()
}

impl Block {
    /// The name in a first line such as `# grid.toml`, or `{# tone.md #}`.
    pub fn file_name(&self) -> Option<&str> {
        let first = self.text.lines().next()?;
        let name = match self.language.as_str() {
            "toml" => first.strip_prefix("# ")?,
            "jinja" => first.strip_prefix("{# ")?.strip_suffix(" #}")?,
            // A CSV file has no comments, so its name follows the language.
            other => other.strip_prefix("csv ")?,
        };
        (name.contains('.') && !name.contains(' ')).then_some(name)
    }

    pub fn commands(&self) -> Vec<String> {
        self.text.replace("\\\n", " ").lines().map(str::to_owned).collect()
    }
}
