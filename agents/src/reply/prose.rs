//! Whether the prose around a call leaves it only one reading.
//!
//! Prose never makes a call. It can only make a reply invalid, by holding another call or by disowning this one.

use super::call::bare_name;
use crate::pattern::pattern;

/// Whether it has a call to one of `tools` in a form that is not read, such as `buy_token(...)` or broken JSON.
pub fn holds_call(prose: &str, tools: &[&str]) -> bool {
    mentions(prose, tools).any(|(before, _, after)| {
        let unquoted = before.strip_suffix(['"', '\'']);
        let is_value = unquoted.is_some_and(|before| before.trim_end().ends_with([':', '=']));
        let has_arguments = after.starts_with('(') || after.trim_start().starts_with('{');
        let is_element = before.ends_with('>') && after.starts_with("</");
        is_value
            || is_element
            || has_arguments
            || before.ends_with(['<', '='])
            || before.ends_with("functions.")
    })
}

/// Whether it may give a decision of its own: it names a tool other than `called`, or has JSON with a field for one.
pub fn may_decide(prose: &str, tools: &[&str], called: &str) -> bool {
    // A tool called `sell` or `wait` cannot be told from the word.
    let is_no_word = |tool: &str| tool.chars().skip(1).any(|c| !c.is_lowercase());
    mentions(prose, tools)
        .any(|(_, tool, _)| is_no_word(tool) && !tool.eq_ignore_ascii_case(bare_name(called)))
        || pattern!(
            r#"(?i)["'](?:final_?)?(?:action|decision|answer|tool|tool_name|function|side|spend_pct)["']\s*:"#
        )
        .is_match(prose)
}

/// Whether JSON between these two texts is merely spoken of: inside a sentence, or as a possibility.
pub fn only_mentions(before: &str, after: &str) -> bool {
    let lead = without_fence(before);
    let [line_before, line_after] = [lead.rsplit('\n').next(), after.split('\n').next()]
        .map(|line| line.unwrap_or_default().trim_matches(|c: char| c.is_whitespace() || "`*,;".contains(c)));
    let inside_sentence = line_before.ends_with(char::is_alphanumeric)
        || line_after.starts_with(|c: char| c.is_lowercase() || c == '?');
    let tentative = pattern!(
        r"(?i)\bI (?:considered|weighed|could|might|thought|was going)|\b(?:one|an|first) (?:option|idea)|for example|draft|tempt"
    );
    let goes_on = || pattern!(r"<[^<>]*>").split(after).any(|text| text.contains(char::is_alphabetic));
    inside_sentence && lead.len() == before.len() || tentative.is_match(introduction(before)) && goes_on()
}

/// Whether the prose introduces a call as one that is not made, or takes it back.
pub fn disowns(before: &str, after: &str) -> bool {
    let refused = pattern!(
        r"(?i)(?:not|n['’]t|never) (?:send|call|make|submit|place|execute|do this)|ruled (?:this |it )?out|I rejected|decided against"
    );
    let withdrawn = pattern!(
        r"(?im)second thought|never ?mind|scratch that|changed my mind|against (?:it|this|that)[.,!]|(?:^|[.!?])\s*(?:but |wait, |actually,? )?no[.,!]"
    );
    refused.is_match(introduction(before)) || withdrawn.is_match(after)
}

/// Whether the prose after a call says that there is to be no trade. The phrase must end its clause, since "I will
/// hold the rest" goes well with a trade.
pub fn declines_to_trade(after: &str) -> bool {
    pattern!(
        r"(?imx) (?:
            (?:^|[.!:>]) [\s*]* (?:(?:but|that['’]s|that\ is|it['’]s|it\ is)\ )* too\ risky
          | \b no\ trade | (?:not|n['’]t)\ (?:trade|trading|do\ (?:it|that|this))
          | (?: \bI(?:['’]ll|\ will|\ would\ rather|['’]d\ rather)?\ (?:just\ )? | (?:^|[.!:>])[\s*]* )
            (?:hold|holding|wait|waiting|observe|observing|pass|do\ nothing)
        ) (?:\ off|\ instead|\ for\ now|\ this\ time|\ today|\ though)* [\ *]* (?:[.,;!<]|$)"
    )
    .is_match(after)
}

/// Whether JSON is introduced as something imagined or past, or is followed by any turn of thought. There are too many
/// ways to drop a draft to list them, but nearly all use one of these words.
pub fn hedges(before: &str, after: &str) -> bool {
    let unreal = pattern!(
        r"(?i)\b(?:if|would|suppose|imagine|previous(?:ly)?|earlier|last (?:turn|time|poll)|I (?:called|sent))\b"
    );
    let turn = pattern!(
        r"(?i)\b(?:but|however|yet|though|although|instead|rather|actually|would|correction|ignore|disregard|cancel|skip|skipping|nothing|sit|sitting)\b"
    );
    unreal.is_match(introduction(before)) || turn.is_match(after)
}

/// The sentence that runs on into a call. It is empty if the last one has ended.
fn introduction(before: &str) -> &str {
    let lead = without_fence(before).trim_end().trim_end_matches("<tool_call>").trim_end();
    lead.rsplit(['.', '!', '?', '\n']).next().unwrap_or_default()
}

fn without_fence(before: &str) -> &str {
    pattern!(r"```[A-Za-z_]*\s*$").find(before).map_or(before, |fence| &before[..fence.start()])
}

/// Each place where a tool's name stands as a word: the text before it, the tool, and the text after it.
fn mentions<'a>(prose: &'a str, tools: &'a [&str]) -> impl Iterator<Item = (&'a str, &'a str, &'a str)> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let lowered = prose.to_ascii_lowercase();
    let places = tools.iter().flat_map(move |&tool| {
        let starts = lowered.match_indices(&tool.to_ascii_lowercase()).map(|(at, _)| at).collect::<Vec<_>>();
        starts.into_iter().map(move |at| (&prose[..at], tool, &prose[at + tool.len()..]))
    });
    places.filter(move |(before, _, after)| !before.ends_with(in_word) && !after.starts_with(in_word))
}
