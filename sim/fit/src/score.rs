//! How well a fit predicts the replies of vaults that it was not fitted to.

use prelaunch_agents::rules::{BUY, OBSERVE, SELL};
use prelaunch_core::Side;
use prelaunch_stats::mean;
use serde::{Deserialize, Serialize};

use crate::choices::{Kind, free_size};
use crate::example::Reply;
use crate::search::{Model, Search};
use crate::{JointFit, Targets};

/// A part is absent when no held-out reply bears on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The same for every prompt of one fit.
    pub targets: Targets,
    /// Log loss of trading or observing, against the base rate.
    pub act: Option<Gain>,
    /// Log loss of the side and token, against the base rate of buying and an even choice of token.
    pub choice: Option<Gain>,
    /// Squared error of the share spent, against the mean for that side.
    pub size: Option<Gain>,
    /// The log loss of `act` with the targets that were not chosen, if there was a choice.
    pub act_loss_otherwise: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gain {
    pub replies: usize,
    /// Means, on held-out vaults.
    pub loss: f64,
    pub base_loss: f64,
    /// One less their ratio: 0 is no better than the base rate, and it can be negative.
    pub explained: f64,
}

impl JointFit {
    /// On the replies that the check holds out.
    pub fn score(&self, prompt: usize) -> Score {
        let earlier = || self.replies_to(prompt).filter(|reply| !reply.is_held_out);
        let rate = |yes: usize, no: usize| (yes as f64 + 0.5) / ((yes + no) as f64 + 1.0);
        let taken = |action| earlier().filter(|reply| reply.action() == action).count();
        let (observing, buying) =
            (rate(taken(OBSERVE), earlier().count() - taken(OBSERVE)), rate(taken(BUY), taken(SELL)));
        let loss =
            |chance: f64, happened: bool| -libm::log(if happened { chance } else { 1.0 - chance }.max(1e-12));
        let act_losses = |model: Option<&Model>| {
            self.held_out(&Kind::Action, prompt, model, |reply, _, chances| {
                Some([chances[OBSERVE], observing].map(|chance| loss(chance, reply.action() == OBSERVE)))
            })
        };

        let mut choice = self.held_out(&Kind::Action, prompt, None, |reply, open, chances| {
            let (buys, either) = (reply.traded()?.side == Side::Buy, 1 << BUY | 1 << SELL);
            let chances = [chances[BUY] / (chances[BUY] + chances[SELL]), buying];
            Some(if open & either == either { chances.map(|chance| loss(chance, buys)) } else { [0.0; 2] })
        });
        let (trades, mut size) = (choice.len(), Vec::new());
        for &side in Side::ALL {
            choice.extend(self.held_out(&Kind::Token(side), prompt, None, |reply, open, chances| {
                Some(
                    [chances[reply.traded()?.token.index()], 1.0 / f64::from(open.count_ones())]
                        .map(|chance| loss(chance, true)),
                )
            }));
            let usual = mean(earlier().filter_map(|reply| free_size(reply, side))).unwrap_or(50.0);
            size.extend(self.held_out(&Kind::Size(side), prompt, None, |reply, _, chances| {
                let classes = chances.iter().enumerate();
                let expected =
                    classes.map(|(class, chance)| chance * self.sizes[side as usize].mean(class)).sum();
                free_size(reply, side)
                    .map(|size| [expected, usual].map(|guess: f64| ((guess - size) / 100.0).powi(2)))
            }));
        }

        let (act, action) = (act_losses(None), &self.choices[0]);
        let otherwise = self.replies_to(prompt).any(|reply| reply.soft_label.is_some()).then(|| {
            let (counts, model) = (self.split(action, false), self.earlier(action));
            let search = Search {
                uses_soft_labels: self.targets == Targets::Replies,
                ..action.choice.search(&counts)
            };
            mean(
                act_losses(Some(&search.fit(model.terms.clone(), Some(model))))
                    .iter()
                    .map(|losses| losses[0]),
            )
        });
        Score {
            targets: self.targets,
            act: Gain::of(&act, act.len()),
            choice: Gain::of(&choice, trades),
            size: Gain::of(&size, size.len()),
            act_loss_otherwise: otherwise.flatten(),
        }
    }

    /// `losses` sees each held-out reply with the options that were open, and their chances without those replies.
    fn held_out(
        &self,
        kind: &Kind,
        prompt: usize,
        model: Option<&Model>,
        losses: impl Fn(&Reply, u64, &[f64]) -> Option<[f64; 2]>,
    ) -> Vec<[f64; 2]> {
        let fitted =
            self.choices.iter().find(|fitted| fitted.choice.kind == *kind).expect("it has each choice");
        let (table, model) = (&fitted.choice.table, model.unwrap_or_else(|| self.earlier(fitted)));
        let residuals = fitted.choice.search(&fitted.ones).residuals(model);
        let rows = table.prompts[prompt].clone().filter(|&at| self.replies[table.rows[at].reply].is_held_out);
        rows.filter_map(|at| {
            losses(&self.replies[table.rows[at].reply], table.rows[at].open, residuals.chances(at))
        })
        .collect()
    }
}

impl Gain {
    /// Each pair is the fit's loss and the base rate's.
    fn of(losses: &[[f64; 2]], replies: usize) -> Option<Self> {
        let replies = Some(replies).filter(|&replies| replies > 0)?;
        let [loss, base_loss] =
            [0, 1].map(|at| losses.iter().map(|pair| pair[at]).sum::<f64>() / replies as f64);
        // Where the base rate is never wrong, there is nothing to explain.
        Some(Self {
            replies,
            loss,
            base_loss,
            explained: if base_loss > 1e-9 { 1.0 - loss / base_loss } else { 0.0 },
        })
    }
}
