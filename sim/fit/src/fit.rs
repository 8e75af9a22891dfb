//! From every prompt's examples to a profile for each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use prelaunch_agents::Profile;
use prelaunch_agents::rules::{Feature, IMPOSSIBLE, NoteRules, Recent, Rule, Rules, TradeRules, View};
use prelaunch_core::{Rejection, Side};
use prelaunch_market::Shown;
use prelaunch_scenario::Memory;
use prelaunch_stats::weighted_mean;

use crate::catalogue::{Case, Catalogue};
use crate::choices::{Choice, Kind, Material, free_size, is_followed};
use crate::example::{Reply, Response};
use crate::logit::Term;
use crate::resample::{CloseCall, bootstrap_counts, close_calls, refit};
use crate::sampled::{Ranges, ranges};
use crate::search::{Model, Search};
use crate::sizes::SizeClasses;
use crate::soft_label::choose_targets;
use crate::{Examples, Notebook, Targets};

/// The last of each prompt's replies, one in this many, are held out of the fit that the check tests.
const HELD_OUT: usize = 3;

/// The prompts share their rules and nothing else: no prompt's weights are pulled toward another's.
pub struct JointFit {
    /// Prompt by prompt.
    pub(crate) replies: Vec<Reply>,
    /// The action, each side's token and size, and then the words of notes.
    pub(crate) choices: Vec<FittedChoice>,
    /// By side.
    pub(crate) sizes: [SizeClasses; 2],
    pub(crate) targets: Targets,
    /// Of notes, where some rule depends on them.
    words: Vec<String>,
    /// By prompt.
    shapes: Vec<(Memory, Ranges)>,
}

pub(crate) struct FittedChoice {
    pub choice: Choice,
    /// A count of 1 for each row.
    pub ones: Vec<f64>,
    /// With the search's rules, and then with the pooled terms as well.
    pub found: Model,
    pub whole: Model,
    /// Only an experiment needs these, and only a check or a score needs the fit without the held-out replies.
    close_calls: OnceLock<Vec<CloseCall>>,
    earlier: OnceLock<Model>,
}

/// What one prompt's fit rests on.
#[derive(Clone, Debug, Default)]
pub struct Support {
    /// Valid, and from a vault that could trade.
    pub replies: usize,
    pub vaults: usize,
    /// For each trade, why the guards would refuse it.
    pub trades: Vec<Option<Rejection>>,
}

impl JointFit {
    /// `variables` are those that the prompts read, where that is known.
    pub fn new(prompts: &[Examples<'_>], variables: Option<&BTreeSet<String>>) -> Self {
        let (mut replies, mut shown, mut recalled) = (Vec::new(), Vec::new(), Vec::new());
        for (at, prompt) in prompts.iter().enumerate() {
            let first = replies.len();
            for (example, reply) in
                prompt.examples.iter().filter_map(|example| Some((example, Reply::new(at, example)?)))
            {
                replies.push(reply);
                shown.push(Shown::stored(example.snapshot));
                recalled.push(example.snapshot.recall(prompt.memory));
            }
            hold_out(&mut replies[first..]);
        }
        let memories = Vec::from_iter(prompts.iter().map(|prompt| prompt.memory));
        let cases = replies.iter().zip(&shown).zip(&recalled).map(|((reply, shown), past)| Case {
            reply,
            shown,
            last_note: past.last().and_then(|past| past.content.as_deref()).unwrap_or_default(),
        });
        let catalogue = Catalogue::of(&Vec::from_iter(cases), variables, &memories);
        let vocabulary = &catalogue.vocabulary[..];
        let recent = Recent::of_each(
            replies.iter().zip(&recalled).map(|(reply, past)| (&past[..], memories[reply.prompt])),
            vocabulary,
        );
        let views = shown.iter().zip(&recent).map(|(shown, recent)| View {
            shown,
            recent,
            vocabulary,
            side: None,
            note: 0,
        });
        let material = Material {
            replies: &replies,
            views: &Vec::from_iter(views),
            prompts: prompts.len(),
            catalogue: &catalogue,
        };

        let sizes = [Side::Buy, Side::Sell]
            .map(|side| SizeClasses::of(replies.iter().filter_map(|reply| free_size(reply, side)).collect()));
        let trades = Side::ALL
            .iter()
            .flat_map(|&side| [material.token(side), material.size(side, &sizes[side as usize])]);
        let mut choices =
            Vec::from_iter([material.action()].into_iter().chain(trades).map(FittedChoice::new));
        let words = Vec::from_iter(
            vocabulary.iter().filter(|word| choices.iter().any(|choice| choice.depends_on(word))).cloned(),
        );
        for count in 1..=words.len() {
            choices.push(FittedChoice::new(material.note(&words[..count], &words, &choices[0].choice.table)));
        }

        let (targets, action) = (choose_targets(&replies, prompts.len()), &mut choices[0]);
        if targets == Targets::LogProbabilities {
            let search = Search { uses_soft_labels: true, ..action.choice.search(&action.ones) };
            action.whole = search.fit(action.whole.terms.clone(), Some(&action.whole));
        }
        let shapes = prompts.iter().map(|prompt| (prompt.memory, ranges(prompt))).collect();
        Self { replies, choices, sizes, targets, words, shapes }
    }

    /// For each prompt, fitted to all of its replies.
    pub fn profiles(&self) -> Vec<Profile> {
        self.profiles_of(&Vec::from_iter(self.choices.iter().map(|choice| &choice.whole)), &|_| 1.0)
    }

    /// The same for one bootstrap resample of the vaults, which all prompts share.
    pub fn resampled(&self, seed: u64) -> Vec<Profile> {
        let by_vault = self.bootstrap(seed);
        let refit = |fitted: &FittedChoice| {
            let FittedChoice { choice, ones, found, whole, .. } = fitted;
            let is_usable =
                |term: &Term| choice.features(term).all(|feature| is_followed(feature, &self.words));
            let calls =
                fitted.close_calls.get_or_init(|| close_calls(choice.search(ones), found, &is_usable));
            refit(self.search(fitted, &fitted.counts(&by_vault)), whole, calls)
        };
        let models = Vec::from_iter(self.choices.iter().map(refit));
        self.profiles_of(&Vec::from_iter(&models), &|vault| by_vault[vault])
    }

    /// The prompt's real notes, for its stand-in to borrow.
    pub fn notebook(&self, prompt: usize) -> Notebook {
        Notebook::new(self.replies_to(prompt), &self.words)
    }

    pub fn support(&self, prompt: usize) -> Support {
        let trades = self.replies_to(prompt).filter_map(|reply| match reply.response {
            Response::Observe => None,
            Response::Impossible(reason) => Some(Some(reason)),
            Response::Trade(_) => Some(None),
        });
        let vaults = BTreeSet::from_iter(self.replies_to(prompt).map(|reply| reply.place.cluster)).len();
        Support { replies: self.replies_to(prompt).count(), vaults, trades: trades.collect() }
    }

    pub(crate) fn replies_to(&self, prompt: usize) -> impl Iterator<Item = &Reply> + Clone {
        self.replies.iter().filter(move |reply| reply.prompt == prompt)
    }

    /// How often each vault is drawn.
    pub(crate) fn bootstrap(&self, seed: u64) -> Vec<f64> {
        bootstrap_counts(self.replies.iter().map(|reply| reply.place.cluster + 1).max().unwrap_or(0), seed)
    }

    /// One that fits weights as the profiles have them.
    pub(crate) fn search<'a>(&self, fitted: &'a FittedChoice, counts: &'a [f64]) -> Search<'a> {
        Search { uses_soft_labels: self.targets == Targets::LogProbabilities, ..fitted.choice.search(counts) }
    }

    /// 1 for each row that is held out or, if not `held_out`, for each of the others.
    pub(crate) fn split(&self, fitted: &FittedChoice, held_out: bool) -> Vec<f64> {
        fitted
            .choice
            .table
            .rows
            .iter()
            .map(|row| f64::from(self.replies[row.reply].is_held_out == held_out))
            .collect()
    }

    /// A search of its own, which has never seen the held-out replies.
    pub(crate) fn earlier<'a>(&self, fitted: &'a FittedChoice) -> &'a Model {
        fitted.earlier.get_or_init(|| {
            let counts = self.split(fitted, false);
            let [_, whole] = fitted.choice.fit(&counts);
            self.search(fitted, &counts).fit(whole.terms.clone(), Some(&whole))
        })
    }

    /// `models` lie beside the choices, and `counts` says how often each vault is in the sample.
    fn profiles_of(&self, models: &[&Model], counts: &dyn Fn(usize) -> f64) -> Vec<Profile> {
        let profile = |(prompt, &(memory, sampled)): (usize, &(Memory, Ranges))| {
            let rules = |kind: Kind| -> Vec<Rule> {
                let at = self
                    .choices
                    .iter()
                    .position(|fitted| fitted.choice.kind == kind)
                    .expect("it has each choice");
                let weighted = models[at].terms.iter().zip(&models[at].estimates[prompt].weights);
                let rules = weighted.map(|(term, &weight)| self.choices[at].choice.rule(term, round(weight)));
                rules.filter(|rule| rule.weight != 0.0).collect()
            };
            let sample = || {
                self.replies_to(prompt)
                    .flat_map(|reply| std::iter::repeat_n(reply, counts(reply.place.cluster) as usize))
            };
            let [buy, sell] = [Side::Buy, Side::Sell].map(|side| TradeRules {
                token: rules(Kind::Token(side)),
                size: rules(Kind::Size(side)),
                sizes: self.sizes[side as usize]
                    .borrowed(sample().filter_map(|reply| free_size(reply, side))),
            });
            let called_for = sample().filter_map(|reply| Some((reply.traded()?.has_rule_size?.into(), 1.0)));
            let note =
                |word: &String| NoteRules { word: word.clone(), rules: rules(Kind::Note(word.clone())) };
            let rules = Rules {
                memory_length: memory.length,
                memory_filter: memory.filter,
                impossible: self.replies_to(prompt).any(|reply| reply.action() == IMPOSSIBLE),
                follows_rule: round(weighted_mean(called_for)),
                action: rules(Kind::Action),
                buy,
                sell,
                notes: self.words.iter().map(note).collect(),
            };
            Profile { rules: Some(Box::new(rules)), sampled: Some(sampled), ..Profile::default() }
        };
        self.shapes.iter().enumerate().map(profile).collect()
    }
}

impl FittedChoice {
    fn new(choice: Choice) -> Self {
        let ones = vec![1.0; choice.table.rows.len()];
        let [found, whole] = choice.fit(&ones);
        Self { choice, ones, found, whole, close_calls: OnceLock::new(), earlier: OnceLock::new() }
    }

    fn depends_on(&self, wanted: &str) -> bool {
        let mut features = self.found.terms.iter().flat_map(|term| self.choice.features(term));
        features.any(|feature| matches!(feature, Feature::Noted { word, .. } if word == wanted))
    }

    /// For each row, from those for each vault.
    pub fn counts(&self, by_vault: &[f64]) -> Vec<f64> {
        self.choice.table.rows.iter().map(|row| by_vault[row.cluster]).collect()
    }
}

/// Of one prompt's replies. A vault is held out whole, so that none of its replies is on both sides.
fn hold_out(replies: &mut [Reply]) {
    let (mut first_at, kept) = (BTreeMap::new(), replies.len() - replies.len() / HELD_OUT);
    for (at, reply) in replies.iter_mut().enumerate() {
        reply.is_held_out = *first_at.entry(reply.place.cluster).or_insert(at) >= kept;
    }
}

/// A profile is for people to read, and no fit is better than this.
pub(crate) fn round(value: f64) -> f64 {
    libm::round(value * 1e4) / 1e4 + 0.0
}
