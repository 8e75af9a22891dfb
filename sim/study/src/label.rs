//! Labelling stored runs again, by today's rules and by a judge.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_agents::labels;
use prelaunch_core::Answer;
use prelaunch_drive::Session;
use prelaunch_llm::Identity;
use prelaunch_project::{Error, Options, Update, hash, shell_quote};
use prelaunch_results::{
    Damage, Document, Finished, LabelTally, Labelling, NOTES, Needed, RUNS, SCENARIO, SUMMARY, StoredRun,
    VERSION, has_model_decisions, policy_of, stored_contents,
};
use prelaunch_scenario::{ApiKind, Model, Study, Trace};
use prelaunch_store::Inputs;

use crate::judge::{Case, Judge};

/// Cases in memory at once, each with a whole prompt.
const BATCH: usize = 2048;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LabelQuery {
    /// A model of the stored scenario, or one that [`Options::sets`] adds to it.
    pub judge: Option<String>,
}

pub fn label(folder: &Path, query: &LabelQuery, options: &Options) -> Result<Finished<Labelling>, Error> {
    let runs = worded_runs(folder, options)?;
    let study = Study::load(&runs[0].folder.join(SCENARIO), &options.sets)?;
    let judge =
        query.judge.as_ref().map(|name| Judge::named(name, &study.baseline().scenario)).transpose()?;
    let inputs = label_inputs(&runs, judge.as_ref());
    let name =
        format!("{}-{}", query.judge.as_deref().unwrap_or("rules"), &hash(&format!("{inputs:?}"))[..8]);
    let out = options.out.clone().unwrap_or_else(|| folder.join("labels").join(name));
    let mut options = options.clone();
    options.out = Some(out);
    Session::reuse_or_run(&options, "", &inputs, false, |session| label_runs(&runs, judge.as_ref(), session))
}

fn label_runs(runs: &[StoredRun], judge: Option<&Judge>, session: &Session<'_>) -> Result<Labelling, Error> {
    session.options.tell(Update::Stage { name: "labelling", steps: runs.len() as u64 });
    let header = serde_json::json!({"format": Labelling::FORMAT, "kind": "prelaunch-notes"});
    let mut labeller = Labeller { judge, session, variants: BTreeMap::new(), notes: format!("{header}\n") };
    for run in runs {
        labeller.run(run)?;
        session.options.tell(Update::Advanced(1));
    }
    session.folder.write(Path::new(NOTES), labeller.notes.as_bytes())?;
    let judge = judge.map(|judge| judge.model.name.clone());
    Ok(Labelling::new(judge, runs.len(), session.calls_sent(), &labeller.variants))
}

/// At least one.
fn worded_runs(folder: &Path, options: &Options) -> Result<Vec<StoredRun>, Error> {
    let contents = stored_contents(folder)?;
    if let Some(contents) = &contents {
        Damage::refuse(&contents.damage(folder, Needed::Summary), folder, "labelled")?;
    }
    let mut found = finished_within(&folder.join(RUNS));
    if !found.is_empty() && contents.is_none_or(|contents| contents.failure.is_some()) {
        options.tell(Update::Warning(&format!(
            "{} holds no finished result, so only {} of its runs are labelled. Run its command again to finish it",
            folder.display(),
            found.len()
        )));
    }
    if found.is_empty() {
        found.push(folder.to_owned());
    }
    let mut runs = found.iter().map(|folder| StoredRun::open(folder)).collect::<Result<Vec<_>, _>>()?;
    runs.retain(|run| has_model_decisions(&run.scenario));
    if runs.is_empty() {
        return Err(Error::input(format!(
            "{} has no notes to label: only cohorts with `agent = \"llm\"` write any",
            folder.display()
        )));
    }
    if let Some(run) = runs.iter().find(|run| run.scenario.trace != Trace::Full) {
        return Err(Error::input(format!(
            "{} did not keep every decision. To repeat it with them, at no cost: prelaunch run {} --set trace=full",
            run.folder.display(),
            shell_quote(&run.folder.join(SCENARIO).to_string_lossy())
        )));
    }
    Ok(runs)
}

fn finished_within(folder: &Path) -> Vec<PathBuf> {
    if folder.join(SUMMARY).is_file() {
        return vec![folder.to_owned()];
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect();
    folders.sort();
    folders.iter().flat_map(|folder| finished_within(folder)).collect()
}

fn label_inputs(runs: &[StoredRun], judge: Option<&Judge>) -> Inputs {
    let digests: String = runs.iter().map(|run| run.summary.digest.as_str()).collect();
    let mut parts = BTreeMap::from([("runs".to_owned(), hash(&digests))]);
    if let Some(judge) = judge {
        let Model { name, revision, reply, max_tokens, token_limit_field, temperature, top_p, extra, .. } =
            &judge.model;
        let asked = serde_json::json!([
            name,
            revision,
            reply,
            max_tokens,
            token_limit_field,
            temperature,
            top_p,
            extra
        ]);
        let Model { api, omit, .. } = &judge.model;
        let later =
            (*api != ApiKind::Chat || !omit.is_empty()).then(|| serde_json::json!([api, omit]).to_string());
        parts.insert("judge".to_owned(), hash(&format!("{asked}{}", later.unwrap_or_default())));
    }
    Inputs { command: "label".to_owned(), version: VERSION.to_owned(), parts }
}

struct Labeller<'a> {
    judge: Option<&'a Judge>,
    session: &'a Session<'a>,
    variants: BTreeMap<String, LabelTally>,
    notes: String,
}

impl Labeller<'_> {
    fn run(&mut self, run: &StoredRun) -> Result<(), Error> {
        let (setup, mut replay, mut cases) = (run.setup()?, run.replay()?, Vec::new());
        while let Some((decision, _)) = replay.next_decision()? {
            let Some(policy) = policy_of(&setup, &decision) else { continue };
            let snapshot = replay.world().snapshot(decision.vault, decision.number);
            let (seed, decision_stream) = (run.scenario.seed, run.scenario.decision_stream);
            let identity =
                Identity { seed, decision_stream, vault: snapshot.vault.clone(), number: decision.number };
            let answer = Answer { action: decision.action, words: decision.words };
            cases.push(Case::new(&policy, answer, &snapshot, identity)?);
            if cases.len() == BATCH {
                self.label(&run.summary.variant, &std::mem::take(&mut cases))?;
            }
        }
        self.label(&run.summary.variant, &cases)
    }

    fn label(&mut self, variant: &str, cases: &[Case]) -> Result<(), Error> {
        let client = &self.session.client;
        let judged = self.judge.map_or(Ok(vec![None; cases.len()]), |judge| judge.labels(cases, client))?;
        self.session.options.tell(Update::Calls(client.calls_sent()));
        let tally = self.variants.entry(variant.to_owned()).or_default();
        for (case, judged) in cases.iter().zip(judged) {
            let (action, ruled) = (
                &case.answer.action,
                case.possible(labels(&case.answer, &case.prompt_text, case.harvest_candidate)),
            );
            tally.record(action, &ruled, judged.as_deref(), case.prompt_is_known);
            let Identity { seed, vault, number, .. } = &case.identity;
            let line = serde_json::json!({
                "variant": variant, "seed": seed, "vault": vault, "number": number, "tool": action.tool(),
                "content": case.answer.words.as_ref().map(|words| &words.content), "rules": ruled, "judge": judged,
            });
            self.notes += &format!("{line}\n");
        }
        Ok(())
    }
}
