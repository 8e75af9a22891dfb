//! Judges a scenario's `[[gate]]` entries on the runs of an experiment.

use prelaunch_analysis::Arm;
use prelaunch_core::Metric;
use prelaunch_results::{Estimate, GateResult, GateVerdict};
use prelaunch_scenario::{Gate, Study};
use prelaunch_stats::Spread;

/// `arms` lie beside the study's variants, and so do `faults`, which say why an arm cannot be trusted.
pub(crate) fn judge_gates(
    study: &Study,
    arms: &[Arm],
    faults: &[Option<String>],
    spread: Spread,
) -> Vec<GateResult> {
    let judge = |gate: &Gate, variant: &str| {
        let measured = samples(gate, variant, arms, faults).map(|samples| Estimate::of(&samples, spread));
        let mut result = GateResult::new(gate, variant, measured.clone().ok().flatten());
        if result.verdict == GateVerdict::Undecided {
            result.advice =
                Some(measured.err().unwrap_or_else(|| to_settle(result.interval, spread).to_owned()));
        }
        result
    };
    let each = study
        .gates
        .iter()
        .flat_map(|gate| gated_variants(gate, study).into_iter().map(move |name| (gate, name)));
    each.map(|(gate, variant)| judge(gate, variant)).collect()
}

/// For a command that would otherwise pass over such a gate in silence.
pub(crate) fn idle_gate_warning(study: &Study) -> Option<String> {
    let gate = study.gates.iter().find(|gate| gated_variants(gate, study).is_empty())?;
    Some(format!(
        "the gate on {} limits a change to the baseline, which only `check --against` judges",
        gate.metric
    ))
}

/// The variants that a gate judges. A limit on a change has none where the baseline is alone.
pub fn gated_variants<'a>(gate: &'a Gate, study: &'a Study) -> Vec<&'a str> {
    let (baseline, others) = (study.baseline().name.as_str(), &study.variants[1..]);
    let named: Vec<&str> = match &gate.variant {
        Some(name) => vec![name],
        None if others.is_empty() => vec![baseline],
        None => others.iter().map(|variant| variant.name.as_str()).collect(),
    };
    named.into_iter().filter(|&name| name != baseline || !gate.bound.is_on_change()).collect()
}

/// One number for each seed, or why there is none to trust.
fn samples(gate: &Gate, variant: &str, arms: &[Arm], faults: &[Option<String>]) -> Result<Vec<f64>, String> {
    let trusted = |at: usize| faults[at].clone().map_or_else(|| values(gate, &arms[at]), Err);
    let at = arms.iter().position(|arm| arm.name == variant);
    let own = trusted(at.ok_or_else(|| format!("the scenario has no variant `{variant}`"))?)?;
    if !gate.bound.is_on_change() {
        return Ok(own);
    }
    Ok(own.iter().zip(trusted(0)?).map(|(own, baseline)| own - baseline).collect())
}

fn values(gate: &Gate, arm: &Arm) -> Result<Vec<f64>, String> {
    let name = arm.name;
    let value = |run: &&prelaunch_analysis::Measures| {
        let metrics = run
            .scope(gate.cohort.as_deref(), gate.window.as_deref())
            .ok_or_else(|| format!("`{name}` lacks the gate's cohort or window"))?;
        // A count of nothing is 0, which would keep any upper limit. This rate is null just when nobody decided.
        metrics
            .get(Metric::InvalidRate)
            .ok_or_else(|| format!("no vault decided there in a run of `{name}`"))?;
        metrics.get(gate.metric).ok_or_else(|| {
            format!("it has no value in a run of `{name}`; every run needs enough of what this metric counts")
        })
    };
    arm.runs.iter().flatten().map(value).collect()
}

fn to_settle(interval: Option<[f64; 2]>, spread: Spread) -> &'static str {
    match (interval, spread) {
        (None, _) => "an interval needs at least 2 seeds",
        (_, Spread::OverSeeds) => {
            "the limit lies inside the interval; four times the seeds would halve its width"
        }
        (_, Spread::OverRefits) => {
            "the limit lies inside the interval; four times the replies would halve its width"
        }
    }
}
