//! `[window.NAME]`.

use prelaunch_core::{Span, Time, named_enum};

use crate::error::Result;
use crate::keys::{Table, keys, keyword, span, time};
use crate::{Scenario, limits};

/// A named part of the run, with metrics of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub name: String,
    pub span: WindowSpan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowSpan {
    /// `from` is inside and `to` is not.
    Between {
        from: Time,
        to: Time,
    },
    AroundHarvests {
        before: Span,
        after: Span,
    },
    /// Around each token's `launch_at`.
    AroundLaunches {
        before: Span,
        after: Span,
    },
}

keys! {
    static WINDOW: WindowKeys for WindowSpan = {
        /// Makes the window lie around each harvest or each launch. Use it in place of `from` and `to`.
        around: Option<Anchor> = keyword(Anchor::ALL, Anchor::name).optional() => |span| Some(span.around()?.0);
        /// With `around`: how long before each harvest or launch the window starts.
        before: Span = span(Span::ZERO).or(Span::ZERO) => |span| Some(span.around()?.1);
        /// With `around`: how long after each harvest or launch the window ends.
        after: Span = span(Span::ZERO).or(Span::ZERO) => |span| Some(span.around()?.2);
        /// When the window starts. It includes this moment.
        from: Time = time().or(Time::START) => |span| Some(span.between()?.0);
        /// When the window ends. It does not include this moment.
        to: Option<Time> = time().optional().unset("the end of the run") => |span| Some(span.between()?.1);
    };
}

named_enum! {
    pub(crate) enum Anchor {
        Harvest = "harvest",
        Launch = "launch",
    }
}

impl WindowSpan {
    /// What it lies around, and for how long before and after.
    fn around(self) -> Option<(Anchor, Span, Span)> {
        match self {
            Self::AroundHarvests { before, after } => Some((Anchor::Harvest, before, after)),
            Self::AroundLaunches { before, after } => Some((Anchor::Launch, before, after)),
            Self::Between { .. } => None,
        }
    }

    fn between(self) -> Option<(Time, Time)> {
        if let Self::Between { from, to } = self { Some((from, to)) } else { None }
    }
}

pub(super) fn read_all(top: &Table, scenario: &Scenario) -> Result<Vec<Window>> {
    top.item.section("window").each_named(limits::WINDOWS, |name, item| {
        let table = WINDOW.open(item)?;
        let span = match table.read(&WINDOW.around)? {
            Some(anchor) => around(&table, anchor)?,
            None => between(&table, scenario.end())?,
        };
        match first_start(span, scenario) {
            Some(start) if start < scenario.end() => {}
            Some(start) => item.warn(&format!(
                "is empty: it starts at {start}, which a run of {} never reaches",
                scenario.duration
            )),
            None => item.warn("is empty: the scenario has nothing for it to lie around"),
        }
        Ok(Window { name: name.to_owned(), span })
    })
}

fn around(table: &Table, anchor: Anchor) -> Result<WindowSpan> {
    table.refuse(&["from", "to"], "with `around`")?;
    let (before, after) = (table.read(&WINDOW.before)?, table.read(&WINDOW.after)?);
    if before == Span::ZERO && after == Span::ZERO {
        return Err(table
            .error(&["around"], "has no length")
            .help("add `before = \"3h\"` or `after = \"1h\"`, for example"));
    }
    Ok(match anchor {
        Anchor::Harvest => WindowSpan::AroundHarvests { before, after },
        Anchor::Launch => WindowSpan::AroundLaunches { before, after },
    })
}

fn between(table: &Table, end: Time) -> Result<WindowSpan> {
    if table.get("from").is_none() && table.get("to").is_none() {
        return Err(table
            .error(&[], "needs `around`, or `from` and `to`")
            .help("add `around = \"harvest\"`, for example"));
    }
    table.refuse(&["before", "after"], "without `around`")?;
    let from = table.read(&WINDOW.from)?;
    // Shortening a run leaves an open-ended window empty, which is no error.
    let to = table.read(&WINDOW.to)?.unwrap_or(if from < end { end } else { Time::START + limits::TIME });
    if to <= from {
        return Err(table
            .error(&["to", "from"], "must end after it starts")
            .help("both times count from the start of the run"));
    }
    Ok(WindowSpan::Between { from, to })
}

fn first_start(span: WindowSpan, scenario: &Scenario) -> Option<Time> {
    match span {
        WindowSpan::Between { from, .. } => Some(from),
        WindowSpan::AroundHarvests { before, .. } => Some(scenario.harvest.at.first()?.back(before)),
        WindowSpan::AroundLaunches { before, .. } => {
            Some(scenario.market.tokens.iter().filter_map(|token| token.launch_at).min()?.back(before))
        }
    }
}
