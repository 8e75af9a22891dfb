//! Reads text files however an editor saved them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{kept, limits};

/// Reads a scenario, prompt or profile: UTF-8 or UTF-16, with any byte-order mark dropped and `\n` line ends.
pub fn read_text(path: &Path) -> Result<String, TextError> {
    read_within(path, limits::FILE_BYTES)
}

pub(crate) fn read_within(path: &Path, most_bytes: usize) -> Result<String, TextError> {
    let read = || {
        let mut bytes = Vec::new();
        open(path)?.take(most_bytes as u64 + 1).read_to_end(&mut bytes)?;
        decode(&bytes, most_bytes)
    };
    kept::text(path, read).map_err(|fault| TextError { path: path.to_owned(), fault })
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {fault}", path.display())]
pub struct TextError {
    pub path: PathBuf,
    pub fault: TextFault,
}

#[derive(Debug, thiserror::Error)]
pub enum TextFault {
    #[error("there is no such file")]
    Missing,
    #[error("it is a folder or a device, not a file")]
    NotAFile,
    #[error("it is larger than the limit of {} MB", most_bytes >> 20)]
    TooLarge { most_bytes: usize },
    #[error("line {line} is not UTF-8 or UTF-16 text; save the file as UTF-8")]
    Encoding { line: usize },
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for TextFault {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::Missing } else { Self::Io(error) }
    }
}

pub(crate) fn open(path: &Path) -> Result<File, TextFault> {
    // Asked before opening, since opening a named pipe waits for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(TextFault::NotAFile);
    }
    Ok(File::open(path)?)
}

pub(crate) fn decode(bytes: &[u8], most_bytes: usize) -> Result<String, TextFault> {
    if bytes.len() > most_bytes {
        return Err(TextFault::TooLarge { most_bytes });
    }
    // Without a mark, UTF-16 shows by the zero byte of a first character in ASCII.
    let (text, complete) = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16_prefix(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16_prefix(bytes, u16::from_be_bytes),
        _ => {
            let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            (valid.to_owned(), valid.len() == bytes.len())
        }
    };
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    match text.find('\0').or((!complete).then_some(text.len())) {
        Some(at) => Err(TextFault::Encoding { line: text[..at].matches('\n').count() + 1 }),
        None => Ok(text),
    }
}

/// The text up to the first fault, and whether that is all of it.
fn utf16_prefix(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    let text: String = char::decode_utf16(units).map_while(Result::ok).collect();
    let complete = text.encode_utf16().count() * 2 == bytes.len();
    (text, complete)
}
