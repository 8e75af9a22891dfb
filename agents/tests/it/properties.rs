//! Whatever the file, a prompt or a profile loads or is refused by name. `PROPTEST_CASES` makes these long.

use prelaunch_agents::{Profile, Prompt};
use prelaunch_scenario::Scenario;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const SCENARIO: &str = "duration = '1h'\nmarket.tokens = ['A', 'B']\ncohort.pilot.vaults = 1";

/// Pieces of real templates, so that random input gets past the first check.
fn any_template() -> impl Strategy<Value = String> {
    let tags = "{{ vault.eth }}|{% block system %}|{% endblock %}|{% raw %}|{% endraw %}|{% if harvest %}|{% endif %}|\
        {% extends 'builtin/compact.md' %}|{% include 'p.md' %}|{% include '|{% set a %}|{% endset %}|\
        {{|}}|{%|%}|{#|#}|-|'|\"|“|```|\n";
    let piece =
        prop_oneof![3 => select(Vec::from_iter(tags.split('|'))).prop_map(String::from), 1 => ".{0,4}"];
    prop::collection::vec(piece, 0..7).prop_map(|pieces| pieces.concat())
}

proptest! {
    #[test]
    fn any_prompt(text in any_template()) {
        let (folder, scenario) = (tempfile::tempdir().unwrap(), Scenario::parse(SCENARIO).unwrap());
        let path = folder.path().join("p.md");
        std::fs::write(&path, text).unwrap();
        let vars = Default::default();
        if let Err(error) = Prompt::load(&path).and_then(|prompt| prompt.check(&scenario, &scenario.cohorts[0], &vars, None)) {
            prop_assert!(error.file.ends_with(".md") && !error.problem.is_empty(), "{error}");
        }
    }

    #[test]
    fn any_damage_to_a_profile(at: Index, length in 0..40usize, patch in "(?s).{0,3}|[\\[\\]=\"\n,]|nan|e999") {
        let mut text: Vec<char> = include_str!("../../profiles/default.toml").chars().collect();
        let start = at.index(text.len());
        text.splice(start..text.len().min(start + length), patch.chars());
        match Profile::parse(&String::from_iter(text), "mine.toml") {
            Ok(profile) => prop_assert_eq!(Profile::parse(&profile.to_toml(), "copy").unwrap(), profile),
            Err(error) => prop_assert!(error.to_string().starts_with("mine.toml")),
        }
    }
}
