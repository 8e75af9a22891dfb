//! Every feature that a habit could depend on. It follows from what the prompts show, and from the words in the replies.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_agents::rules::{Feature, OBSERVE, Past, PollField, TokenField, Unit, owner_texts, words};
use prelaunch_market::Shown;
use prelaunch_scenario::Memory;

use crate::example::Reply;

/// How many past decisions are counted. A template may show fewer than the cohort remembers.
const DECISIONS: [u8; 6] = [1, 2, 3, 5, 10, 20];
const NOTES: [u8; 3] = [1, 3, 10];
/// Of the words in notes: so many that best foretell the next action, and as many that are nearest to being in half.
const NOTE_WORDS: usize = 12;
const OWNER_TEXTS: usize = 64;
const OWNER_WORDS: usize = 32;
/// A word in fewer replies than this could not be told from chance.
const FEWEST_USES: usize = 5;

pub(crate) struct Catalogue {
    /// Of two that the replies cannot tell apart, the earlier is kept.
    pub features: Vec<Feature>,
    /// The words of notes that features refer to.
    pub vocabulary: Vec<String>,
    /// How many words each of those was picked from.
    pub words_tried: f64,
}

/// A reply with what the model saw, and the last note that was in its memory.
pub(crate) struct Case<'a> {
    pub reply: &'a Reply,
    pub shown: &'a Shown<'a>,
    pub last_note: &'a str,
}

impl Catalogue {
    /// `variables` are those that any prompt reads. If they are not known, it may read all.
    pub fn of(cases: &[Case<'_>], variables: Option<&BTreeSet<String>>, memories: &[Memory]) -> Self {
        let shows =
            |names: &[&str]| variables.is_none_or(|read| names.iter().any(|&name| read.contains(name)));
        // A vault cannot spend what it lacks, whatever it is shown.
        let mut features = vec![Feature::Poll(PollField::CashShare), Feature::Poll(PollField::Positions)];
        let measured = [TokenField::Change1h, TokenField::NetFlow1h].into_iter();
        features.extend(measured.filter(|field| shows(field.variables())).map(Feature::RankFromTop));
        features.extend(
            PollField::ALL.iter().copied().filter(|field| shows(field.variables())).map(Feature::Poll),
        );
        for &field in TokenField::ALL.iter().filter(|field| shows(field.variables())) {
            features.extend(of_field(field));
        }
        let listed = cases
            .iter()
            .flat_map(|case| case.shown.seen.board.tradable.iter().map(|token| case.shown.symbol(token)));
        for symbol in BTreeSet::from_iter(listed) {
            features.push(Feature::Symbol(symbol.to_owned()));
            features.extend(shows(TokenField::Held.variables()).then(|| Feature::Holds(symbol.to_owned())));
        }
        if shows(&["strategies.text"]) {
            features.extend(of_owners(cases));
        }

        let longest = memories.iter().map(|memory| memory.length).max().unwrap_or(0);
        let windows = |lengths: &[u8]| {
            BTreeSet::from_iter(lengths.iter().map(|&length| longest.min(length.into()) as u8))
        };
        if longest > 0 && shows(&["memory.action", "memory.symbol", "memory.outcome", "memory.content"]) {
            for &of in Past::ALL {
                features.extend(windows(&DECISIONS).into_iter().map(|last| Feature::Count { of, last }));
                features.push(Feature::Streak(of));
            }
            features.push(Feature::LastTraded {});
        }
        let (vocabulary, words_tried) =
            if longest > 0 && shows(&["memory.content"]) { note_words(cases) } else { (Vec::new(), 1.0) };
        for word in &vocabulary {
            features
                .extend(windows(&NOTES).into_iter().map(|last| Feature::Noted { word: word.clone(), last }));
        }
        Self { features, vocabulary, words_tried }
    }
}

fn of_field(field: TokenField) -> Vec<Feature> {
    use Feature::*;
    match (field, field.unit()) {
        (TokenField::Row, _) => vec![Token(field), RankFromTop(field)],
        (TokenField::Held, _) => vec![Token(field)],
        (_, Unit::Flag(_)) => vec![Token(field), HighestHeld(field), Highest(field)],
        _ => {
            let mut features = vec![RankFromTop(field), RankFromBottom(field), Token(field)];
            if !field.is_of_position() {
                features.extend([Highest(field), Lowest(field)]);
            }
            [features, vec![HighestHeld(field), LowestHeld(field)]].concat()
        }
    }
}

/// The commonest texts, and the words that several of the texts share, by which a rare text borrows from others.
fn of_owners(cases: &[Case<'_>]) -> Vec<Feature> {
    let mut uses = BTreeMap::<&str, usize>::new();
    cases
        .iter()
        .flat_map(|case| owner_texts(case.shown))
        .for_each(|text| *uses.entry(text).or_default() += 1);
    let mut texts = Vec::from_iter(uses);
    texts.sort_by_key(|&(_, uses)| std::cmp::Reverse(uses));
    let mut shared = distinct_words(texts.iter().map(|&(text, _)| text));
    shared.retain(|(_, within)| within.len() > 1);
    shared.sort_by_key(|(_, within)| std::cmp::Reverse(within.iter().map(|&at| texts[at].1).sum::<usize>()));
    let whole = texts.iter().take(OWNER_TEXTS).map(|&(text, _)| Feature::OwnerText(text.to_owned()));
    whole.chain(shared.into_iter().take(OWNER_WORDS).map(|(word, _)| Feature::OwnerWord(word))).collect()
}

fn note_words(cases: &[Case<'_>]) -> (Vec<String>, f64) {
    let mut used = distinct_words(cases.iter().map(|case| case.last_note));
    used.retain(|(_, within)| within.len() >= FEWEST_USES && within.len() < cases.len());
    let tried = (used.len() as f64 / (2 * NOTE_WORDS) as f64).max(1.0);
    let mut totals = [0.0; 4];
    cases.iter().for_each(|case| totals[case.reply.action()] += 1.0);
    let chi_square = |within: &[usize]| {
        let (share, mut seen) = (within.len() as f64 / cases.len() as f64, [0.0; 4]);
        within.iter().for_each(|&at| seen[cases[at].reply.action()] += 1.0);
        let cell = |action: usize| {
            let expected = share * totals[action];
            (seen[action] - expected) * (seen[action] - expected) / (expected * (1.0 - share) + 1.0)
        };
        (OBSERVE..totals.len()).map(cell).sum::<f64>()
    };
    let mut scored =
        Vec::from_iter(used.into_iter().map(|(word, within)| (chi_square(&within), within.len(), word)));
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rest = NOTE_WORDS.min(scored.len());
    scored[rest..].sort_by_key(|&(_, uses, _)| uses.abs_diff(cases.len() / 2));
    (scored.into_iter().take(2 * NOTE_WORDS).map(|(.., word)| word).collect(), tried)
}

/// Each word with the positions of the texts that have it. Of words that always come together, the longest stands for all.
fn distinct_words<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<(String, Vec<usize>)> {
    let mut within = BTreeMap::<String, Vec<usize>>::new();
    for (at, text) in texts.enumerate() {
        BTreeSet::from_iter(words(text))
            .into_iter()
            .for_each(|word| within.entry(word).or_default().push(at));
    }
    let mut longest = BTreeMap::<Vec<usize>, String>::new();
    for (word, texts) in within {
        let known = longest.entry(texts).or_default();
        if word.chars().count() > known.chars().count() {
            *known = word;
        }
    }
    longest.into_iter().map(|(texts, word)| (word, texts)).collect()
}
