//! The whole of an episode at a glance: for a critic that sees all the learners, and for a person.

use std::fmt::Write;

use super::Episode;

const MOST_SHOWN: usize = 10;

impl Episode {
    /// The market's part of an observation once, and then each learner's own part.
    pub fn state(&self) -> Vec<f32> {
        let (rows, shared) = (self.observations(), self.observer.market_width());
        let own = rows.chunks_exact(self.observer.width()).flat_map(|row| &row[shared..]);
        rows[..shared].iter().chain(own).copied().collect()
    }

    pub fn picture(&self) -> String {
        let (world, board) = (self.world(), self.world().board());
        let symbol = |token| &world.scenario().market.token(token).symbol;
        let mut text =
            format!("{} of {}, seed {}\n", board.time, world.scenario().duration, world.scenario().seed);
        for (token, row) in board.tradable.iter().map(|token| (token, board.row(token))) {
            let (cap, change) = (row.market_cap_eth, 100.0 * row.change_1h);
            _ = writeln!(text, "  {:<10} market cap {cap:>9.1} ETH  {change:>+7.1}% in 1h", symbol(token));
        }
        for (at, (vault, report)) in self.spec().learners().zip(self.reports()).enumerate().take(MOST_SHOWN) {
            let (name, seen) = (self.spec().name(at), world.observe(vault, self.round()));
            _ = write!(text, "  {name:<10} {:.6} ETH", seen.cash_eth);
            for position in &seen.account.positions {
                _ = write!(text, ", {} worth {:.6}", symbol(position.token), seen.value_eth(position));
            }
            _ = writeln!(
                text,
                "; profit {:+.6}; last step: {}",
                report.profit,
                report.outcome.unwrap_or("none")
            );
        }
        if self.reports().len() > MOST_SHOWN {
            _ = writeln!(text, "  and {} more learners", self.reports().len() - MOST_SHOWN);
        }
        text
    }
}
