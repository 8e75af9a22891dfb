//! A user's text as text, in Markdown and in a command that we suggest.

use prelaunch_core::dotted_key;

/// For the middle of a line or a table's cell. It makes no link, image, tag, heading or further cell, and control
/// characters are spelled out.
pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        let is_hidden =
            c.is_control() && c != '\t' || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match c {
            '\n' => escaped.push_str("<br>"),
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            // Inside a word it opens no emphasis, and the names of metrics stay readable.
            '_' if before.ends_with(char::is_alphanumeric) => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            // GitHub would make a link of a bare address.
            ':' if rest.starts_with("://") => escaped.extend(['\\', c]),
            '.' if before.ends_with("www") => escaped.extend(['\\', c]),
            _ if is_hidden => escaped.extend(['\\'].into_iter().chain(c.escape_unicode())),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// As one word of a POSIX shell.
pub fn shell_quote(word: &str) -> String {
    let plain = word.chars().all(|c| c.is_alphanumeric() || "%+,-./:=@_".contains(c));
    if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// `--set KEY=VALUE`, ready to be pasted into a shell.
pub fn set_flag(names: &[&str], value: &str) -> String {
    format!("--set {}", shell_quote(&format!("{}={value}", dotted_key(names))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_keeps_text_as_text() {
        for (text, escaped) in [
            ("fee_led, 2.3%", "fee_led, 2.3%"),
            ("a|b\n## c", r"a\|b<br>## c"),
            ("<b>&amp; ![x](y) _z_", r"&lt;b>&amp;amp; !\[x\](y) \_z_"),
            ("http://a.example www.b.example", r"http\://a.example www\.b.example"),
            ("\u{1b}\r\u{2028}\u{202e}", r"\\u{1b}\\u{d}\\u{2028}\\u{202e}"),
        ] {
            assert_eq!(escape_markdown(text), escaped);
        }
    }

    #[test]
    fn a_suggested_setting_survives_the_shell() {
        assert_eq!(set_flag(&["model", "big", "url"], "URL"), "--set model.big.url=URL");
        assert_eq!(set_flag(&["model", "gpt-4.1", "url"], "URL"), r#"--set 'model."gpt-4.1".url=URL'"#);
        assert_eq!(set_flag(&["cohort", "it's", "vaults"], "2"), r"--set 'cohort.it'\''s.vaults=2'");
    }
}
