//! A template without what cannot change its messages: comments, spaces in tags and at either end, and where its text
//! is divided into files.
//!
//! Two templates with one normal form send the same requests in any state. The reverse need not hold.

use super::sources::{Source, Sources};
use super::tags::{STRING, pieces};
use crate::pattern::pattern;

/// Stored baselines and samples hold this, so it must not change for a template that has not.
pub fn hash(sources: &Sources) -> String {
    let form = serde_json::to_string(&trimmed(parts(sources.entry(), sources))).expect("it is a list");
    blake3::hash(form.as_bytes()).to_hex().to_string()
}

#[derive(serde::Serialize)]
enum Part {
    Text(String),
    /// Its opening mark, then the words, strings and signs of its code.
    Tag(Vec<String>),
    /// The file that the tag before it names.
    File(Vec<Part>),
}

/// Texts and tags take turns, and a text comes first and last.
fn parts(source: &Source, sources: &Sources) -> Vec<Part> {
    let text = source.text.strip_suffix('\n').unwrap_or(&source.text);
    let (mut parts, mut links, mut read) = (vec![Part::Text(String::new())], source.links.iter(), 0);
    let mut trims_next = false;
    for found in pieces().captures_iter(text).filter(|found| found.name("text").is_none()) {
        let (tag, span) = (&found[0], found.get_match().range());
        let before = &text[std::mem::replace(&mut read, span.end)..span.start];
        let before = if trims_next { before.trim_start() } else { before };
        push_text(&mut parts, if tag[2..].starts_with('-') { before.trim_end() } else { before });
        trims_next = tag[..tag.len() - 2].ends_with('-');
        let mut code = match found.name("value").or(found.name("statement")) {
            Some(code) => tokens(&tag[..2], code.as_str()),
            None if tag.starts_with("{#") => continue,
            None => vec![tag.to_owned()],
        };
        let is_link = code[0] == "{%" && ["extends", "include", "import", "from"].contains(&code[1].as_str());
        let Some(target) =
            is_link.then(|| sources.get(links.next().expect("each such tag has a link").target))
        else {
            parts.extend([Part::Tag(code), Part::Text(String::new())]);
            continue;
        };
        code.remove(2);
        // An included file has a scope of its own, which matters only if it or the loop around it is named there.
        let mut scoped = target.tags.iter().flat_map(|tag| tag.words());
        if code[1..] == ["include"]
            && !scoped
                .any(|word| ["set", "block", "extends", "macro", "import", "from", "loop"].contains(&word))
        {
            for part in self::parts(target, sources) {
                if let Part::Text(text) = &part { push_text(&mut parts, text) } else { parts.push(part) }
            }
        } else {
            parts.extend([
                Part::Tag(code),
                Part::File(self::parts(target, sources)),
                Part::Text(String::new()),
            ]);
        }
    }
    push_text(&mut parts, if trims_next { text[read..].trim_start() } else { &text[read..] });
    parts
}

fn push_text(parts: &mut Vec<Part>, text: &str) {
    match parts.last_mut() {
        Some(Part::Text(last)) => *last += text,
        _ => parts.push(Part::Text(text.to_owned())),
    }
}

fn tokens(mark: &str, code: &str) -> Vec<String> {
    let code = code.strip_prefix(['-', '+']).unwrap_or(code);
    let code = code.strip_suffix(['-', '+']).unwrap_or(code);
    let tokens = pattern!(r"(?s){STRING}|\w+|\S").find_iter(code).map(|token| token.as_str());
    [mark].into_iter().chain(tokens).map(str::to_owned).collect()
}

/// Each message is trimmed at both ends.
fn trimmed(mut parts: Vec<Part>) -> Vec<Part> {
    let is_tag = |part: &Part, words: &[&str]| matches!(part, Part::Tag(code) if code[1..].iter().take(words.len()).eq(words));
    let opened = parts.iter().position(|part| is_tag(part, &["block", "system"]));
    let mut depth = 0;
    let closed = opened.and_then(|opened| {
        (opened..parts.len()).find(|&at| {
            depth += i32::from(is_tag(&parts[at], &["block"])) - i32::from(is_tag(&parts[at], &["endblock"]));
            depth == 0
        })
    });
    let system = opened.zip(closed).map(|(opened, closed)| [opened + 1, closed - 1]);
    for [first, last] in [[0, parts.len() - 1]].into_iter().chain(system) {
        if let Part::Text(text) = &mut parts[first] {
            *text = text.trim_start().to_owned();
        }
        if let Part::Text(text) = &mut parts[last] {
            *text = text.trim_end().to_owned();
        }
    }
    parts
}
