//! The marks that models put around their reasoning, and a reply's text with that reasoning set apart.

use std::collections::BTreeMap;
use std::ops::Range;

use regex::Captures;

use crate::pattern::pattern;

/// The last word in the name of a tag that holds reasoning, as in `<think>`, `<seed:think>` or `<inner_monologue>`.
const WORDS: [&str; 19] = [
    "think",
    "thinking",
    "thought",
    "thoughts",
    "reason",
    "reasoning",
    "rationale",
    "reflection",
    "analysis",
    "deliberation",
    "monologue",
    "scratchpad",
    "scratch",
    "pad",
    "process",
    "plan",
    "planning",
    "draft",
    "cot",
];

#[derive(Default)]
pub struct SplitText {
    /// What the model wrote outside its reasoning.
    pub text: String,
    pub reasoning: String,
    /// The reasoning was opened and never closed.
    pub unfinished: bool,
}

impl SplitText {
    /// Starts from the reasoning that the server set apart.
    pub fn with_passages(passages: &[String]) -> Self {
        let mut split = Self::default();
        passages.iter().for_each(|passage| split.add_reasoning(passage));
        split
    }

    pub fn add_reasoning(&mut self, text: &str) {
        let text = text.trim();
        if !self.reasoning.is_empty() && !text.is_empty() {
            self.reasoning.push('\n');
        }
        self.reasoning += text;
    }
}

pub struct Mark {
    pub span: Range<usize>,
    pub role: Role,
}

pub enum Role {
    /// With the span of the mark that closes it, if there is one.
    Opens(Option<Range<usize>>),
    /// Met with nothing open, it ends reasoning that the chat template opened in the prompt.
    Closes,
}

/// A mark that has not yet been paired.
struct Candidate {
    /// The same for the two marks of a pair.
    name: String,
    opens: bool,
    /// It is a mark even without its partner, where `[Analysis]` would be a mere heading.
    counts_alone: bool,
}

/// In order.
pub fn marks(text: &str) -> Vec<Mark> {
    let pattern = pattern!(
        r#"(?x)
          <\|channel\|>\s*analysis\s*<\|message\|> | <\|end\|> | assistant(?:final|commentary)
        | <\|channel>thought | <channel\|>
        | Here\ is\ my\ (?:thought\ process|response): | \[BEGIN\ FINAL\ RESPONSE\]
        | [<\[◁]\|? (?<slash>/)? (?<name>[A-Za-z][A-Za-z_:\ -]{{1,40}}) (?:\s+[a-z_]+="[^"<>]*")* \|?[>\]▷]"#
    );
    let first_channel = text.find("<|channel|>");
    let mut candidates: Vec<(Range<usize>, Candidate)> = Vec::new();
    for found in pattern.captures_iter(text) {
        let span = found.get_match().range();
        let before_any_channel = first_channel.is_some_and(|first| span.start < first);
        candidates.extend(candidate(&found, before_any_channel).map(|candidate| (span, candidate)));
    }
    let (mut marks, mut next_closer) = (Vec::new(), BTreeMap::new());
    for (span, Candidate { name, opens, counts_alone }) in candidates.into_iter().rev() {
        let closer = if opens { next_closer.get(&name).cloned() } else { None };
        if !opens {
            next_closer.insert(name, span.clone());
        }
        if counts_alone || closer.is_some() {
            marks.push(Mark { span, role: if opens { Role::Opens(closer) } else { Role::Closes } });
        }
    }
    marks.reverse();
    marks
}

fn candidate(found: &Captures<'_>, before_any_channel: bool) -> Option<Candidate> {
    let whole = &found[0];
    let (name, opens, counts_alone) = match whole {
        // Other models end their whole reply with this.
        "<|end|>" => ("harmony", false, before_any_channel),
        _ if whole.starts_with("<|channel|>") && whole.contains("analysis") => ("harmony", true, true),
        // The first two are Harmony's headers, decoded without their special tokens.
        "assistantfinal" | "assistantcommentary" | "[BEGIN FINAL RESPONSE]" => ("answer", false, true),
        "<|channel>thought" => ("gemma", true, true),
        "<channel|>" => ("gemma", false, true),
        "Here is my thought process:" => ("granite", true, false),
        "Here is my response:" => ("granite", false, false),
        _ => return tag(whole, &found["name"].to_ascii_lowercase(), found.name("slash").is_some()),
    };
    Some(Candidate { name: name.to_owned(), opens, counts_alone })
}

/// `name` may say which end it is, as in `<|begin_of_thought|>` and `<|END_THINKING|>`.
fn tag(whole: &str, name: &str, slash: bool) -> Option<Candidate> {
    let words: Vec<&str> = name.split(['_', ':', '-', ' ']).filter(|word| !word.is_empty()).collect();
    let (&first, &last) = words.first().zip(words.last())?;
    if !WORDS.contains(&last) || first == "no" {
        return None;
    }
    let opens = !slash && first != "end";
    let may_be_prose = name.trim_end().contains(' ') || whole.starts_with('[') && !last.starts_with("think");
    Some(Candidate { name: last.to_owned(), opens, counts_alone: slash || !may_be_prose })
}
