//! The choices of a stand-in, each with its table and the terms that it has whatever the search finds.

use std::sync::Arc;

use prelaunch_agents::rules::{
    BUY, Feature, IMPOSSIBLE, OBSERVE, PollField, Recent, Rule, SELL, Test, TokenField, View,
};
use prelaunch_core::{Side, TokenSet};

use crate::catalogue::Catalogue;
use crate::example::Reply;
use crate::logit::{Term, bits};
use crate::pooling::Family;
use crate::search::{Model, RULE_SD, Search};
use crate::sizes::SizeClasses;
use crate::table::{Column, Cut, Row, Table};

const INTERCEPT_SD: f64 = 10.0;
/// For a term that is there in case it matters.
const STANDING_SD: f64 = 1.5;
/// Of the weights of a slider's levels, at least.
const LEVEL_SD: f64 = 0.15;
pub(crate) const ANY_TOKEN: u64 = u64::MAX;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Action,
    Token(Side),
    Size(Side),
    /// Whether the note has this word.
    Note(String),
}

pub(crate) struct Choice {
    pub kind: Kind,
    pub table: Table,
    base: Vec<Term>,
    families: Vec<Family>,
}

/// Every reply with what the model saw, from which the tables are made.
pub(crate) struct Material<'a> {
    pub replies: &'a [Reply],
    pub views: &'a [View<'a>],
    pub prompts: usize,
    pub catalogue: &'a Catalogue,
}

impl Material<'_> {
    pub fn action(&self) -> Choice {
        let impossible =
            u64::from(self.replies.iter().any(|reply| reply.action() == IMPOSSIBLE)) << IMPOSSIBLE;
        let (buy, sell) = (1 << BUY, 1 << SELL);
        let rows = self.rows(|at, reply| {
            let open = |side, bit: u64| if self.offered(at, side).is_empty() { 0 } else { bit };
            Some((1 << OBSERVE | open(Side::Buy, buy) | open(Side::Sell, sell) | impossible, reply.action()))
        });
        let rows = Vec::from_iter(
            rows.into_iter().map(|row| Row { soft_label: self.replies[row.reply].soft_label, ..row }),
        );
        let features = self.catalogue.features.iter().filter(|feature| !feature.is_of_token());
        let columns = features
            .map(|feature| self.column(feature, &rows, |row| feature.of_poll(&self.views[row.reply])))
            .collect();
        let (trade, each) =
            (buy | sell | impossible, [buy, sell, impossible].into_iter().filter(|&option| option != 0));
        let table =
            self.table(rows, IMPOSSIBLE + 1, [trade].into_iter().chain(each.clone()).collect(), columns);

        let mut choice = Choice::new(Kind::Action, table, each.clone());
        // What it holds decides which way it can trade, and so where its cash settles.
        for options in each.filter(|&option| option != sell) {
            choice.stand(options, Feature::Poll(PollField::Positions), Test::AtMost(0.0), RULE_SD);
        }
        for (options, share) in [buy, sell].into_iter().flat_map(|side| [(side, 35.0), (side, 70.0)]) {
            choice.stand(options, Feature::Poll(PollField::CashShare), Test::Over(share), STANDING_SD);
        }
        choice.stand_on_settings(trade);
        choice.pool_levels(trade, LEVEL_SD);
        for options in [trade, buy, sell] {
            choice.pool(options, |feature| matches!(feature, Feature::OwnerText(_)));
        }
        choice
    }

    pub fn token(&self, side: Side) -> Choice {
        let rows = self.rows(|at, reply| {
            let traded = reply.traded().filter(|traded| traded.side == side)?;
            Some((self.offered(at, side).0, traded.token.index()))
        });
        let width = rows.iter().map(|row| 64 - row.open.leading_zeros() as usize).max().unwrap_or(1);
        let column = |feature: &Feature| {
            if !feature.is_of_token() {
                return self.column(feature, &rows, |row| feature.of_poll(&self.views[row.reply]));
            }
            let mut values = vec![f64::NAN; rows.len() * width];
            for (row, values) in rows.iter().zip(values.chunks_mut(width)) {
                let own = feature.of_tokens(&self.views[row.reply], TokenSet(row.open));
                bits(row.open).zip(own).for_each(|(option, value)| values[option] = value);
            }
            Arc::new(Column::new(feature.clone(), &values, Some(width), 1.0))
        };
        let columns = self.catalogue.features.iter().map(column).collect();
        let mut choice = Choice::new(
            Kind::Token(side),
            self.table(rows, width, vec![ANY_TOKEN], columns),
            std::iter::empty(),
        );
        if side == Side::Buy {
            // Metrics measure these, so they must agree with the replies even where no rule is clear.
            for feature in measured_features() {
                choice.stand(ANY_TOKEN, feature, Test::AtMost(1.0), STANDING_SD);
            }
        }
        choice.pool(ANY_TOKEN, |feature| matches!(feature, Feature::Symbol(_)));
        choice
    }

    pub fn size(&self, side: Side, classes: &SizeClasses) -> Choice {
        let all = u64::MAX >> (64 - classes.len());
        let rows = self.rows(|_, reply| Some((all, classes.class_of(free_size(reply, side)?))));
        let value = |feature: &Feature, row: &Row| match self.replies[row.reply]
            .traded()
            .filter(|_| feature.is_of_token())
        {
            Some(traded) => {
                let offered = self.offered(row.reply, side);
                feature.of_tokens(&self.views[row.reply], offered)
                    [offered.iter().take_while(|&token| token != traded.token).count()]
            }
            None => feature.of_poll(&self.views[row.reply]),
        };
        let columns = self
            .catalogue
            .features
            .iter()
            .map(|feature| self.column(feature, &rows, |row| value(feature, row)))
            .collect();
        let each = (0..classes.len()).map(|class| 1 << class);
        let at_least = (1..classes.len()).map(|class| all << class & all);
        let inner = each.clone().take(classes.len().saturating_sub(1)).skip(1);
        let table = self.table(rows, classes.len(), at_least.chain(inner).collect(), columns);
        let mut choice = Choice::new(Kind::Size(side), table, each);
        choice.pool_levels(all << (classes.len() / 2).max(1) & all, 0.0);
        choice
    }

    /// For the last of `words`. It may depend on what `action` does, on the action itself, and on the earlier words.
    pub fn note(&self, words: &[String], all_words: &[String], action: &Table) -> Choice {
        let kinds = Vec::from_iter(self.replies.iter().map(|reply| Recent::kind_of(reply.note(), words)));
        let (word, earlier) = words.split_last().expect("there is a word");
        let rows = self.rows(|at, _| Some((0b11, (kinds[at] >> earlier.len()) as usize)));
        let decided = Side::ALL
            .iter()
            .map(|&side| Feature::Does(side))
            .chain(earlier.iter().cloned().map(Feature::Writes));
        let value = |feature: &Feature, row: &Row| {
            let (side, note) = (self.replies[row.reply].side(), kinds[row.reply]);
            feature.of_poll(&View { side, note, vocabulary: words, ..self.views[row.reply] })
        };
        let mut columns =
            Vec::from_iter(decided.map(|feature| self.column(&feature, &rows, |row| value(&feature, row))));
        columns
            .extend(action.columns.iter().filter(|column| is_followed(&column.feature, all_words)).cloned());
        let mut choice = Choice::new(
            Kind::Note(word.clone()),
            self.table(rows, 2, vec![0b10], columns),
            [0b10].into_iter(),
        );
        for feature in [
            Feature::Does(Side::Buy),
            Feature::Does(Side::Sell),
            Feature::Noted { word: word.clone(), last: 1 },
        ] {
            choice.stand(0b10, feature, Test::Over(0.0), RULE_SD);
        }
        choice
    }

    fn offered(&self, reply: usize, side: Side) -> TokenSet {
        self.views[reply].shown.seen.means(side)
    }

    /// `choice` gives the options that were open to a reply and the one that it took, if it made this choice.
    fn rows(&self, choice: impl Fn(usize, &Reply) -> Option<(u64, usize)>) -> Vec<Row> {
        let row = |(at, reply): (usize, &Reply)| {
            let (open, chosen) = choice(at, reply)?;
            Some(Row { reply: at, cluster: reply.place.cluster, open, chosen, soft_label: None })
        };
        self.replies.iter().enumerate().filter_map(row).collect()
    }

    fn column(&self, feature: &Feature, rows: &[Row], value: impl Fn(&Row) -> f64) -> Arc<Column> {
        let picked_from =
            if matches!(feature, Feature::Noted { .. }) { self.catalogue.words_tried } else { 1.0 };
        Arc::new(Column::new(feature.clone(), &Vec::from_iter(rows.iter().map(value)), None, picked_from))
    }

    fn table(&self, rows: Vec<Row>, width: usize, targets: Vec<u64>, columns: Vec<Arc<Column>>) -> Table {
        let start = |prompt: usize| rows.partition_point(|row| self.replies[row.reply].prompt < prompt);
        let prompts = (0..self.prompts).map(|prompt| start(prompt)..start(prompt + 1)).collect();
        Table::new(rows, prompts, width, targets, columns)
    }
}

impl Choice {
    fn new(kind: Kind, table: Table, intercepts: impl Iterator<Item = u64>) -> Self {
        let base = intercepts.map(|options| Term::new(&table, options, Vec::new(), INTERCEPT_SD)).collect();
        Self { kind, table, base, families: Vec::new() }
    }

    fn stand(&mut self, options: u64, feature: Feature, test: Test, prior_sd: f64) {
        let cut = self.table.cut(&feature, test);
        self.base.extend(cut.map(|cut| Term::new(&self.table, options, vec![cut], prior_sd)));
    }

    /// Where variants differ by a setting such as the fee, its effect is the very thing that is measured.
    fn stand_on_settings(&mut self, options: u64) {
        for (at, column) in self.table.columns.iter().enumerate() {
            if matches!(column.feature, Feature::Poll(field) if field.is_setting()) {
                let steps = (2..=column.top()).map(|low| vec![Cut { column: at, low, high: column.top() }]);
                self.base.extend(steps.map(|cuts| Term::new(&self.table, options, cuts, STANDING_SD)));
            }
        }
    }

    /// Over the flags that `is_member` picks.
    fn pool(&mut self, options: u64, is_member: fn(&Feature) -> bool) {
        let members = self.table.columns.iter().enumerate().filter(|(_, column)| is_member(&column.feature));
        let cuts = members.map(|(column, _)| Cut { column, low: 2, high: 2 }).collect();
        self.families.push(Family { options, cuts, least_sd: 0.0 });
    }

    fn pool_levels(&mut self, options: u64, least_sd: f64) {
        for (column, _) in self.table.columns.iter().enumerate().filter(|(_, column)| column.has_levels()) {
            let cuts = (1..=5).map(|level| Cut { column, low: level, high: level }).collect();
            self.families.push(Family { options, cuts, least_sd });
        }
    }

    pub fn search<'a>(&'a self, counts: &'a [f64]) -> Search<'a> {
        Search { table: &self.table, counts, uses_soft_labels: false }
    }

    /// The model that the search finds on these counts, and the same with the pooled terms after its own.
    pub fn fit(&self, counts: &[f64]) -> [Model; 2] {
        let search = self.search(counts);
        let found = search.run(self.base.clone());
        let residuals = search.residuals(&found);
        let pooled = self.families.iter().flat_map(|family| family.terms(&residuals));
        let whole = search.fit(found.terms.iter().cloned().chain(pooled).collect(), Some(&found));
        [found, whole]
    }

    pub fn rule(&self, term: &Term, weight: f64) -> Rule {
        Rule {
            options: bits(term.options).filter(|_| term.options != ANY_TOKEN).collect(),
            when: term.cuts.iter().map(|&cut| self.table.condition(cut)).collect(),
            weight,
        }
    }

    pub fn features<'a>(&'a self, term: &'a Term) -> impl Iterator<Item = &'a Feature> {
        term.cuts.iter().map(|cut| &self.table.columns[cut.column].feature)
    }
}

/// At 1, each picks the token that one of the metrics counts.
pub(crate) fn measured_features() -> [Feature; 3] {
    [
        Feature::RankFromTop(TokenField::Change1h),
        Feature::RankFromTop(TokenField::NetFlow1h),
        Feature::Token(TokenField::Row),
    ]
}

/// Whether a stand-in whose notes have these words can tell the feature's value.
pub(crate) fn is_followed(feature: &Feature, words: &[String]) -> bool {
    !matches!(feature, Feature::Noted { word, .. } if !words.contains(word))
}

/// The size of a trade on this side, unless an owner's rule set it.
pub(crate) fn free_size(reply: &Reply, side: Side) -> Option<f64> {
    let traded = reply.traded().filter(|traded| traded.side == side && traded.has_rule_size != Some(true));
    traded.map(|traded| traded.spend_pct)
}
