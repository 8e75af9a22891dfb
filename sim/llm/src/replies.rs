//! Files of recorded replies: a header, then one line of JSON for each call.
//!
//! A name that ends in `.zst` means that the text is compressed.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use prelaunch_wire::Api;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempPath;

use crate::call::TimedReply;
use crate::error::printable;
use crate::{Exchange, LlmError};

const FORMAT: u32 = 1;
const KIND: &str = "prelaunch-replies";
const MAX_LINE_MIB: u64 = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedReply {
    pub key: String,
    pub vault: String,
    pub number: u32,
    /// The reply made only lookups, and the decision goes on in the next line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lookup: bool,
    pub latency_ms: u64,
    /// The body of the reply, in the wire format of the model that gave it.
    pub response: Value,
    /// Not needed for replay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Value>,
}

/// It follows the vault's name in a judge's reply about one of that vault's decisions.
pub const JUDGED: &str = " judged";

impl RecordedReply {
    /// The vault whose decision this is about, if it is a judge's reply.
    pub fn judged_vault(&self) -> Option<&str> {
        self.vault.strip_suffix(JUDGED)
    }

    pub fn new(vault: String, number: u32, exchange: Exchange, lookup: bool) -> Self {
        let Exchange { key, request, reply, latency_ms, sent: _ } = exchange;
        Self { key, vault, number, lookup, latency_ms, response: reply.body, request: Some(request) }
    }
}

/// The file appears under its name only when [`finish`](Self::finish) succeeds.
pub struct RepliesWriter {
    path: PathBuf,
    output: BufWriter<Output>,
    /// Dropping it removes the unfinished file, which frees the space that a full disk needs.
    partial: TempPath,
}

impl RepliesWriter {
    pub fn create(path: &Path) -> Result<Self, LlmError> {
        let partial = TempPath::try_from_path(path.with_added_extension("partial"));
        let opened =
            partial.and_then(|partial| Ok((Output::create(&partial, is_compressed(path))?, partial)));
        let (output, partial) = opened.map_err(|error| LlmError::cannot_write(path, error))?;
        let mut writer = Self { path: path.to_owned(), output: BufWriter::new(output), partial };
        writer.write_line(&Header { format: FORMAT, kind: KIND.to_owned() })?;
        Ok(writer)
    }

    pub fn write(&mut self, reply: &RecordedReply) -> Result<(), LlmError> {
        self.write_line(reply)
    }

    pub fn finish(self) -> Result<(), LlmError> {
        let output = self.output.into_inner().map_err(io::IntoInnerError::into_error);
        let named = output.and_then(Output::finish).and_then(|()| Ok(self.partial.persist(&self.path)?));
        named.map_err(|error| LlmError::cannot_write(&self.path, error))
    }

    fn write_line(&mut self, line: &impl Serialize) -> Result<(), LlmError> {
        let written = serde_json::to_writer(&mut self.output, line).map_err(io::Error::from);
        written
            .and_then(|()| self.output.write_all(b"\n"))
            .map_err(|error| LlmError::cannot_write(&self.path, error))
    }
}

/// The replies in a file, one at a time. It ends after the first error.
pub fn read_replies(
    path: &Path,
) -> Result<impl Iterator<Item = Result<RecordedReply, LlmError>> + Send + use<>, LlmError> {
    let mut lines =
        Lines::open(path).map_err(|e| LlmError::bad_file(path, format!("cannot read replies: {e}")))?;
    match lines.next::<Header>() {
        Ok(Some(header)) if header.kind == KIND => LlmError::check_format(path, header.format, FORMAT)?,
        _ => {
            let problem = "this is not a file of recorded replies, or its first line is damaged";
            return Err(LlmError::bad_file(path, format!("{problem}. Use one that a run wrote")));
        }
    }
    let mut failed = false;
    Ok(std::iter::from_fn(move || {
        if failed {
            return None;
        }
        let line = lines.next();
        failed = line.is_err();
        line.transpose()
    }))
}

/// The files that endpoints name, each read once.
#[derive(Default)]
pub(crate) struct ReplyFiles(HashMap<PathBuf, Result<Index, LlmError>>);

/// Latency and response by key. As text, a response takes a fraction of the memory of its tree.
type Index = HashMap<String, (u64, String)>;

impl ReplyFiles {
    pub fn get(&mut self, path: &Path, key: &str, api: Api) -> Result<Option<TimedReply>, LlmError> {
        let index = self.0.entry(path.to_owned()).or_insert_with(|| index(path));
        let Some((latency_ms, text)) = index.as_ref().map_err(Clone::clone)?.get(key) else {
            return Ok(None);
        };
        let body = serde_json::from_str(text).map_err(|error| LlmError::file(path, error))?;
        Ok(Some(TimedReply { reply: api.decode(body), latency_ms: *latency_ms }))
    }
}

fn index(path: &Path) -> Result<Index, LlmError> {
    let mut index = Index::new();
    for reply in read_replies(path)? {
        let reply = reply?;
        index.entry(reply.key).or_insert_with(|| (reply.latency_ms, reply.response.to_string()));
    }
    Ok(index)
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    kind: String,
}

/// Whether a `--recording` is a file of replies, and not a database.
pub(crate) fn names_replies(path: &Path) -> bool {
    is_compressed(path) || path.extension().is_some_and(|extension| extension == "jsonl")
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

enum Output {
    Plain(File),
    Compressed(zstd::Encoder<'static, File>),
}

impl Output {
    fn create(path: &Path, compressed: bool) -> io::Result<Self> {
        let file = File::create(path)?;
        if !compressed {
            return Ok(Self::Plain(file));
        }
        let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        encoder.include_checksum(true)?;
        Ok(Self::Compressed(encoder))
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.sync_all(),
            Self::Compressed(encoder) => encoder.finish()?.sync_all(),
        }
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(file) => file,
            Self::Compressed(encoder) => encoder,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

struct Lines {
    path: PathBuf,
    input: BufReader<Box<dyn Read + Send>>,
    number: u64,
}

impl Lines {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let input: Box<dyn Read + Send> =
            if is_compressed(path) { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) };
        Ok(Self { path: path.to_owned(), input: BufReader::new(input), number: 0 })
    }

    fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>, LlmError> {
        loop {
            self.number += 1;
            let mut line = String::new();
            let read = self.input.by_ref().take(MAX_LINE_MIB << 20).read_line(&mut line);
            match read.map_err(|error| self.damaged(error))? as u64 {
                0 => return Ok(None),
                bytes if bytes == MAX_LINE_MIB << 20 => {
                    return Err(self.damaged(format!("over {MAX_LINE_MIB} MiB")));
                }
                _ => {}
            }
            let text = line.trim_start_matches('\u{feff}').trim();
            if !text.is_empty() {
                return serde_json::from_str(text).map(Some).map_err(|error| self.damaged(error));
            }
        }
    }

    fn damaged(&self, reason: impl Display) -> LlmError {
        let (line, reason) = (self.number, printable(&reason.to_string()));
        LlmError::bad_file(
            &self.path,
            format!("line {line} is damaged ({reason}). Restore the file, or record it again"),
        )
    }
}
