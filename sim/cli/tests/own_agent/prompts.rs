use serde_json::{Value, json};

use crate::harness::{Project, Reply, Server};
use crate::{RUN, served};

fn with_prompt(prompt: &str) -> (Project, Server) {
    let server = Server::start(|request| match request["seed"].as_u64().unwrap() % 3 {
        0 => Reply::buy("OTTER", 5),
        _ => Reply::observe("Quiet."),
    });
    let project =
        served(&server, 3, "[experiment]\nseeds = 3\n[[gate]]\nmetric = 'paralysis'\nmax_increase = 0.5");
    project.write("p.md", prompt);
    (project, server)
}

fn messages(prompt: &str) -> Value {
    let shown = with_prompt(prompt).0.run("prompt s.toml --json --set cohort.pilot.vars.tone=bold").ok();
    assert_eq!(shown.stderr, "");
    shown.json()["request"]["messages"].take()
}

#[test]
fn pythons_methods_work() {
    let prompt = r#"{% for name, level in vault.sliders.items() if name.startswith("trade") %}{{ name.title() }}{% endfor %}
        {{- vars.tone.upper() }} {{ vars.get("mood", "calm") }} {{ "{:.2f}".format(vault.eth) }} {{ "%.1f" | format(vault.eth) }}
        {%- for token in market.tokens %} {{ token.symbol.lower() }}{% endfor %}"#;
    assert_eq!(
        messages(prompt)[0]["content"].as_str().unwrap().to_lowercase(),
        "trade_sizebold calm 2.00 2.0 otter waffle"
    );
    assert!(messages("{{ vault.id.upper() }}").to_string().contains("PILOT/0"));
    with_prompt("{{ vault.slider.items() }}")
        .0
        .run("validate s.toml")
        .exits(2)
        .says("did you mean `vault.sliders`?");
}

#[test]
fn a_value_that_a_format_has_no_place_for_is_an_error() {
    for slip in [
        r#""{:.2f}" | format(vault.eth)"#,
        r#""%.2f".format(vault.eth)"#,
        r#""%s" | format(1, vault.eth)"#,
        r#""{x}" | format(x=vault.eth)"#,
    ] {
        let (project, server) =
            with_prompt(&format!("{{% if portfolio %}}{{{{ {slip} }}}}{{% endif %}}Decide."));
        project.run(RUN).exits(2).says("has no place for a value");
        assert_eq!(server.count(), 0);
    }
}

#[test]
fn a_list_of_chat_messages_keeps_its_roles() {
    let list = |cash: &str| {
        json!([
            {"role": "system", "content": "You run a vault."},
            {"role": "user", "content": "An \"example\"."},
            {"role": "assistant", "content": "Held."},
            {"role": "user", "content": format!("You have {cash} ETH.")},
        ])
    };
    let written = list("{{ vault[\"eth\"] }}");
    assert_eq!(messages(&format!("{written:#}")), list("2.0"));
    assert_eq!(messages(&json!({ "messages": written }).to_string()), list("2.0"));

    let from_windows = written.to_string().replace("a vault.", r"a vault.\r\nBe calm.");
    let (project, server) = with_prompt(&from_windows);
    project.run(RUN).ok();
    assert_eq!(server.requests()[0]["messages"][0]["content"], "You run a vault.\nBe calm.");
    project.run("run run/scenario.toml --chain native --offline --recording none --out again").ok();
    project.run("export run --format sft --out sft").ok();
    assert_eq!(crate::exported(&project, "sft")[0]["messages"][2], server.requests()[0]["messages"][2]);

    for (slip, message) in [
        (r#"[{"role": "user", "content": {{ vault.id | tojson }} }]"#, "{% block system %}"),
        ("- role: system\n  content: {{ vault.id }}", "{% block system %}"),
        (r#"[{"role": "user", "content": "x\u0000"}]"#, "message 1 holds a NUL"),
        (r#"[{"role": "tool", "content": "x"}]"#, "message 1 has the role"),
        (r#"[{"role": "user", "content": "x"}, {"role": "user", "content": "{{ vault."}]"#, "message 2"),
    ] {
        with_prompt(slip).0.run("validate s.toml").exits(2).says(message);
    }
}

#[test]
fn placeholders_of_other_languages_and_a_blind_prompt_get_a_warning() {
    let warnings = |prompt: &str| {
        with_prompt(prompt).0.run("validate s.toml --json").ok().json()["warnings"].to_string()
    };
    let blind = warnings("Money left: {cash}\nQuotes: {quotes}\nMake one move.");
    assert!(
        blind.contains("{cash}, {quotes} are sent as they stand") && blind.contains("reads no variable"),
        "{blind}"
    );
    for placeholder in ["${cash}", "{cash:.2f}", "{state.cash}", "%(cash)s", "{:.2f}"] {
        assert!(
            warnings(&format!("{{{{ vault.eth }}}} {placeholder}"))
                .contains(&format!("{placeholder} is sent")),
            "{placeholder}"
        );
    }
    let sound = r#"{{ vault.eth }} {"tool": "buy_token"} {} {a: 1} {# {cash} #} {% raw %}{cash}{% endraw %} {{ "{x}".format(x=1) }} 5%"#;
    assert_eq!(warnings(sound), "[]");
    let (project, _server) = with_prompt("Decide on {cash}.");
    project.run("sweep s.toml --seeds 2 --chain native --no-cross-check").ok().says("{cash} is sent");
}

const BEFORE: &str = "{% block system %}Be calm.{% endblock %}You have {{ vault.eth }} ETH.{% if time.day > 9 %} Sell.{% endif %}\n";

/// The exit codes of `check` alone and against the checkout that has [`BEFORE`].
fn checked(after: &str) -> [Option<i32>; 2] {
    let (project, _server) = with_prompt(BEFORE);
    let check = "check s.toml --chain native --no-cross-check";
    project.run(&format!("{check} --update")).ok();
    ["s.toml", "p.md"].iter().for_each(|file| project.write(&format!("main/{file}"), project.read(file)));
    project.write("p.md", after);
    project.write("cash.md", "You have {{ vault.eth }} ETH.\n");
    [project.run(check).code, project.run(&format!("{check} --against main")).code]
}

#[test]
fn an_edit_that_can_alter_no_request_passes_check_and_any_other_does_not() {
    for alike in [
        BEFORE.trim_end().to_owned(),
        format!("{{# A note. -#}}\n\n{BEFORE}\n\n"),
        BEFORE.replace("{{ vault.eth }}", "{{vault.eth}}").replace("Be calm.", "\nBe calm.\n"),
        BEFORE.replace("You have {{ vault.eth }} ETH.", "{% include 'cash.md' %}"),
    ] {
        assert_eq!(checked(&alike), [Some(0); 2], "{alike}");
    }
    // No run here reaches day 10, so none can judge these.
    for unseen in
        [BEFORE.replace("Sell.", "Buy."), BEFORE.replace("> 9", "> 8"), BEFORE.replace(" Sell.", "  Sell.")]
    {
        assert_eq!(checked(&unseen), [Some(1); 2], "{unseen}");
    }
}

#[test]
fn samples_still_answer_a_prompt_that_has_gained_a_comment() {
    let (project, _server) = with_prompt(BEFORE);
    project.run("probe s.toml --points 10 --out probe").ok();
    let fitted = "validate s.toml --set cohort.pilot.agent=fitted --set cohort.pilot.samples_from=probe/samples.jsonl.zst";
    project.write("p.md", format!("{{# A note. #}}{}", BEFORE.trim_end()));
    project.run(fitted).ok();
    project.write("p.md", BEFORE.replace("calm", "bold"));
    project.run(fitted).exits(2).says("needs a model");
}
