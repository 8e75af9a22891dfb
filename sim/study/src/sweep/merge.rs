//! Joins the shards of a sweep into the folder that one machine would have made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_project::{Error, Options, hash};
use prelaunch_results::{
    Contents, Damage, Finished, HasContents, Needed, PROBE_FILES, Rebuild, Shard, Sweep, SweepRun, VERSION,
    Valuation, reuse_or_make,
};
use prelaunch_store::{Inputs, StoreError, copy};

/// How many missing shards a message names.
const MOST_NAMED: usize = 50;

struct Part<'a> {
    folder: &'a Path,
    shard: Shard,
    sweep: Sweep,
}

pub fn merge(shards: &[PathBuf], out: &Path) -> Result<Finished<Sweep>, Error> {
    let parts = whole_set(shards)?;
    let mut result = parts[0].sweep.clone();
    result.shard = None;
    result.runs = parts.iter().flat_map(|part| part.sweep.runs.iter().cloned()).collect();
    result.runs.sort_by_key(|run| (run.setting, run.seed));
    result.model_calls = parts.iter().map(|part| part.sweep.model_calls).sum();
    result.cross_checked_runs = parts.iter().map(|part| part.sweep.cross_checked_runs).sum();
    for part in &parts {
        let settings = result.settings.iter_mut().zip(&part.sweep.settings);
        for (fit, its) in settings.filter_map(|(setting, its)| setting.fit.as_mut().zip(its.fit.as_ref())) {
            fit.refits = fit.refits.take().or_else(|| its.refits.clone());
        }
    }
    super::ranking::summarise(&mut result);

    let digests: String = result.runs.iter().filter_map(|run| run.digest.as_deref()).collect();
    let mut parts_of_inputs =
        BTreeMap::from([("sweep".to_owned(), result.id.clone()), ("runs".to_owned(), hash(&digests))]);
    // The same events give other returns under another valuation. Folders of the first one name none.
    if result.valuation != Valuation::Alone {
        parts_of_inputs.insert("valuation".to_owned(), result.valuation.to_string());
    }
    let inputs = Inputs { command: "merge".into(), version: VERSION.into(), parts: parts_of_inputs };
    reuse_or_make(
        out,
        &inputs,
        Contents::has_probe(parts[0].folder),
        &Options::default(),
        |folder, rebuild| Ok(copy_shards(&parts, folder.path(), rebuild).map(|()| result)?),
    )
}

fn copy_shards(parts: &[Part], out: &Path, rebuild: Option<&Rebuild<'_>>) -> Result<(), StoreError> {
    for part in parts {
        let places = part.sweep.runs.iter().map(|run| SweepRun::place(run.setting, run.seed));
        for place in places.filter(|place| rebuild.is_none_or(|rebuild| rebuild.kept_run(place).is_none())) {
            copy(&part.folder.join(&place), &out.join(&place))?;
        }
    }
    for name in PROBE_FILES.into_iter().filter(|name| parts[0].folder.join(name).is_file()) {
        copy(&parts[0].folder.join(name), &out.join(name))?;
    }
    Ok(())
}

/// The shards in their order, or else every reason why they do not make one sweep.
fn whole_set(folders: &[PathBuf]) -> Result<Vec<Part<'_>>, Error> {
    let (mut parts, mut faults) = (Vec::new(), Vec::new());
    for folder in folders {
        match read(folder) {
            Ok(part) => parts.push(part),
            Err(fault) => faults.push(fault),
        }
    }
    let probed = parts.iter().any(|part| Contents::has_probe(part.folder));
    let mut by_index: BTreeMap<usize, Part> = BTreeMap::new();
    if let Some(usual) = most_usual(&parts) {
        for part in parts {
            let name = format!("{} (shard {})", part.folder.display(), part.shard);
            if let Some(difference) = difference(&part.sweep, &usual) {
                faults.push(format!("{name} is foreign: {difference}"));
            } else if let Some(other) = by_index.get(&part.shard.index()) {
                faults.push(format!("{name} is doubled: {} is the same shard", other.folder.display()));
            } else {
                faults.extend(
                    unfinished(&part, probed).map(|reason| format!("{name} is unfinished: {reason}")),
                );
                by_index.insert(part.shard.index(), part);
            }
        }
        let count = usual.shard.map_or(0, Shard::count);
        let missing: Vec<usize> = (1..=count).filter(|index| !by_index.contains_key(index)).collect();
        faults
            .extend(missing.iter().take(MOST_NAMED).map(|index| format!("shard {index}/{count} is missing")));
        faults
            .extend((missing.len() > MOST_NAMED).then(|| format!("and {} more", missing.len() - MOST_NAMED)));
    }
    if faults.is_empty() && !by_index.is_empty() {
        return Ok(by_index.into_values().collect());
    }
    Err(Error::input(format!(
        "these folders do not make one sweep:\n  {}\nGive the folder of each finished shard, once",
        faults.join("\n  ")
    )))
}

fn read(folder: &Path) -> Result<Part<'_>, String> {
    let name = folder.display();
    if !folder.is_dir() {
        return Err(format!("{name} is not a folder"));
    }
    let sweep = Sweep::read(folder).map_err(|error| error.to_string())?.ok_or_else(|| {
        format!(
            "{name} is unfinished, or is no shard: it has no sweep.json. Run its command again to finish it"
        )
    })?;
    let shard = sweep.shard.ok_or_else(|| format!("{name} is foreign: it is a whole sweep, not a shard"))?;
    let expected = || sweep.slots().map(|(at, seed)| (sweep.settings[at].number, seed));
    let in_shape = !sweep.seeds.is_empty()
        && sweep.settings.iter().all(|setting| setting.values.len() == sweep.axes.len())
        && expected().eq(sweep.runs.iter().map(|run| (run.setting, run.seed)))
        && sweep.runs.iter().all(|run| run.folder == SweepRun::place(run.setting, run.seed));
    if !in_shape {
        return Err(format!("{name} is damaged: its sweep.json does not list the runs of shard {shard}"));
    }
    Ok(Part { folder, shard, sweep })
}

/// The odd one out is the foreign one, wherever it stands among the arguments. The earliest wins a tie.
fn most_usual(parts: &[Part]) -> Option<Sweep> {
    let kind = |part: &Part| (part.sweep.id.clone(), part.sweep.version.clone(), part.shard.count());
    let mut counts = BTreeMap::new();
    parts.iter().for_each(|part| *counts.entry(kind(part)).or_insert(0) += 1);
    parts.iter().rev().max_by_key(|part| counts[&kind(part)]).map(|part| part.sweep.clone())
}

fn difference(own: &Sweep, usual: &Sweep) -> Option<String> {
    let count = |sweep: &Sweep| sweep.shard.map_or(0, Shard::count);
    Some(if own.version != usual.version {
        format!("prelaunch {} made it, and {} the others", own.version, usual.version)
    } else if (&own.seeds, own.fresh_draws) != (&usual.seeds, usual.fresh_draws) {
        "it has other seeds".to_owned()
    } else if own.id != usual.id || own.axes != usual.axes || own.settings.len() != usual.settings.len() {
        "it has another scenario, grid, prompt or --set".to_owned()
    } else if count(own) != count(usual) {
        format!("the others are shards of {}", count(usual))
    } else if own.fits != usual.fits {
        "its agents were fitted to other replies. Probe once, and give every shard `samples_from`".to_owned()
    } else if own.chain != usual.chain {
        "it has another --chain".to_owned()
    } else {
        return None;
    })
}

/// `probed` says that the shards hold the files of a probe.
fn unfinished(part: &Part, probed: bool) -> Option<String> {
    if let Some((_, error)) = part.sweep.failures().next() {
        return Some(format!("{} of its runs failed ({error})", part.sweep.failures().count()));
    }
    let damage = part.sweep.contents().with_probe(probed).damage(part.folder, Needed::Everything);
    (!damage.is_empty()).then(|| {
        format!("{}. Copy the whole folder, or run its command again", Damage::list(&damage, Path::new("")))
    })
}
