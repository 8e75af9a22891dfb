//! The replies of a result as one sorted file, without the requests, which a replay does not need.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use prelaunch_llm::{RecordedReply, RepliesWriter, read_replies};
use prelaunch_project::Error;
use prelaunch_store::StoreError;

use crate::{Check, Comparison, Document, Probe, REPLIES, Summary, Sweep};

/// Gives the number of replies, and any warnings.
pub fn export_replies(folders: &[PathBuf], out: &Path) -> Result<(usize, Vec<String>), Error> {
    folders.iter().try_for_each(|folder| refuse_unfinished(folder))?;
    if out.exists()
        && (!out.is_file() || read_replies(out).is_err() && out.metadata().is_ok_and(|file| file.len() > 0))
    {
        return Err(Error::input(format!(
            "{} exists, and is not a file of replies. Choose another --out",
            out.display()
        )));
    }
    let files = folders.iter().map(|folder| reply_files(folder)).collect::<Result<Vec<_>, _>>()?.concat();
    if files.iter().any(|file| file.canonicalize().ok() == out.canonicalize().ok()) {
        return Err(Error::input(format!("{} is part of the result. Choose another --out", out.display())));
    }
    let (mut replies, mut disputed) = (BTreeMap::<String, RecordedReply>::new(), BTreeSet::new());
    for file in &files {
        for reply in read_replies(file).map_err(Error::input)? {
            let reply = RecordedReply { request: None, ..reply.map_err(Error::input)? };
            match replies.get(&reply.key) {
                Some(first) if first.response != reply.response => _ = disputed.insert(reply.key),
                Some(_) => {}
                None => _ = replies.insert(reply.key.clone(), reply),
            }
        }
    }
    if replies.is_empty() {
        return Err(Error::input("the result holds no replies: none of its agents asked a model"));
    }
    if let Some(parent) = out.parent() {
        fs::create_dir_all(parent).map_err(|cause| StoreError::write(parent, cause))?;
    }
    let mut writer = RepliesWriter::create(out)?;
    replies.values().try_for_each(|reply| writer.write(reply))?;
    writer.finish()?;
    let warning = format!(
        "{} requests got other replies in other runs, which had separate recordings. The first of each is kept, so \
         a replay of the later runs will differ",
        disputed.len()
    );
    Ok((replies.len(), Vec::from_iter((!disputed.is_empty()).then_some(warning))))
}

/// Replies from a part of a result would fail only later, in someone else's CI.
fn refuse_unfinished(folder: &Path) -> Result<(), Error> {
    let name = folder.display();
    if !folder.is_dir() {
        return Err(Error::input(format!(
            "{name} is not a folder. Give the one that run, compare, sweep or check printed"
        )));
    }
    let finished = if let Some(check) = Check::read(folder)? {
        check.is_complete()
    } else if let Some(sweep) = Sweep::read(folder)? {
        sweep.is_complete()
    } else if let Some(comparison) = Comparison::read(folder)? {
        comparison.is_complete()
    } else {
        Summary::read(folder)?.is_some() || folder.join(Probe::FILE).is_file()
    };
    let advice = "If its command was interrupted or failed, run that again to finish it";
    if finished { Ok(()) } else { Err(Error::input(format!("{name} holds no finished result. {advice}"))) }
}

/// Those of runs and of probes, in a fixed order. It follows no link.
fn reply_files(folder: &Path) -> Result<Vec<PathBuf>, StoreError> {
    let unreadable = |cause| StoreError::read(folder, cause);
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        if entry.file_type().map_err(unreadable)?.is_dir() {
            files.extend(reply_files(&entry.path())?);
        } else if entry.file_name().to_string_lossy().ends_with(REPLIES) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
