//! Tells what a result folder holds.

use std::path::Path;

use prelaunch_project::Error;

use crate::{
    Comparison, Contents, Document, HasContents, Probe, SUMMARY, StoredRun, Stress, Summary, Sweep, Why,
};

/// The kinds of result that have a report.
pub enum StoredResult {
    Run(Box<StoredRun>),
    Comparison(Box<Comparison>),
    Sweep(Box<Sweep>),
    Probe(Box<Probe>),
    Why(Box<Why>),
    Stress(Box<Stress>),
}

impl StoredResult {
    pub fn valuation_warning(&self) -> Option<&'static str> {
        match self {
            Self::Run(run) => run.summary.valuation_warning(),
            Self::Comparison(comparison) => comparison.valuation_warning(),
            Self::Sweep(sweep) => sweep.valuation_warning(),
            Self::Probe(_) | Self::Why(_) | Self::Stress(_) => None,
        }
    }

    /// `None` if the folder holds none of them.
    pub fn open(folder: &Path) -> Result<Option<Self>, Error> {
        if !folder.is_dir() {
            return Ok(None);
        }
        if let Some(comparison) = Comparison::read(folder)? {
            return Ok(Some(Self::Comparison(Box::new(comparison))));
        }
        if let Some(sweep) = Sweep::read(folder)? {
            return Ok(Some(Self::Sweep(Box::new(sweep))));
        }
        if let Some(probe) = Probe::read(folder)? {
            return Ok(Some(Self::Probe(Box::new(probe))));
        }
        if let Some(why) = Why::read(folder)? {
            return Ok(Some(Self::Why(Box::new(why))));
        }
        if let Some(stress) = Stress::read(folder)? {
            return Ok(Some(Self::Stress(Box::new(stress))));
        }
        let run = folder.join(SUMMARY).exists().then(|| StoredRun::open(folder)).transpose()?;
        Ok(run.map(|run| Self::Run(Box::new(run))))
    }

    pub fn contents(&self) -> Contents {
        match self {
            Self::Run(run) => run.summary.contents(),
            Self::Comparison(comparison) => comparison.contents(),
            Self::Sweep(sweep) => sweep.contents(),
            Self::Probe(probe) => probe.contents(),
            Self::Why(why) => why.contents(),
            Self::Stress(stress) => stress.contents(),
        }
    }
}

/// Of whichever kind of [`StoredResult`] the folder holds. It opens a run that lacks files, too.
pub fn stored_contents(folder: &Path) -> Result<Option<Contents>, Error> {
    if folder.join(SUMMARY).exists() {
        return Ok(Summary::read(folder)?.map(|summary| summary.contents()));
    }
    Ok(StoredResult::open(folder)?.map(|result| result.contents()))
}
