//! What a result's folder has lost since its command finished.

use std::collections::BTreeSet;
use std::path::Path;

use prelaunch_results::{Contents, Damage, Needed, StoredResult};
use prelaunch_words::figures::count;

/// Prose, for the top of the page.
pub fn problem(result: &StoredResult, folder: &Path) -> Option<String> {
    let contents = result.contents().with_probe(Contents::has_probe(folder));
    let damage = contents.damage(folder, Needed::Everything);
    let runs: BTreeSet<_> = damage.iter().filter_map(|damage| damage.run.as_ref()).collect();
    let what = match result {
        _ if damage.is_empty() => return None,
        StoredResult::Comparison(_) | StoredResult::Sweep(_) if !runs.is_empty() => {
            format!("Runs are missing or damaged, {} of {}", runs.len(), count(contents.runs.len(), "run"))
        }
        _ => "Files are missing or damaged".to_owned(),
    };
    Some(format!(
        "{what}: {}. The figures were computed before that, but charts and samples may be left out. Run its \
         command again to rebuild what is lost.",
        Damage::list(&damage, Path::new(""))
    ))
}
