//! `fit`: from a probe's replies to profiles, with no model call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_drive::Session;
use prelaunch_fit::weight_changes;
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
    let mut stored = Samples::read(&path)?;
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
    let fits = Fits::of(samples, &session.cores);
    let (mut profiles, mut lines) = (BTreeMap::new(), BTreeMap::new());
    for arm in &fits.arms {
        let name = &arm.header.name;
        if arm.examples.is_empty() {
            return Err(Error::unfinished(format!(
                "none of the replies to `{name}` is valid, so there is nothing to fit"
            )));
        }
        let file = PathBuf::from(format!("{name}.toml"));
        let text = arm.profile(&|_| 1.0).to_toml();
        session.folder.write(&file, text.as_bytes())?;
        lines.insert(name.clone(), text.lines().count());
        profiles.insert(name.clone(), file);
    }
    let changes = session.cores.map(&Vec::from_iter(fits.pairs()), 0, |pair @ [baseline, variant], _| {
        let weights = weight_changes(pair.map(|arm| (arm.examples.as_slice(), arm.targets())), fits.vaults);
        FitChange::new(&variant.header.name, &baseline.header.name, weights)
    });
    let mut fit = Fit::new(fits.vaults, fits.summaries(), profiles, changes);
    fit.profile_lines = lines;
    Ok(fit)
}
