//! Files and values as people save and type them.

use prelaunch_scenario::{TextError, TextFault, limits, read_text};

use crate::{SMALL, every_key, folder, small_with, study};

fn read(bytes: &[u8]) -> Result<String, TextError> {
    let folder = folder(&[]);
    let path = folder.path().join("a file.md");
    std::fs::write(&path, bytes).expect("a file");
    read_text(&path)
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn encodings_and_line_ends_give_the_same_text() {
    let clean = "one\nдва 🦦\n\n三\n";
    for ends in [clean, "one\r\nдва 🦦\r\n\r\n三\r\n", "one\rдва 🦦\r\n\n三\r"] {
        for text in [ends.to_owned(), format!("\u{feff}{ends}")] {
            for bytes in [utf16(&text, u16::to_le_bytes), utf16(&text, u16::to_be_bytes), text.into_bytes()] {
                assert_eq!(read(&bytes).unwrap(), clean, "{bytes:?}");
            }
        }
    }
    assert_eq!(read(b"").unwrap(), "");
}

#[test]
fn scenario_text_is_cleaned_as_a_file_is() {
    let saved = format!("\u{feff}{}", every_key().replace('\n', "\r\n"));
    assert_eq!(study(&saved, &[]).unwrap(), study(&every_key(), &[]).unwrap());
}

#[test]
fn what_is_not_text_is_refused_by_line() {
    let cut_short = &utf16("\u{feff}a\nb", u16::to_le_bytes)[..7];
    let cases: [(&[u8], usize); 4] =
        [(b"a\r\nb\ncaf\xe9", 3), (cut_short, 2), (b"\xff\xfe\0\0a\0\0\0", 1), (b"\xff\xfe\0\xd8", 1)];
    for (bytes, expected) in cases {
        assert!(
            matches!(read(bytes).unwrap_err().fault, TextFault::Encoding { line } if line == expected),
            "{bytes:?}"
        );
    }
}

#[test]
fn a_file_may_reach_its_limit_and_not_pass_it() {
    assert_eq!(read(&vec![b'a'; limits::FILE_BYTES]).unwrap().len(), limits::FILE_BYTES);
    assert!(matches!(
        read(&vec![b'a'; limits::FILE_BYTES + 1]).unwrap_err().fault,
        TextFault::TooLarge { .. }
    ));
}

#[test]
fn spellings_of_one_value_agree() {
    let cases: &[(&str, &[&str])] = &[
        (
            "duration",
            &["1h 30m", "90 minutes", "1.5h", "1.50 Hours", "90M", "1h30m", "' 5400s '", "90\u{a0}min"],
        ),
        ("market.fee", &["2.4%", "2.4 %", "2.40\u{202f}%", "24e-1%", "2.4％"]),
        ("market.fee", &["0%", "0", "'0'"]),
        ("harvest.buyback", &["0s", "0"]),
        ("market.pool_eth", &["1500", "1_500", "'1500'", "'1_500.0'", "1.5e3", "+15000E-1", "0x5dc"]),
        ("cohort.crowd.vaults", &["2000", "'2000'", "2000.0", "2e3"]),
        ("cohort.crowd.sliders.trade_size", &["4", "'4'", "[0, 0, '0', 1, 0]"]),
        ("cohort.crowd.poll_offset", &["aligned", "ALIGNED", "' Aligned'"]),
        ("cohort.crowd.holdings", &["{ OTTER = 1 }", "{ otter = '1', SIGMA = 0 }"]),
        ("cohort.crowd.owners.join", &["1h", "{ from = '1h', to = '60m' }", "[{ from = '1h', weight = 1 }]"]),
        ("cohort.crowd.owners.stay", &["5d", "{ median = '5d', sigma = 0 }"]),
        ("timing.inference", &["9s", "['9s', '9s']"]),
        ("harvest.at", &["['2h']", "2h"]),
    ];
    let untouched = small_with("seed=1").unwrap();
    for (key, spellings) in cases {
        let read = |value| small_with(&format!("{key}={value}")).unwrap();
        assert_ne!(read(spellings[0]), untouched, "{key}");
        spellings.iter().for_each(|value| assert_eq!(read(value), read(spellings[0]), "{key}={value}"));
    }
}

#[test]
fn a_url_comes_to_its_base() {
    let cases = [
        ("http://127.0.0.1:8000", "http://127.0.0.1:8000/v1"),
        ("http://127.0.0.1:8000/", "http://127.0.0.1:8000/v1"),
        ("HTTP://LOCALHOST:8000/v1/", "http://localhost:8000/v1"),
        ("http://[::1]:8000/v1/chat/completions/", "http://[::1]:8000/v1"),
        ("https://example.invalid/chat/completions", "https://example.invalid/v1"),
        ("https://example.invalid/v1beta/openai/", "https://example.invalid/v1beta/openai"),
    ];
    for (given, base) in cases {
        assert_eq!(small_with(&format!("model.local.url={given}")).unwrap().models["local"].url, base);
    }
}

#[test]
fn a_file_cannot_drive_the_terminal() {
    for text in
        ["\"\\u001b[2J\" = 1", "agent = \"\\u001b[2J\\u009b\"", "agent = \u{1b}[2J", "agent = 1 # \u{9b}2J"]
    {
        let shown = study(&format!("{SMALL}{text}"), &[]).unwrap_err().to_string();
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }
}
