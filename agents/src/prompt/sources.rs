//! Reads a prompt's file and every file that it names.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use prelaunch_scenario::{read_text, suggestion};

use super::tags::{self, Tag};
use super::{PromptError, engine, inheritance, shipped};

/// Change it whenever the same files and snapshot come to give other text, as by a change to a variable or a filter.
const HASH_CONTEXT: &str = "prelaunch prompt, rendering 1";
const MAX_DEPTH: usize = 10;
const MAX_FILES: usize = 100;
/// Not counting its strings. MiniJinja compiles a long chain of operators by recursion, which would overflow the stack.
const MAX_TAG_BYTES: usize = 8192;

/// Each file comes after those that it names, so the entry is the last.
pub struct Sources(Vec<Source>);

pub struct Source {
    pub origin: Origin,
    /// A bare file name that no other file of the prompt has.
    pub name: String,
    pub text: String,
    pub tags: Vec<Tag>,
    pub links: Vec<Link>,
    /// Of the text, with each file that it names standing as that file's hash.
    pub hash: blake3::Hash,
}

/// One file's mention of another.
pub struct Link {
    pub kind: LinkKind,
    pub target: usize,
    name: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkKind {
    Extends,
    Include,
    Import,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    File(PathBuf),
    /// A file of chat messages, whose template has other lines than the file.
    ChatList(PathBuf),
    /// Without the prefix.
    Shipped(String),
}

impl Sources {
    /// `text` is the entry's.
    pub fn read(entry: Origin, text: String) -> Result<Self, PromptError> {
        refuse_fence(&entry, &text)?;
        let mut reader = Reader { done: Self(Vec::new()), open: Vec::new(), names: Vec::new() };
        reader.add(entry, text)?;
        Ok(reader.done)
    }

    pub fn entry(&self) -> &Source {
        self.0.last().expect("the entry was read")
    }

    pub fn get(&self, index: usize) -> &Source {
        &self.0[index]
    }

    /// The names in the code of all its tags.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.iter().flat_map(|source| &source.tags).flat_map(Tag::words)
    }

    /// The entry first.
    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter().rev()
    }
}

impl Source {
    /// The text with other names in its links. Every line keeps its number.
    pub fn relinked(&self, name: impl Fn(&Link) -> String) -> String {
        relink(&self.text, &self.links, name)
    }

    pub fn error(&self, line: usize, problem: impl Into<String>) -> PromptError {
        PromptError::new(
            &self.origin,
            Some(line).filter(|_| !matches!(self.origin, Origin::ChatList(_))),
            problem,
        )
    }
}

fn relink(text: &str, links: &[Link], name: impl Fn(&Link) -> String) -> String {
    let mut text = text.to_owned();
    for link in links.iter().rev() {
        text.replace_range(link.name.clone(), &name(link));
    }
    text
}

/// A prompt that was copied from a chat with its code fence would send that to the model. An included part is not
/// looked at, since it may well be one fenced example.
fn refuse_fence(origin: &Origin, text: &str) -> Result<(), PromptError> {
    let lines: Vec<&str> = text.trim().lines().map(str::trim).collect();
    let [first, inner @ .., last] = &lines[..] else { return Ok(()) };
    let is_fence = last.len() >= 3 && ["`", "~"].iter().any(|mark| last.replace(mark, "").is_empty());
    let closes_early = inner.iter().find(|line| line.starts_with(last)) == Some(last);
    if !is_fence || !first.starts_with(last) || closes_early {
        return Ok(());
    }
    let line = text.lines().position(|line| !line.trim().is_empty()).map(|at| at + 1);
    Err(PromptError::new(origin, line, "the whole prompt is inside a Markdown code fence")
        .help("delete this line and the last one, or write {# #} before it if the model is to see them"))
}

struct Reader {
    done: Sources,
    /// The chain from the entry to the file being read.
    open: Vec<Origin>,
    /// In lower case, since some file systems ignore case.
    names: Vec<String>,
}

impl Reader {
    fn add(&mut self, origin: Origin, text: String) -> Result<usize, PromptError> {
        let (name, tags) = (self.free_name(&origin), tags::scan(&text));
        if let Some(tag) = tags.iter().find(|tag| tag.code.len() > MAX_TAG_BYTES) {
            let problem = format!("this tag has more than {MAX_TAG_BYTES} bytes of code");
            return Err(PromptError::new(&origin, Some(tag.line), problem)
                .help("split it, or move its data to `vars`"));
        }
        engine::check_syntax(&origin, &text)?;
        self.open.push(origin.clone());
        let mut links = Vec::new();
        for tag in &tags {
            let kind = match tag.keyword() {
                "extends" => LinkKind::Extends,
                "include" => LinkKind::Include,
                "import" | "from" => LinkKind::Import,
                _ => continue,
            };
            let name = tags::literal_name(&text, tag).ok_or_else(|| {
                PromptError::new(&origin, Some(tag.line), "a file must be named by one plain string").help(
                    "write a name such as \"parts/rules.md\", with forward slashes; to choose between files, put \
                     each tag in a branch of an `if`",
                )
            })?;
            let target = self.follow(&origin, tag.line, &text[name.clone()], kind)?;
            links.push(Link { kind, target, name });
        }
        self.open.pop();
        let linked = relink(&text, &links, |link| self.done.get(link.target).hash.to_string());
        let hash = blake3::derive_key(HASH_CONTEXT, linked.as_bytes()).into();
        let source = Source { origin, name, text, tags, links, hash };
        inheritance::check(&source, &self.done)?;
        self.done.0.push(source);
        Ok(self.done.0.len() - 1)
    }

    fn follow(
        &mut self,
        from: &Origin,
        line: usize,
        name: &str,
        kind: LinkKind,
    ) -> Result<usize, PromptError> {
        let target = from.join(name);
        let error = |problem: String| PromptError::new(from, Some(line), problem);
        if let Some(start) = self.open.iter().position(|open| open.is(&target)) {
            let circle: Vec<String> =
                self.open[start..].iter().chain([&target]).map(Origin::to_string).collect();
            return Err(error(format!("these files name each other in a cycle: {}", circle.join(" -> ")))
                .help("move what they share into a file that names neither"));
        }
        if let Some(known) = self.done.0.iter().position(|source| source.origin.is(&target)) {
            return Ok(known);
        }
        if self.open.len() >= MAX_DEPTH || self.names.len() >= MAX_FILES {
            let limits = format!("a prompt has at most {MAX_FILES} files, nested at most {MAX_DEPTH} deep");
            return Err(
                error(format!("`{name}` is one file too many: {limits}")).help("merge some of the files")
            );
        }
        let text = target.read().map_err(|unread| PromptError {
            help: unread.help.or_else(|| Some("a name is relative to the file that holds it".into())),
            ..error(format!("cannot use `{name}`: {}", unread.problem))
        })?;
        if kind == LinkKind::Extends {
            refuse_fence(&target, &text)?;
        }
        self.add(target, text)
    }

    fn free_name(&mut self, origin: &Origin) -> String {
        let file = origin.path().file_name().unwrap_or_default().to_string_lossy();
        let plain = file.replace(|c: char| !c.is_alphanumeric() && !"._- ".contains(c), "_");
        let numbered = (2..).map(|number| format!("{number}-{plain}"));
        let name = std::iter::once(plain.clone())
            .chain(numbered)
            .find(|name| !self.names.contains(&name.to_lowercase()));
        let name = name.expect("there is no end of numbers");
        self.names.push(name.to_lowercase());
        name
    }
}

impl Origin {
    fn join(&self, name: &str) -> Self {
        if let Some(name) = name.strip_prefix(shipped::PREFIX) {
            return Self::Shipped(name.into());
        }
        match self {
            Self::File(path) | Self::ChatList(path) => Self::File(path.parent().unwrap_or(path).join(name)),
            Self::Shipped(own) => {
                let mut parts: Vec<&str> = own.split('/').collect();
                parts.pop();
                for part in name.split('/') {
                    if part == ".." { _ = parts.pop() } else { parts.push(part) }
                }
                Self::Shipped(parts.join("/"))
            }
        }
    }

    fn path(&self) -> &Path {
        match self {
            Self::File(path) | Self::ChatList(path) => path,
            Self::Shipped(name) => Path::new(name),
        }
    }

    /// Whether both are one file, by whatever paths.
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => {
                a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
            }
            _ => self == other,
        }
    }

    pub fn read(&self) -> Result<String, PromptError> {
        match self {
            Self::File(path) | Self::ChatList(path) => {
                read_text(path).map_err(|error| PromptError::new(self, None, error.fault.to_string()))
            }
            Self::Shipped(name) => shipped::text(name).ok_or_else(|| {
                let names: Vec<String> = shipped::names().collect();
                PromptError::new(self, None, "no shipped prompt has this name")
                    .help(suggestion(&self.to_string(), names.iter().map(String::as_str)))
            }),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if matches!(self, Self::Shipped(_)) { shipped::PREFIX } else { "" };
        write!(f, "{prefix}{}", self.path().display())
    }
}
