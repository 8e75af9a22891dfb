//! The report of a probe.

pub mod differences;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;

use prelaunch_core::Span;
use prelaunch_fit::{Gradient, Measure, State};
use prelaunch_results::{ExampleReply, Probe, ProbedPrompt};
use prelaunch_words::figures::{Unit, count, grouped, shortened};
use prelaunch_words::glossary::{Glossary, label_title, worded};

use crate::chart::{Axis, Plot};
use crate::comparison::Diff;
use crate::page::{Block, Cell, Page, Section};
use crate::samples::{ABOUT_LABELS, Passage, Sample, Sampler};

const MOST_CALL_CHARS: usize = 200;

pub fn page(probe: &Probe) -> Page {
    let models: BTreeSet<&str> = probe.prompts.iter().map(|prompt| prompt.model.as_str()).collect();
    let glossary = Glossary(&probe.definitions);
    let mut lead = differences::findings(&probe.results, glossary);
    lead.push(Block::Note(format!(
        "The evidence is replies of {} in a simulated market. These are a few vaults' decisions: for what the whole \
         market would do, compare with `agent = \"fitted\"`.",
        Vec::from_iter(models).join(" and ")
    )));
    let paired = "Both prompts were asked at the same points. Paralysis is judged by itself, and the other rows as a family.";
    Page {
        kind: "probe",
        problem: probe.invalid_because(),
        title: probe.description.clone().unwrap_or_else(|| "A probe of prompts".to_owned()),
        facts: vec![
            count(probe.prompts.len(), "prompt"),
            count(probe.points, "poll"),
            count(probe.vaults, "vault"),
            format!("{} sent", count(probe.model_calls, "model call")),
        ],
        lead,
        sections: vec![
            Section::new(
                "Paired differences",
                paired,
                differences::rows(&probe.results, glossary, &differences::occurs),
            ),
            crate::habits::habits(&probe.habits),
            Section::new("What changed", "As rendered at the first point.", changes(probe)),
            rates(probe),
            sliders(probe),
            examples(probe),
        ],
        version: probe.version.clone(),
    }
}

fn changes(probe: &Probe) -> Vec<Block> {
    let text = |name: &str| {
        let prompt = probe.prompts.iter().find(|prompt| prompt.name == name);
        BTreeMap::from_iter(prompt.map(|prompt| ("Prompt".to_owned(), prompt.text.clone())))
    };
    let pairs = probe.results.iter().filter(|row| row.metric == Measure::Paralysis);
    pairs
        .flat_map(|row| {
            Diff::of_files([&row.baseline, &row.variant], &text(&row.baseline), &text(&row.variant))
        })
        .collect()
}

fn rates(probe: &Probe) -> Section {
    let row = |name: String, value: &dyn Fn(&ProbedPrompt) -> String| {
        [name].into_iter().chain(probe.prompts.iter().map(value)).collect::<Vec<_>>()
    };
    let mut rows = vec![row("Replies".to_owned(), &|prompt| grouped(prompt.rates.replies as u64))];
    let glossary = Glossary(&probe.definitions);
    let stored =
        BTreeSet::from_iter(probe.prompts.iter().flat_map(|prompt| prompt.rates.measures.keys().copied()));
    rows.extend(stored.into_iter().filter(|each| glossary.label_named(each.name()).is_none()).map(|each| {
        let term = glossary.measure(each);
        row(term.title(), &|prompt| term.unit.value(prompt.rates.get(each)))
    }));
    let states = State::ALL
        .iter()
        .filter(|state| probe.prompts.iter().any(|prompt| prompt.rates.states.contains_key(state)));
    rows.extend(states.map(|state| {
        row(format!("Paralysis at {state} points"), &|prompt| {
            let rates = prompt.rates.states.get(state);
            let replies = grouped(rates.map_or(0, |rates| rates.replies as u64));
            format!("{} of\u{a0}{replies}", Unit::Share.value(rates.and_then(|rates| rates.paralysis)))
        })
    }));
    Section::new("Rates", "", vec![Block::table(&header("", probe), 1, rows)])
}

fn sliders(probe: &Probe) -> Section {
    let blocks = probe.prompts.iter().flat_map(|prompt| {
        [
            Block::Heading(prompt.name.clone()),
            Block::Multiples(prompt.rates.sliders.iter().map(gradient).collect()),
        ]
    });
    let intro = "Whether the model still follows its owner: each line should rise with the level. A trend is unclear \
                 where the 95% interval of its slope holds zero.";
    Section::new("Sliders", intro, blocks.collect())
}

fn gradient(gradient: &Gradient) -> Plot {
    let y = Axis::around("Share", Unit::Share, [0.0, 1.0]);
    let title = format!("{}: {}", worded(gradient.slider.name()), gradient.trend);
    let slope = gradient.interval.map(|ends| format!(", {} for each level", Unit::Share.interval(ends)));
    let mut plot =
        Plot::new(title, Axis::levels(), y).captioned(gradient.response.clone() + &slope.unwrap_or_default());
    let points = zip(gradient.levels, gradient.replies);
    plot.dotted_line(
        points.map(|(share, replies)| Some((share?, format!("{} of {replies}", Unit::Share.value(share))))),
    );
    plot
}

fn examples(probe: &Probe) -> Section {
    let (mut sampler, mut folds, mut links) = (Sampler::default(), Vec::new(), BTreeMap::new());
    let glossary = Glossary(&probe.definitions);
    for (at, prompt) in probe.prompts.iter().enumerate() {
        sampler.allow((at + 1) as f64 / probe.prompts.len() as f64);
        folds.push(Block::Heading(prompt.name.clone()));
        let (labels, tools): (Vec<_>, Vec<_>) =
            prompt.examples.iter().partition(|(kind, _)| glossary.label_named(kind).is_some());
        for (kind, replies) in labels.into_iter().chain(tools) {
            let label = glossary.label_named(kind);
            let samples = replies.iter().map(|reply| example(reply, &mut sampler)).collect();
            let title = label.map_or_else(|| worded(kind), label_title);
            let (id, fold) = sampler.fold(if label.is_some() { "label" } else { "outcome" }, &title, samples);
            links.insert((at, kind.as_str()), id);
            folds.push(fold);
        }
    }
    let rows = glossary.labels().map(|label| {
        let rates = probe.prompts.iter().enumerate().map(|(at, prompt)| {
            let rate = prompt
                .rates
                .measures
                .iter()
                .find(|(it, _)| it.name() == label.name())
                .and_then(|(_, rate)| *rate);
            Cell { link: links.get(&(at, label.name())).cloned(), ..Unit::Share.value(rate).into() }
        });
        [label_title(label).into()].into_iter().chain(rates).collect::<Vec<Cell>>()
    });
    let table = Block::table(&header("Label", probe), 1, rows);
    let judged =
        |judge| format!("The labels are model-labelled, by {judge}. Click a rate for the replies behind it.");
    let intro = probe.judge.as_ref().map_or(ABOUT_LABELS.to_owned(), judged);
    Section::new("In the model's words", intro, [table].into_iter().chain(folds).collect())
}

fn example(reply: &ExampleReply, sampler: &mut Sampler) -> Block {
    let prompt = vec![sampler.message("The prompt", &reply.prompt)];
    let steps = vec![
        ("Prompt", prompt),
        ("Reasoning", sampler.quote(reply.reasoning.as_deref())),
        ("Call", vec![Passage::Told { text: shortened(&reply.call, MOST_CALL_CHARS) }]),
        ("Words", sampler.quote(reply.content.as_deref())),
    ];
    Block::Sample(Sample {
        title: format!("{} at {}", reply.vault, Span(reply.time)),
        badges: Vec::new(),
        steps,
    })
}

fn header<'a>(first: &'a str, probe: &'a Probe) -> Vec<&'a str> {
    [first].into_iter().chain(probe.prompts.iter().map(|prompt| prompt.name.as_str())).collect()
}
