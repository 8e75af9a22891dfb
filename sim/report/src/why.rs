//! The report of `why`.

use prelaunch_core::Span;
use prelaunch_fit::QuotedReply;
use prelaunch_results::{Change, Finding, Together, TogetherKind, Why};
use prelaunch_words::figures::{count, grouped, shortened};
use prelaunch_words::glossary::capitalised;

use crate::chart::{IntervalRow, Intervals};
use crate::page::{self, Badge, Block, Page, Section, Tone};

const MOST_CHARS: usize = 1_000;

pub fn page(why: &Why) -> Page {
    let [before, after] = why.unit().values(why.means);
    let (badge, tone) = match why.finding {
        Finding::Found => ("found", Tone::Firm),
        Finding::CannotTell => ("cannot tell", Tone::Open),
        _ => ("no difference shown", Tone::Open),
    };
    let detail = format!("It is {before} with `{}`, and {after} with `{}`.", why.baseline, why.variant);
    let mut lead = vec![Block::Finding(page::Finding::of(Badge::new(badge, tone), &why.conclusion, &detail))];
    lead.extend(why.named().iter().map(|change| {
        Block::Quote(format!("{}: {}", capitalised(change.kind.name()), shortened(&change.text, MOST_CHARS)))
    }));
    lead.push(Block::Note(format!("Measured in the model's replies: {}.", why.measured)));
    lead.extend(why.warnings.iter().cloned().map(Block::Warning));
    let header = ["Change", "Undone", "Lower · no effect · higher", "Effect, interval"];
    let effects =
        Intervals::of_effects(header, why.changes.iter().map(|change| estimate(change, why)).collect());
    let intro = "An effect is the metric with the change, less the metric with it undone, at the same polls. The intervals \
                 are wide enough to hold together 95% of the time.";
    Page {
        kind: "why",
        problem: None,
        title: format!("Which change in {} moves {}?", why.variant, why.metric),
        facts: vec![
            count(why.changes.len(), "change"),
            count(why.points, "poll"),
            format!("{} replies", grouped(why.replies as u64)),
            format!("{} sent", count(why.model_calls, "model call")),
            format!("in the cohort {}", why.cohort),
        ],
        lead,
        sections: vec![
            Section::new("Changes", intro, vec![Block::Intervals(effects)]),
            Section::new(
                "Pairs of changes",
                "",
                why.together.iter().flat_map(|pair| together(pair, why)).collect(),
            ),
            Section::new(
                "Paired replies",
                "Each pair answers the same poll.",
                why.named().into_iter().flat_map(replies).collect(),
            ),
        ],
        version: why.version.clone(),
    }
}

fn estimate(change: &Change, why: &Why) -> IntervalRow {
    let verdict = change.is_cause().then(|| Badge::new(change.verdict, Tone::Firm));
    IntervalRow {
        name: capitalised(change.kind.name()),
        note: shortened(&change.text, MOST_CHARS),
        badges: Vec::from_iter(verdict),
        context: if change.undone_alone { "by itself" } else { "along with others" }.to_owned(),
        value: change.effect,
        interval: change.interval,
        firm: change.is_cause(),
        unit: why.unit(),
    }
}

fn together(pair: &Together, why: &Why) -> Vec<Block> {
    let (effect, interval) = why.unit().estimate(Some(pair.effect.mean), pair.effect.interval);
    let how =
        if pair.kind == TogetherKind::OnlyTogether { "act only together" } else { "stand in for each other" };
    let quotes = pair.changes.iter().map(|text| Block::Quote(shortened(text, MOST_CHARS)));
    [Block::Text(format!("These {how}. Both against neither: {effect} ({interval})."))]
        .into_iter()
        .chain(quotes)
        .collect()
}

fn replies(change: &Change) -> Vec<Block> {
    let row = |(prompt, reply): (&str, &QuotedReply)| {
        let note = shortened(reply.content.as_deref().unwrap_or_default(), MOST_CHARS);
        [
            format!("{} at {}", reply.vault, Span(reply.time)),
            prompt.to_owned(),
            shortened(&reply.call, MOST_CHARS),
            note,
        ]
    };
    let rows =
        change.replies.iter().flat_map(|pair| [("Undone", &pair.without), ("With it", &pair.with)].map(row));
    let blocks = [
        Block::Quote(shortened(&change.text, MOST_CHARS)),
        Block::table(&["Poll", "Change", "Call", "Note"], 4, rows),
    ];
    blocks.into_iter().filter(|_| !change.replies.is_empty()).collect()
}
