//! `fit`: from a probe's replies to profiles, with no model call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_drive::Session;
use prelaunch_project::{Error, Options, Update, hash_file};
use prelaunch_results::{Finished, Fit, FitChange, folder_inputs};

use crate::fitting::fits::Fits;
use crate::fitting::rereading::read_by_latest_rules;
use crate::fitting::samples::{SAMPLES, Samples};

pub fn fit(samples: &Path, options: &Options) -> Result<Finished<Fit>, Error> {
    let path = if samples.is_dir() { samples.join(SAMPLES) } else { samples.to_owned() };
    if !path.is_file() || path.extension().is_some_and(|ending| ending == "toml") {
        return Err(Error::input(format!(
            "{} has no replies to fit to. Run `prelaunch probe SCENARIO`, and give the folder that it prints",
            samples.display()
        )));
    }
    let mut stored = Samples::read(&path)?.into_shown();
    read_by_latest_rules(&mut stored);
    let inputs = folder_inputs("fit", options, [("samples".to_owned(), hash_file(&path)?)].into());
    let finished = Session::reuse_or_run(options, "samples", &inputs, false, |session| {
        write_profiles(&stored, session)
    })?;
    for warning in finished.result.fits.iter().flat_map(|fit| &fit.warnings) {
        options.tell(Update::Warning(warning));
    }
    Ok(finished)
}

fn write_profiles(samples: &Samples, session: &Session<'_>) -> Result<Fit, Error> {
    let fits = Fits::of(samples, 0);
    let (mut profiles, mut lines) = (BTreeMap::new(), BTreeMap::new());
    for (arm, profile) in fits.arms.iter().zip(&fits.profiles) {
        let name = &arm.header.name;
        if arm.support.replies == 0 {
            return Err(Error::unfinished(format!(
                "none of the replies to `{name}` is valid, so there is nothing to fit"
            )));
        }
        let file = PathBuf::from(format!("{name}.toml"));
        let text = profile.to_toml();
        session.folder.write(&file, text.as_bytes())?;
        lines.insert(name.clone(), text.lines().count());
        profiles.insert(name.clone(), file);
    }
    let changes = session.cores.map(&Vec::from_iter(fits.pairs()), 0, |&pair, _| {
        let [baseline, variant] = pair.map(|at| &fits.arms[at].header.name);
        FitChange::new(variant, baseline, fits.joint.weight_changes(pair))
    });
    let mut fit = Fit::new(fits.vaults, fits.summaries(), profiles, changes);
    (fit.profile_lines, fit.fit_check, fit.habits) = (lines, fits.fit_check(), fits.habits());
    Ok(fit)
}
