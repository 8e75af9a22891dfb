//! Takes this machine's folders out of text that will be shared, such as a report or a data card.
//!
//! It works on finished text, since stored results hold their messages in that form.

use std::collections::BTreeSet;

const FILE_KEYS: [&str; 9] = [
    ".artefact",
    ".strategies_from.file",
    ".command",
    ".watch",
    ".prompt",
    ".profile",
    ".samples_from",
    ".replies",
    ".tools",
];
const SEPARATORS: [char; 2] = ['/', '\\'];
/// What may stand just before a path, besides white space.
const OPENERS: [char; 6] = ['(', '[', '=', '`', '"', '\''];
/// What ends a word of a message, and so a path.
const CLOSERS: [char; 9] = ['.', ',', ':', ';', ')', ']', '`', '"', '\''];
/// In the name of one folder, such as `My Trading Agents`.
const MOST_SPACES: usize = 4;

/// Cuts each absolute path down to its last name: `/home/ann/replies.jsonl` becomes `…/replies.jsonl`.
pub fn without_local_paths(text: &str) -> String {
    keeping(text, 1)
}

/// A suggested command, without this machine's folders or the way to a model's server, which may hold a key.
pub fn shareable_command(command: &str) -> String {
    let key = r"model\.[^=]*?(?:\.(?:url|headers|query)\b[^=]*=|=\{)|model=";
    let set = regex::Regex::new(&format!(r"--set (?:'(?<a>{key})(?:[^']|'\\'')*'|(?<b>{key})\S*)"));
    without_local_paths(&set.expect("the pattern is valid").replace_all(command, "--set ${a}${b}…"))
}

/// The values of a sweep's axis. If they name files, those keep as many folders as it takes to tell them apart.
pub fn shareable_values(key: &str, texts: &[String]) -> Vec<String> {
    let names_files = FILE_KEYS.iter().any(|name| key.ends_with(name)) || key.contains(".lookups.");
    if !names_files && !texts.iter().any(|text| text.starts_with('{') || text.starts_with("[{")) {
        return texts.to_vec();
    }
    let distinct = |texts: &[String]| BTreeSet::from_iter(texts).len();
    let deepest = texts.iter().map(|text| text.matches(SEPARATORS).count()).max().unwrap_or(0);
    (1..=deepest)
        .map(|names| Vec::from_iter(texts.iter().map(|text| keeping(text, names))))
        .find(|cut| distinct(cut) == distinct(texts))
        .unwrap_or_else(|| texts.to_vec())
}

fn keeping(text: &str, names: usize) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(first) = rest.chars().next() {
        let starts_word = kept.chars().next_back().is_none_or(|c| c.is_whitespace() || OPENERS.contains(&c));
        let length = if starts_word && is_absolute(rest) { path_length(rest) } else { first.len_utf8() };
        let (piece, after) = rest.split_at(length);
        match piece.trim_end_matches(SEPARATORS).rmatch_indices(SEPARATORS).nth(names - 1) {
            Some((cut, _)) if cut > 0 => kept.extend(["…", &piece[cut..]]),
            _ => kept += piece,
        }
        rest = after;
    }
    kept
}

/// On any system, since a result may have been made on another.
fn is_absolute(text: &str) -> bool {
    match text.as_bytes() {
        [b'/', next, ..] => !next.is_ascii_whitespace(),
        [b'\\', b'\\', ..] => true,
        [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
        _ => false,
    }
}

/// A space is inside the path if a word soon after it goes on with a separator.
fn path_length(text: &str) -> usize {
    let (mut length, mut read, mut spaces) = (0, 0, 0);
    for word in text.split_inclusive(char::is_whitespace) {
        let bare = word.trim_end();
        if read > 0 && (is_absolute(bare.trim_start_matches(OPENERS)) || bare.contains("://")) {
            break;
        }
        if bare.contains(SEPARATORS) {
            (length, spaces) = (read + bare.len(), 0);
        }
        (read, spaces) = (read + word.len(), spaces + 1);
        if spaces > MOST_SPACES || bare.ends_with(CLOSERS) || !word.ends_with(' ') {
            break;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_absolute_paths_are_cut() {
        for (text, shared) in [
            ("cannot read /home/ann/r.jsonl: gone", "cannot read …/r.jsonl: gone"),
            ("in /home/ann/a.sqlite or /srv/b.jsonl. Run it", "in …/a.sqlite or …/b.jsonl. Run it"),
            ("(prompt=/Users/Ann Lee/My Trading Agents/p.md)", "(prompt=…/p.md)"),
            (r"`C:\Users\Ann Lee\out` is invalid", r"`…\out` is invalid"),
            ("/home/ann/out/ is invalid", "…/out/ is invalid"),
            ("/home/ann/out failed at http://a/v1", "…/out failed at http://a/v1"),
        ] {
            assert_eq!(without_local_paths(text), shared);
        }
        let plain = "pilot/3 at http://127.0.0.1:8000/v1 in runs/a/seed-1, 1 / 2, é </b> /start";
        assert_eq!(without_local_paths(plain), plain);
    }

    #[test]
    fn a_shared_command_keeps_no_way_to_a_server() {
        let sets = ["model.m.url=https://u:p@h/v1", "model.m.headers.x-key=it's a key", "model.m.name=big"];
        let sets = sets.map(|set| format!("--set {}", crate::shell_quote(set))).join(" ");
        assert_eq!(
            shareable_command(&format!("prelaunch why /home/ann/s.toml {sets} --metric herding")),
            "prelaunch why …/s.toml --set model.m.url=… --set model.m.headers.x-key=… --set model.m.name=big --metric herding"
        );
    }

    #[test]
    fn files_of_one_name_keep_the_folder_that_tells_them_apart() {
        let paths = ["/home/ann/v1/p.md", "/home/ann/v2/p.md", "q.md"].map(str::to_owned);
        assert_eq!(shareable_values("cohort.a.prompt", &paths), ["…/v1/p.md", "…/v2/p.md", "q.md"]);
        assert_eq!(shareable_values("cohort.a.vars.text", &paths), paths);
    }
}
