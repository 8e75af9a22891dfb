//! How the vaults of each owner's text, and of each group of texts, behaved in a run.

use prelaunch_analysis::StrategyMeasures;
use prelaunch_core::Metric;
use prelaunch_results::Summary;
use prelaunch_words::figures::{count, grouped, shortened};
use prelaunch_words::glossary::Glossary;

use crate::page::{Block, Section};

const SHOWN: [Metric; 3] = [Metric::Paralysis, Metric::CapitalDeployment, Metric::MedianReturn];
const MOST_ROWS: usize = 200;
const MOST_TEXT_CHARS: usize = 300;

pub fn strategies(summary: &Summary) -> Section {
    let (texts, groups) = (&summary.measures.strategies, &summary.measures.strategy_groups);
    let mut blocks = Vec::from_iter(table("Group", groups, summary));
    blocks.extend(table("Text", texts, summary).map(|table| {
        let first =
            if texts.len() > MOST_ROWS { format!("The first {MOST_ROWS} of ") } else { String::new() };
        Block::fold(format!("{first}{}", count(texts.len(), "text")), vec![table])
    }));
    let intro = "The vaults that share an owner's text, those with the most vaults first. A surrogate reads no text, so its rows differ only by luck.";
    Section::new("Owners' strategies", intro, blocks)
}

fn table(kind: &str, rows: &[StrategyMeasures], summary: &Summary) -> Option<Block> {
    let metrics = SHOWN.into_iter().chain(summary.definitions.iter().map(|own| own.metric));
    let terms = Vec::from_iter(metrics.map(|metric| (metric, Glossary(&summary.definitions).term(metric))));
    let titles = Vec::from_iter(terms.iter().map(|(_, term)| term.title()));
    let header =
        Vec::from_iter([kind, "Cohort", "Vaults"].into_iter().chain(titles.iter().map(String::as_str)));
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| std::cmp::Reverse(row.vaults));
    let cells = |row: &&StrategyMeasures| {
        let name =
            shortened(row.text.as_ref().or(row.group.as_ref()).map_or("", String::as_str), MOST_TEXT_CHARS);
        let values = terms.iter().map(|(metric, term)| term.unit.value(row.metrics.get(*metric)));
        Vec::from_iter([name, row.cohort.clone(), grouped(row.vaults.into())].into_iter().chain(values))
    };
    (!rows.is_empty()).then(|| Block::table(&header, 2, rows.iter().take(MOST_ROWS).map(cells)))
}
