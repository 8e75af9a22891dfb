//! Internal to prelaunch: HTML reports, from stored results.
//!
//! Each kind of result becomes a `Page` of plain data, and the templates turn that into HTML. No markup is made in
//! Rust, so the templates' escaping covers every text.

mod chart;
mod comparison;
mod confirmation;
mod contrast;
mod evidence;
mod habits;
mod html;
mod missing;
mod page;
mod probe;
mod run;
mod samples;
mod sharing;
mod stress;
mod sweep;
mod why;

use std::path::Path;

use prelaunch_project::Error;
use prelaunch_results::StoredResult;
use prelaunch_store::{StoreError, write_atomically};

/// A report's name in its result folder.
pub const FILE_NAME: &str = "report.html";

pub struct Report {
    /// `run`, `comparison`, `sweep`, `probe`, `why` or `stress`.
    pub kind: &'static str,
    /// Why the result is invalid or incomplete. The page opens with the same words.
    pub problem: Option<String>,
    pub html: String,
}

/// `None` if the folder holds no result of a kind that has a report. The same folder always gives the same bytes.
pub fn report(folder: &Path) -> Result<Option<Report>, Error> {
    let Some(mut result) = StoredResult::open(folder)? else { return Ok(None) };
    sharing::remove_local_paths(&mut result);
    let mut page = match &result {
        StoredResult::Run(run) => run::page(run)?,
        StoredResult::Comparison(comparison) => comparison::page(comparison, folder),
        StoredResult::Sweep(sweep) => sweep::page(sweep),
        StoredResult::Probe(probe) => probe::page(probe),
        StoredResult::Why(why) => why::page(why),
        StoredResult::Stress(stress) => stress::page(stress),
    };
    page.problem =
        page.problem.into_iter().chain(missing::problem(&result, folder)).reduce(|a, b| a + "\n" + &b);
    if let Some(warning) = result.valuation_warning() {
        page.lead
            .insert(0, page::Block::Warning(format!("{}.", prelaunch_words::glossary::capitalised(warning))));
    }
    Ok(Some(Report { html: html::render(&page), kind: page.kind, problem: page.problem }))
}

impl Report {
    /// Replaces the file at `path` in one step, and makes the folders above it.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        if let Some(folder) = path.parent() {
            let bad_place = |cause| StoreError::BadPlace { path: folder.to_owned(), cause };
            std::fs::create_dir_all(folder).map_err(bad_place)?;
        }
        Ok(write_atomically(path, self.html.as_bytes())?)
    }
}
