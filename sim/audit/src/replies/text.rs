//! A reply's text as a list of JSON objects, tags and words, and the calls that those spell.

use std::collections::BTreeMap;

use serde_json::{Deserializer, Map, Value, json};

/// The last words of the names of tags that hold reasoning.
const REASONING: &str = "think thinking thought thoughts reason reasoning rationale reflection analysis deliberation \
                         monologue scratchpad scratch pad process plan planning draft cot";
/// Marks of reasoning that are not simple tags, with tags that mean the same.
const SPELLINGS: [(&str, &str); 9] = [
    ("<|channel|>analysis<|message|>", "<harmony_analysis>"),
    ("<|end|>", "<harmony end>"),
    ("<|channel>thought", "<thought>"),
    ("<channel|>", "</thought>"),
    ("assistantfinal", "</thought>"),
    ("assistantcommentary", "</thought>"),
    ("[BEGIN FINAL RESPONSE]", "</thought>"),
    ("Here is my thought process:", "<granite_process>"),
    ("Here is my response:", "<granite end>"),
];
/// In bytes.
const LONGEST_TAG: usize = 400;

#[derive(Clone)]
pub enum Piece<'a> {
    Object(Value),
    /// What is between its brackets.
    Tag(&'a str),
    Words(&'a str),
}

impl Piece<'_> {
    pub fn into_object(self) -> Option<Value> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut words_from, mut at) = (Vec::new(), 0, 0);
    while let Some(next) = text[at..].chars().next() {
        let Some((piece, length)) = piece(&text[at..]) else {
            at += next.len_utf8();
            continue;
        };
        pieces.extend([Piece::Words(&text[words_from..at]), piece]);
        at += length;
        words_from = at;
    }
    pieces.push(Piece::Words(&text[words_from..]));
    pieces
}

fn piece(text: &str) -> Option<(Piece<'_>, usize)> {
    if text.starts_with('{') {
        let mut values = Deserializer::from_str(text).into_iter();
        return Some((Piece::Object(values.next()?.ok()?), values.byte_offset()));
    }
    if let Some((mark, tag)) = SPELLINGS.iter().find(|(mark, _)| text.starts_with(mark)) {
        return Some((Piece::Tag(&tag[1..tag.len() - 1]), mark.len()));
    }
    let inner = text.strip_prefix(['<', '[', '◁'])?;
    let end = inner[..inner.floor_char_boundary(LONGEST_TAG)].find(['<', '>', '[', ']', '◁', '▷', '{'])?;
    let after = inner[end..].strip_prefix(['>', ']', '▷'])?;
    Some((Piece::Tag(&inner[..end]), text.len() - after.len()))
}

/// The pieces that are not reasoning.
pub fn answer<'a>(pieces: &[Piece<'a>]) -> Vec<Piece<'a>> {
    let (mut kept, mut opened) = (Vec::new(), BTreeMap::<&str, usize>::new());
    let mut channels =
        pieces.iter().map(|piece| matches!(piece, Piece::Tag("|channel|" | "harmony_analysis")));
    let first_channel = channels.position(|is_channel| is_channel);
    for (at, piece) in pieces.iter().enumerate() {
        let mark = match piece {
            // The reasoning may end inside it, or later.
            Piece::Object(object)
                if opened.keys().any(|word| object.to_string().contains(&format!("/{word}"))) =>
            {
                return Vec::new();
            }
            Piece::Tag("harmony end") => {
                Some(("analysis", true, first_channel.is_some_and(|first| at < first)))
            }
            Piece::Tag("granite end") => Some(("process", true, false)),
            Piece::Tag(tag) => reasoning_tag(tag).map(|(word, closes)| (word, closes, true)),
            _ => None,
        };
        match mark {
            Some((word, false, _)) => _ = opened.entry(word).or_insert(kept.len()),
            // With no opening tag, the reasoning began in the prompt.
            Some((word, true, needs_no_opening)) => {
                let start = opened.remove(word).or(needs_no_opening.then_some(0)).unwrap_or(kept.len());
                kept.truncate(start);
                opened.retain(|_, from| *from <= start);
            }
            None => kept.push(piece.clone()),
        }
    }
    kept
}

/// The word that makes it one, and whether it closes.
fn reasoning_tag(tag: &str) -> Option<(&'static str, bool)> {
    let name = match tag.split_once('=') {
        Some((before, _)) => before.rsplit_once(' ')?.0,
        None => tag,
    };
    let name = name.trim_matches(['|', ' ']).to_lowercase();
    let last = name.rsplit(['/', '_', ':', '-', ' ']).next()?;
    let word = REASONING.split(' ').find(|word| *word == last && !name.starts_with("no_"))?;
    Some((word, name.starts_with('/') || name.starts_with("end_")))
}

/// Each as JSON with a `name`. `is_tool` says whether a tool of that name was offered.
pub fn calls(pieces: &[Piece<'_>], is_tool: &dyn Fn(&str) -> bool) -> Vec<Value> {
    let (mut calls, mut open) = (Vec::new(), None::<(&str, Map<String, Value>)>);
    let finish =
        |call: Option<(&str, _)>| call.map(|(name, arguments)| json!({"name": name, "arguments": arguments}));
    // The tag just before, and the argument that the next value is for.
    let (mut last_tag, mut key) = ("", "");
    for piece in pieces {
        match *piece {
            Piece::Object(ref object) => match (open.as_mut(), object.as_object()) {
                (Some((_, arguments)), Some(fields))
                    if arguments.is_empty() && object.get("arguments").is_none() =>
                {
                    arguments.clone_from(fields);
                    calls.extend(finish(open.take()));
                }
                (Some(_), _) if !key.is_empty() => {}
                _ => calls.push(object.clone()),
            },
            Piece::Tag(tag) => {
                let mut quoted = tag.split(['"', '\'']).map(|part| part.trim_matches([' ', '\n', '=', '/']));
                let head = quoted.next().unwrap_or_default();
                let element = head.split([' ', '\n', '=']).next().unwrap_or_default();
                let label =
                    if tag.contains("name=") { quoted.next() } else { tag.split_once('=').map(|it| it.1) };
                let label = label.map_or(element, |label| label.trim_matches(['"', '\'', '/']));
                if tag.starts_with('/') {
                    let ends = ["function", "invoke", "tool_call"].iter().any(|name| element.ends_with(name));
                    if ends && last_tag != "function" || is_tool(element) {
                        calls.extend(finish(open.take()));
                    }
                    key = if element == "arg_key" { key } else { "" };
                } else if is_tool(element) || is_tool(label) && !element.contains("param") {
                    calls.extend(finish(open.take()));
                    open =
                        Some(if is_tool(element) { (element, attributes(tag)) } else { (label, Map::new()) });
                } else if element != "arg_value" {
                    key = label;
                }
                last_tag = if tag.starts_with('/') { "" } else { element };
            }
            Piece::Words(words) => match (&mut open, header(words, last_tag).filter(|name| is_tool(name))) {
                (_, Some(name)) => calls.extend(finish(open.replace((name, Map::new())))),
                _ if last_tag == "arg_key" => key = words.trim(),
                (Some((_, arguments)), _) if is_argument(key) && !words.trim().is_empty() => {
                    arguments.entry(key).or_insert(words.into());
                }
                _ => {}
            },
        }
    }
    calls.extend(finish(open));
    calls
}

/// Special tokens, and Mistral's tags, stand between a header and its arguments.
fn is_argument(key: &str) -> bool {
    !key.is_empty() && !key.starts_with(['|', '｜']) && key != "CALL_ID"
}

/// The tool that these words name, if they are where a name is due.
fn header<'a>(words: &'a str, last_tag: &str) -> Option<&'a str> {
    let names = ["name", "tool", "tool_name", "function", "tool_call", "TOOL_CALLS"].contains(&last_tag)
        || last_tag.contains("tool") && (last_tag.contains("begin") || last_tag.contains("sep"));
    let rest = if names { words } else { words.rsplit_once("to=")?.1 };
    rest.trim_start().split([' ', '\n', ':']).next()
}

fn attributes(tag: &str) -> Map<String, Value> {
    let parts: Vec<&str> = tag.split(if tag.contains("=\"") { '"' } else { '\'' }).collect();
    let name = |before: &str| before.trim_end_matches('=').rsplit([' ', '\n']).next().map(str::to_owned);
    parts.chunks_exact(2).filter_map(|pair| Some((name(pair[0])?, pair[1].into()))).collect()
}
