//! The short hashes by which stored results know their inputs.

use std::path::Path;

use prelaunch_scenario::Experiment;

use crate::Error;

pub fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

/// Of JSON, since a stored hash must outlive changes to how the types are printed.
pub fn hash_experiment(experiment: &Experiment) -> String {
    let Experiment { primary, cohort, seeds, margins, max_invalid_rate } = experiment;
    hash(&serde_json::json!([primary, cohort, seeds, margins, max_invalid_rate]).to_string())
}

pub fn hash_file(path: &Path) -> Result<String, Error> {
    let hash =
        std::fs::File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
    Ok(hash.map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))?.to_hex()[..16]
        .to_owned())
}
