use std::fmt::Write as _;

use prelaunch_scenario::Scenario;

use super::{PromptError, SCENARIO, load, scenario};

const PARTS: [(&str, &str); 4] = [
    ("circle.md", "\n{% include 'a.md' %}"),
    ("typo.md", "Fine.\n{{ vault.eht }}"),
    ("row.md", "{{ loop.index }} {{ token.symbol }}"),
    ("bad-row.md", "\n\n{{ token.symbl }}"),
];

fn check(text: &str, scenario: &Scenario) -> Result<(), PromptError> {
    let cohort = &scenario.cohorts[0];
    let vars = cohort.agent.model_agent().map(|agent| agent.wording.vars.clone()).unwrap_or_default();
    load(&[&[("a.md", text)], &PARTS[..]].concat())?.check(scenario, cohort, &vars, None)
}

#[test]
fn each_fault_is_explained_before_any_call() {
    let mut report = String::new();
    for text in [
        "One\n{{ vault.sliders.trading_activty }}",
        "{{ valt.eth }}",
        "{{ tokens }}",
        "{{ vault.balance }}",
        "{{ market.tokens.symbol }}",
        "{{ vars.mood }}",
        "{{ vars.tones }}",
        "{% if vault.eth > 1000 %}\n{{ market.fee }}{% endif %}.",
        "{% for t in market.tokens | reverse %}\n{% if t.change_1h > 500 %}{{ t.price }}{% endif %}{% endfor %}.",
        "{% if vault.eth > 1000 %}{{ vault.eth | digts }}{% endif %}.",
        "{% if vault.sliders.trade_size == 4 and payout %}{% set p = payout %}{{ p.sorce }}{% endif %}.",
        "{{ harvest.seconds_left }}",
        "{{ portfolio[0].symbol }}",
        "{{ vault.seconds_since_trade | duration }}",
        "{% include 'typo.md' %}",
        "{% for token in market.tokens %}{% include 'bad-row.md' %}{% endfor %}.",
        "{% include 'circle.md' %}",
        "{% include 'missing.md' %}",
        "{% include vars.tone ~ '.md' %}",
        "{% include 'row' ~ '.md' %}",
        "{% extends 'builtin/defualt.md' %}",
        "{% extends 'builtin/default.md' %}\n{% block fee_notes %}Cheap.{% endblock %}",
        "{% extends 'builtin/compact.md' %}\n\nBe bold.",
        "{# To be written. #}",
        "Reply with\n{{\"tool\": \"buy_token\"}}",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{{ 'long ' * 300000 }}",
        "{% block system %}{{ 'long ' * 300000 }}{% endblock %}.",
        "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}",
    ] {
        writeln!(report, "> {}\n{}\n", text.replace('\n', "\\n"), check(text, &scenario()).expect_err(text))
            .unwrap();
    }
    insta::with_settings!({ filters => [(r"\S*\.tmp\w+[/\\]", "")] }, { insta::assert_snapshot!(report) });
}

#[test]
fn sound_prompts_pass() {
    for text in [
        "{{ vars.tone }} {{ vars.mood | default('calm') }} {{ vars.tone | upper }}",
        "{% if vars.mood is defined %}{{ vars.mood.today }}{% endif %}.",
        "{% if 'mood' in vars %}{{ vars.mood }}{% endif %}.",
        "{% if harvest %}{% set left = harvest.seconds_left %}{% else %}{% set left = 0 %}{% endif %}{{ left }}",
        "{% for token in market.tokens %}{% include 'row.md' %}{% endfor %}",
        "{% for t in market.tokens %}{% for t in portfolio %}{{ t.balance }}{% endfor %}{% endfor %}.",
        "{% set n = namespace(sum=0) %}{% for i in range(3) %}{% set n.sum = n.sum + i %}{% endfor %}{{ n.sum }}",
        "{% for name, level in vault.sliders | items %}{{ name }}{{ level }}{% endfor %}",
        "{{ market.tokens[0].symbol }} {{ market | tojson }}",
        "{% extends 'builtin/default.md' %}{% set x %}1{% endset %}{% block last %}{% block own %}{{ x }}{% endblock %}{% endblock %}",
    ] {
        assert_eq!(check(text, &scenario()), Ok(()), "{text}");
    }
}

#[test]
fn a_prompt_may_rely_on_what_its_scenario_always_has() {
    let ends_before_a_harvest = Scenario::parse(&SCENARIO.replace("\"3d\"", "\"1d\"")).unwrap();
    assert_eq!(check("{{ harvest.seconds_left }} {{ launches[0].symbol }}", &ends_before_a_harvest), Ok(()));
}

#[test]
fn files_nest_ten_deep_and_no_deeper() {
    let chain = |depth: usize| {
        let text = |at| if at == depth { "End".into() } else { format!("{{% include '{}.md' %}}", at + 1) };
        load(&Vec::from_iter((1..=depth).map(|at| (format!("{at}.md"), text(at)))))
    };
    assert_eq!(super::render(&chain(10).unwrap()).user, "End");
    assert!(chain(11).unwrap_err().problem.contains("at most 10 deep"));
}
