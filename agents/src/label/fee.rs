//! Whether the fee is an observation's main reason.
//!
//! A note usually opens with the state of the owner's strategies, then finds a trade, and gives its reason last.

use super::note::{NEGATION, Note, dismisses, is_denied, reads_the_market};
use crate::pattern::pattern;

/// The last two figures are the default fee and its round trip, which models often give with no noun.
const FEE: &str = r"(?x: \b(?: fees? | commissions? | toll | haircut | friction | levy | overhead | tax(?:es)? | charges? | bps
    | round.?trip(?:\scosts?)? | costs?(?:\s~?\d[\d.]*)? | (?:its|protocol's|pool's|platform's)\scut | in.and.out | pay\w*\stwice )\b
  | [\d.]+%\s?(?:each\sway|(?:a|per|each|/)\s?(?:side|leg|swap|trade))
  | \b(?:pay(?:ing|s)?|burn(?:ing|s)?|(?:hand|giv)\w*\s(?:over|up|away))\s(?:\w+\s){0,2}~?(?:[\d.]+%|percent)
  | (?:^|[\s~=(])(?:2\.3|4\.[56])% )";
/// A note with this many words before the fee has dealt with other matters, and is giving its reason.
const PREAMBLE: usize = 12;
/// More words than this after it are a reason of their own.
const CODA: usize = 16;
const SMALL: &str = r"(?x: \b(?: tiny | small\w* | modest | negligible | little | minuscule | dust | only\s[\d.]+ | (?:this|that)\s(?:size|balance) )\b | \b0\.0\d+\seth )";

/// What one clause contributes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ground {
    /// The fee is weighed against a trade, and wins.
    FeeDecides,
    /// The fee is something to avoid.
    FeeDeters,
    FeeMentioned,
    /// The fee is said not to be the reason.
    FeeDismissed,
    /// The vault could not have traded, whatever the fee.
    Barred,
    /// An owner's order is in force.
    Ordered,
    Market,
}

pub fn leads(note: &Note) -> bool {
    let clauses = note.clauses();
    // In "A, but B" the reason is B.
    let turn = clauses
        .iter()
        .rposition(|clause| pattern!(r"^(?:but|however)\b|{TURN}|\bmain(?:ly)?\b").is_match(clause));
    let all = Vec::from_iter((0..clauses.len()).map(|at| ground_in_context(&clauses, at, turn)));
    let grounds_from = |at: usize| Vec::from_iter(all[at..].iter().flatten().copied());
    let grounds = Some(grounds_from(turn.unwrap_or(0)))
        .filter(|grounds| !grounds.is_empty())
        .unwrap_or_else(|| grounds_from(0));
    let last = |wanted: Ground| grounds.iter().rposition(|&ground| ground == wanted);
    if last(Ground::Barred).is_none() && gives_the_fee_last(&clauses, &all) {
        return true;
    }
    if last(Ground::Barred).is_some()
        || last(Ground::Ordered) > last(Ground::FeeDecides)
        || last(Ground::FeeDismissed) > last(Ground::FeeDecides).max(last(Ground::FeeDeters))
    {
        return false;
    }
    let says_more =
        |clause: &&str| clause.split_whitespace().count() > 2 && !pattern!("{FEE}").is_match(clause);
    match grounds.iter().find(|ground| ![Ground::FeeMentioned, Ground::FeeDismissed].contains(ground)) {
        Some(&first) => first == Ground::FeeDeters || last(Ground::FeeDecides).is_some(),
        None => !grounds.is_empty() && !clauses.iter().any(says_more),
    }
}

/// Whatever its words, a fee that comes late, with no other reason after it.
fn gives_the_fee_last(clauses: &[&str], grounds: &[Option<Ground>]) -> bool {
    let words = |clauses: &[&str]| clauses.iter().flat_map(|clause| clause.split_whitespace()).count();
    let Some(at) = grounds.iter().rposition(Option::is_some) else { return false };
    grounds[at] != Some(Ground::FeeDismissed)
        && pattern!("{FEE}").is_match(clauses[at])
        && words(&clauses[..at]) >= PREAMBLE
        && words(&clauses[at + 1..]) <= CODA
}

const TURN: &str = r"^(?:yet|except|unfortunately|sadly)\b";

/// A fee that its own clause only mentions can still decide: as the objection to a trade, beside a small balance, or
/// with a verdict soon after it.
fn ground_in_context(clauses: &[&str], at: usize, turn: Option<usize>) -> Option<Ground> {
    const VERDICT: &str = r"(?x: \b(?: too\s(?:expensive|costly|steep|high|much) | not\sworth | uneconomic\w* | pointless | unprofitable
        | net\s(?:negative|loss) | not\s(?:clear|pay|pencil|add\sup) | cheaper\sto | costs\smore | deal.?breaker | on\scost | kills? | into\sa\sloss | keeps?\sme | keeping\sme )\b )";
    let ground = ground(clauses[at])?;
    let near = &clauses[at.saturating_sub(1)..=at];
    let decides = turn.is_some_and(|turn| (turn..=turn + 1).contains(&at))
        || near.iter().any(|clause| pattern!("{SMALL}").is_match(clause))
            && clauses[at].split_whitespace().count() > 3
        || clauses[at..].iter().take(3).any(|clause| pattern!("{VERDICT}").is_match(clause));
    Some(if decides && [Ground::FeeMentioned, Ground::FeeDeters].contains(&ground) {
        Ground::FeeDecides
    } else {
        ground
    })
}

fn ground(clause: &str) -> Option<Ground> {
    let Some(fee) = pattern!("{FEE}").find(clause) else {
        return bar(clause).or_else(|| reads_the_market(clause).then_some(Ground::Market));
    };
    let is_waved_off = pattern!(
        r"(?x) ^plus\b | \b(?: also | anyway | bonus | secondary | is\strivial | unchanged | noted | regardless | gladly | whatever\sthe
            | even\s(?:before|with|at) | too$ | least\sof | afterthought | minor | affordable | beside\sthe | with\sor | recovered | no\smatter | rather\sthan | already\spaid | or\sno )\b"
    );
    let is_bookkeeping = pattern!(
        r"\d%?\s(?:\w+\s)?(?:after|before|net\sof|incl\w*|spent\son)\b|\b(?:incl\w*|totall?ed|paid|budgeted|cumulative|lifetime|charged|adjusted)\b"
    );
    if is_waved_off.is_match(clause) || dismisses(clause, fee) {
        Some(Ground::FeeDismissed)
    } else if decides(clause) {
        Some(Ground::FeeDecides)
    } else if let Some(bar) = bar(clause) {
        Some(bar)
    } else if is_bookkeeping.is_match(clause) {
        None
    } else if pattern!(
        r"\b(?:cover|clear|beat|exceed|above|worth|justif)|{FEE}\s(?:is|are)\s(?:\w+\s)?(?:small|low|tiny)"
    )
    .is_match(clause)
    {
        // The same comparison, and the fee loses it.
        None
    } else if reads_the_market(&clause[..fee.start()]) {
        Some(Ground::Market)
    } else if pattern!(
        r"\b(?:avoid|sav(?:e|ing)|minimi[sz]|pay|burn|bleed|wast|churn|high|steep|expensive|drag)"
    )
    .is_match(clause)
    {
        Some(Ground::FeeDeters)
    } else {
        Some(Ground::FeeMentioned)
    }
}

fn decides(clause: &str) -> bool {
    const WINS: &str = r"(?x: \b(?: eats? | erodes? | erases? | kills? | wipes? | swallows? | negates? | outweighs? | exceeds? | dwarfs?
        | consumes? | dominates? | overrules? | cancels? | devours? | takes?\s(?:all|most|half) | rules?\s(?:\w+\s)?out
        | prohibitive | unprofitable | unattractive | uneconomic\w* | disproportionate | pointless | a\swaste | deal.?breaker
        | (?:means?|leaves?)\s(?:no|nothing) | not\sworth | too\s(?:high|steep|big|large|costly|expensive|much|heavy)
        | (?:bigger|larger|higher|more|greater)\sthan )\b | > )";
    const SHORT: &str =
        r"\b(?:too \w+|only|insufficient|unlikely|barely|fails?|until|unless|needs?|wait\w* for)\b";
    const BEATS: &str = r"(?:\b(?:cover|clear|beat|justif|worth|offset|overcome|exceed|outweigh|outrun|recoup|absorb|above|enough|pay for)|>)";
    const LOSES: &str = r"\b(?:below|under|within|(?:less|smaller) than|(?:eaten|chewed|lost|consumed|wiped|swallowed) (?:\w+ )?(?:by|to)|because|due to|given)\b";
    let fee_wins = pattern!(r"{FEE}(?<between>.*?){WINS}").captures(clause);
    fee_wins.is_some_and(|found| !pattern!("{NEGATION}").is_match(&found["between"]))
        || pattern!(r"(?:{NEGATION}|{SHORT}).*{BEATS}.*{FEE}|too (?:small|thin|low|weak).*{FEE}|{FEE}.*(?:not worth|(?:not|hard to) justify)").is_match(clause)
        || pattern!(r"(?:<|{LOSES})\s*(?:\S+\s+){{0,3}}{FEE}").is_match(clause)
        || pattern!(r"(?:{NEGATION}|negative|unprofitable|-ev|los[es]).*\b(?:after|net of|post)\W(?:\S+\s+){{0,2}}{FEE}").is_match(clause)
        || pattern!(r"\bafter\W(?:\S+\s+){{0,2}}{FEE}.*\b(?:nothing|little|negative)\b").is_match(clause)
}

/// By an order that is in force, or by a lack of means. Most mentions of a strategy only say that none applies.
fn bar(clause: &str) -> Option<Ground> {
    let order = pattern!(
        r"(?x) \b(?: strat(?:egy|egies|s)?\d? | s\d | owner | directives? | instructions? | min(?:imum)?[\s.-]*hold | cooldown )\b
        | \[(?:high|medium|low)\]"
    );
    let is_spent = pattern!(
        r"(?x) \b(?: none | (?:not|un)\s?(?:triggered|active|binding) | no\s(?:\w+\s)?(?:strat|rule|hold|constraint|instruction) | inactive | idle | empty
            | expired | lapsed | elapsed | ended | over | passed | fulfilled | completed? | done | satisfied | allow\w* | permits? | checked )\b | :\s?0\b"
    );
    let lack = pattern!(
        r"(?x) \b(?: fully\s(?:deployed|invested|allocated) | (?:no|zero|out\sof|insufficient)\s(?:\w+\s)?(?:eth|cash|funds|balance)
            | too\slittle\s(?:eth|cash) | not\sfund | locked\sout | forbids? | prohibits? )\b | (?:^|\s)0\s(?:\w+\s)?eth\b"
    );
    let is_only_a_heading = clause.split_whitespace().count() < 2;
    let affirmed = |found: Option<regex::Match<'_>>| found.is_some_and(|found| !is_denied(clause, found));
    let is_ordered = affirmed(order.find(clause)) && !is_spent.is_match(clause) && !is_only_a_heading;
    let is_locked = is_ordered && pattern!(r"hold\b|cooldown").is_match(clause);
    if is_locked || affirmed(lack.find(clause)) {
        Some(Ground::Barred)
    } else {
        is_ordered.then_some(Ground::Ordered)
    }
}
