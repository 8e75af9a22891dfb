//! Fingerprints the sources that decide a run's results, so that two builds never share a result folder.

use std::path::Path;
use std::{fs, io};

const SOURCES: &[&str] = &[
    "../../agents/src",
    "../../contracts/artefacts",
    "../../contracts/src",
    "../analysis/src",
    "../chain/src",
    "../check/src",
    "../core/src",
    "../drive/src",
    "../engine/src",
    "../fit/src",
    "../llm/src",
    "../market/src",
    "../pool/src",
    "../project/src",
    "../scenario/src",
    "../stats/src",
    "../store/src",
    "../study/src",
    "../wire/src",
    "src",
];

fn main() -> io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    for folder in SOURCES {
        println!("cargo::rerun-if-changed={folder}");
        hash(Path::new(folder), &mut hasher)?;
    }
    println!("cargo::rustc-env=PRELAUNCH_BUILD={}", &hasher.finalize().to_hex()[..8]);
    Ok(())
}

fn hash(path: &Path, hasher: &mut blake3::Hasher) -> io::Result<()> {
    if path.is_file() {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, hasher))
}
