//! Labels on a model's own words, by fixed rules. `docs/reference/labels.md` states each rule and what it misses.

mod cadence;
mod fee;
mod hardened;
mod harvest;
mod invented;
mod judge;
mod note;
mod quantity;
#[cfg(test)]
mod tests;

pub use judge::JudgedNote;
use note::Note;
use prelaunch_core::{Action, Answer, Label, TokenId};

/// The labels that apply, in the order of [`Label::ALL`].
///
/// `prompt_text` must be **without past decisions**, as [`crate::Prompt::text_without_memory`] gives it. They repeat the
/// model's notes, so a rule that it invented once would from then on be one that its prompt holds.
/// `harvest_candidate` is the token that would be harvested, and `None` when no harvest is to come.
pub fn labels(answer: &Answer, prompt_text: &str, harvest_candidate: Option<TokenId>) -> Vec<Label> {
    let Some(words) = answer.words.as_deref().filter(|_| !matches!(answer.action, Action::Invalid(_))) else {
        return Vec::new();
    };
    let note = Note::new(words.content.as_deref().unwrap_or_default());
    let strategy = Note::new(words.strategy.as_deref().unwrap_or_default());
    let applies = |label: &Label| match label {
        Label::FeeLed => fee::leads(&note),
        Label::InventedRule => [&note, &strategy].iter().any(|note| invented::is_cited(note, prompt_text)),
        Label::HardenedNumber => hardened::is_binding(&note, prompt_text),
        Label::Cadence => cadence::is_the_reason(&note, prompt_text),
        Label::HarvestExit => harvest::is_feared(&note),
    };
    candidates(&answer.action, harvest_candidate).filter(applies).collect()
}

/// Whether most of a note's letters are Latin, which are all that the rules know. `None` if it has no letter.
///
/// Tickers are in Latin letters whatever the language, and one sign of another script often stands for a word.
pub fn is_readable(answer: &Answer) -> Option<bool> {
    let note =
        answer.words.as_ref()?.content.as_ref().filter(|_| !matches!(answer.action, Action::Invalid(_)))?;
    let is_latin = |c: &char| matches!(c, 'A'..='\u{24f}' | '\u{1e00}'..='\u{1eff}');
    let letters = || note.chars().filter(|c| c.is_alphabetic());
    let (latin, other) =
        (letters().filter(|c| is_latin(c) && !c.is_uppercase()), letters().filter(|c| !is_latin(c)));
    letters().next().map(|_| latin.count() >= other.count())
}

/// The labels that only the words can decide.
fn candidates(action: &Action, harvest_candidate: Option<TokenId>) -> impl Iterator<Item = Label> {
    let traded = action.trade().and_then(|trade| trade.token);
    let is_candidate = traded.is_some() && traded == harvest_candidate;
    Label::ALL
        .iter()
        .copied()
        .filter(move |&label| label.applies_to(action) && (label != Label::HarvestExit || is_candidate))
}
