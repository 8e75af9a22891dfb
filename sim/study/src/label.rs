//! Labelling stored runs again, by today's rules and by a judge.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use prelaunch_agents::{is_readable, labels};
use prelaunch_core::{Answer, Metric};
use prelaunch_drive::Session;
use prelaunch_llm::Identity;
use prelaunch_project::{Error, Judge, Options, Update, hash};
use prelaunch_results::{
    Document, Finished, LabelTally, Labelling, NOTES, OwnLabels, SCENARIO, StoredRun, VERSION,
    has_model_decisions, policy_of, unreadable_notes,
};
use prelaunch_scenario::{ApiKind, Model, Study};
use prelaunch_store::Inputs;

use crate::judge::{Case, judged_labels};
use crate::stored_runs::finished_runs;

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

fn label_runs(
    runs: &[StoredRun],
    judge: Option<&Arc<Judge>>,
    session: &Session<'_>,
) -> Result<Labelling, Error> {
    session.options.tell(Update::Stage { name: "labelling", steps: runs.len() as u64 });
    let header = serde_json::json!({"format": Labelling::FORMAT, "kind": "prelaunch-notes"});
    let mut labeller = Labeller {
        judge,
        session,
        variants: BTreeMap::new(),
        notes: format!("{header}\n"),
        readable: [0; 2],
    };
    for run in runs {
        labeller.run(run)?;
        session.options.tell(Update::Advanced(1));
    }
    let [unread, read] = labeller.readable.map(f64::from);
    let warning = unreadable_notes("these runs", unread / (unread + read));
    warning.iter().for_each(|warning| session.options.tell(Update::Warning(warning)));
    session.folder.write(Path::new(NOTES), labeller.notes.as_bytes())?;
    let judge = judge.map(|judge| judge.model.name.clone());
    Ok(Labelling::new(judge, runs.len(), session.calls_sent(), &labeller.variants))
}

/// At least one.
fn worded_runs(folder: &Path, options: &Options) -> Result<Vec<StoredRun>, Error> {
    let mut runs = finished_runs(folder, "labelled", options)?;
    runs.retain(|run| has_model_decisions(&run.scenario));
    if runs.is_empty() {
        return Err(Error::input(format!(
            "{} has no notes to label: only cohorts with `agent = \"llm\"` write any",
            folder.display()
        )));
    }
    runs.iter().try_for_each(StoredRun::require_every_decision).map(|()| runs)
}

fn label_inputs(runs: &[StoredRun], judge: Option<&Arc<Judge>>) -> Inputs {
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
    judge: Option<&'a Arc<Judge>>,
    session: &'a Session<'a>,
    variants: BTreeMap<String, LabelTally>,
    notes: String,
    /// The notes whose script the rules cannot read, and those whose script they can.
    readable: [u32; 2],
}

impl Labeller<'_> {
    fn run(&mut self, run: &StoredRun) -> Result<(), Error> {
        let (own, mut replay) = (OwnLabels::open(run)?, run.replay()?);
        let (mut cases, mut given) = (Vec::new(), Vec::new());
        while let Some((decision, _)) = replay.next_decision()? {
            let Some(policy) = policy_of(&own.setup, &decision) else { continue };
            let snapshot = replay.world().snapshot(decision.vault, decision.number);
            let identity = policy.identity(&snapshot, run.scenario.seed, run.scenario.decision_stream);
            let answer = Answer { action: decision.action, words: decision.words };
            let labels = own.of(&policy, &answer, &snapshot, decision.outcome.name())?;
            let tally = self.variants.entry(run.summary.variant.clone()).or_default();
            labels.iter().for_each(|&(label, is_given)| tally.record_own(label, is_given));
            given.push(
                labels.iter().filter(|(_, is)| *is == Some(true)).map(|(label, _)| label.metric).collect(),
            );
            is_readable(&answer).into_iter().for_each(|is| self.readable[usize::from(is)] += 1);
            cases.push(Case::new(&policy, answer, &snapshot, identity)?);
            if cases.len() == BATCH {
                self.label(&run.summary.variant, &std::mem::take(&mut cases), &std::mem::take(&mut given))?;
            }
        }
        self.label(&run.summary.variant, &cases, &given)
    }

    /// `own` has those of the scenario's own labels that each case got.
    fn label(&mut self, variant: &str, cases: &[Case], own: &[Vec<Metric>]) -> Result<(), Error> {
        let client = &self.session.client;
        let judged =
            self.judge.map_or(Ok(vec![None; cases.len()]), |judge| judged_labels(judge, cases, client))?;
        self.session.options.tell(Update::Calls(client.calls_sent()));
        let tally = self.variants.entry(variant.to_owned()).or_default();
        for ((case, judged), own) in cases.iter().zip(judged).zip(own) {
            let (action, ruled) = (
                &case.answer.action,
                case.possible(labels(&case.answer, &case.prompt_text, case.harvest_candidate)),
            );
            tally.record(action, &ruled, judged.as_deref(), case.prompt_is_known);
            let Identity { seed, vault, number, .. } = &case.identity;
            let line = serde_json::json!({
                "variant": variant, "seed": seed, "vault": vault, "number": number, "tool": action.tool(),
                "content": case.answer.words.as_ref().map(|words| &words.content), "rules": ruled, "judge": judged,
                "own": own,
            });
            self.notes += &format!("{line}\n");
        }
        Ok(())
    }
}
