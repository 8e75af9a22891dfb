//! The replies of a result as one sorted file, without the requests, which a replay does not need.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use prelaunch_llm::{RecordedReply, RepliesWriter, read_replies};
use prelaunch_project::Error;
use prelaunch_store::{StoreError, is_scratch};

use crate::{
    Check, Comparison, Contents, Damage, Document, Needed, PROBE_REPLIES, Probe, REPLIES, stored_contents,
};

/// Gives the number of replies, and any warnings.
pub fn export_replies(folders: &[PathBuf], out: &Path) -> Result<(usize, Vec<String>), Error> {
    let (mut files, mut warnings) = (Vec::new(), Vec::new());
    for folder in folders {
        files.extend(whole_reply_files(folder, &mut warnings)?);
    }
    if out.exists()
        && (!out.is_file() || read_replies(out).is_err() && out.metadata().is_ok_and(|file| file.len() > 0))
    {
        return Err(Error::input(format!(
            "{} exists, and is not a file of replies. Choose another --out",
            out.display()
        )));
    }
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
    warnings.extend((!disputed.is_empty()).then_some(warning));
    Ok((replies.len(), warnings))
}

/// The files of replies of a finished result, in a fixed order.
///
/// Replies from a part of a result would fail only later, in someone else's CI.
fn whole_reply_files(folder: &Path, warnings: &mut Vec<String>) -> Result<BTreeSet<PathBuf>, Error> {
    let name = folder.display();
    if !folder.is_dir() {
        return Err(Error::input(format!(
            "{name} is not a folder. Give the one that run, compare, sweep or check printed"
        )));
    }
    let expected = match Check::read(folder)? {
        Some(check) if check.is_complete() => of_check(&check, folder, warnings)?,
        Some(_) => return Err(unfinished(folder)),
        None => of_result(folder, warnings)?,
    };
    let lost = expected.iter().filter(|file| !folder.join(file).is_file());
    Damage::refuse(&Vec::from_iter(lost.map(|file| Damage::of(folder, file))), folder, "exported")?;
    Ok(expected.into_iter().chain(reply_files(folder)?).map(|file| folder.join(file)).collect())
}

/// The files that a run, comparison, sweep or probe must have, relative to its folder.
fn of_result(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<PathBuf>, Error> {
    let contents = stored_contents(folder)?.filter(|contents| contents.failure.is_none());
    let contents = contents.ok_or_else(|| unfinished(folder))?;
    Damage::refuse(&contents.damage(folder, Needed::Replies), folder, "exported")?;
    let probed = Contents::has_probe(folder) || folder.join(Probe::FILE).exists();
    if contents.has_fitted_agents && !probed {
        warnings.push(format!(
            "{} has fitted agents and no {PROBE_REPLIES}, so the replies behind them are not exported. Unless \
             `samples_from` or a profile gave those, run its command again to rebuild the file",
            folder.display()
        ));
    }
    Ok(contents.reply_files(folder).chain(probed.then(|| PROBE_REPLIES.into())).collect())
}

fn of_check(check: &Check, folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<PathBuf>, Error> {
    if let Some(files) = &check.reply_files {
        return Ok(files.clone());
    }
    warnings.push(format!(
        "prelaunch {} made {} and did not list its replies, so a deleted run may go unnoticed. To be sure, run the \
         check again",
        check.version,
        folder.display()
    ));
    // A scenario with gates and variants has a comparison, which lists its runs.
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(|cause| StoreError::read(folder, cause))?.flatten() {
        if entry.path().join(Comparison::FILE).exists() {
            let own = of_result(&entry.path(), &mut Vec::new())?;
            // The probe's replies may have been renamed, to make way for the exact gate's.
            let of_runs = own.into_iter().filter(|file| file != Path::new(PROBE_REPLIES));
            files.extend(of_runs.map(|file| Path::new(&entry.file_name()).join(file)));
        }
    }
    Ok(files)
}

fn unfinished(folder: &Path) -> Error {
    Error::input(format!(
        "{} holds no finished result. If its command was interrupted or failed, run that again to finish it",
        folder.display()
    ))
}

/// Those of runs and of probes that the folder holds now, sorted and relative to it. It follows no link.
pub fn reply_files(folder: &Path) -> Result<Vec<PathBuf>, StoreError> {
    let unreadable = |cause| StoreError::read(folder, cause);
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let name = PathBuf::from(entry.file_name());
        if entry.file_type().map_err(unreadable)?.is_dir() && !is_scratch(name.as_os_str()) {
            files.extend(reply_files(&entry.path())?.iter().map(|file| name.join(file)));
        } else if name.to_string_lossy().ends_with(REPLIES) {
            files.push(name);
        }
    }
    files.sort();
    Ok(files)
}
