//! Calls and reasoning that the server left in the text.

use super::*;

const HOLD: &str = r#"{"name": "record_observation", "arguments": {"content": "Flat."}}"#;
const XML: &str = "<function=sell_token>\n<parameter=token>\nKELP\n</parameter>\n<parameter=spend_pct>\n12.5\n</parameter>\n</function>";

/// What opens reasoning, and what closes it.
const WRAPPERS: [(&str, &str); 15] = [
    ("<think>", "</think>"),
    ("<Thinking>", "</Thinking>"),
    ("<reasoning effort=\"low\">", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<market_analysis>", "</market_analysis>"),
    ("<seed:think>", "</seed:think>"),
    ("<thinking>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<think>", "assistantfinal"),
];

/// The same sale in each form of markup.
fn marked_sales() -> Vec<String> {
    let named = r#"<invoke name="sell_token"><parameter name="token">KELP</parameter>
        <parameter name="spend_pct" string="false">12.5</parameter></invoke>"#;
    let elements = "<token>KELP</token><reason>Ran far.</reason><spend_pct>12.5</spend_pct>";
    let pairs = "<arg_key>token</arg_key><arg_value>KELP</arg_value>\n<arg_key>spend_pct</arg_key><arg_value>12.5</arg_value>";
    vec![
        XML.to_owned(),
        tagged(XML),
        format!("<seed:tool_call>{XML}</seed:tool_call>"),
        format!("<minimax:tool_call>{named}</minimax:tool_call>"),
        named.replace("<i", "<｜DSML｜i").replace("<p", "<｜DSML｜p").replace("</", "</｜DSML｜"),
        format!("<function=sell_token>{ARGUMENTS}</function>"),
        format!("<tool_call>sell_token\n{pairs}\n</tool_call>"),
        format!("<sell_token>{elements}</sell_token>"),
        r#"<sell_token token="KELP" spend_pct='12.5'/>"#.to_owned(),
        tagged(&format!("<name>sell_token</name><arguments>{ARGUMENTS}</arguments>")),
        format!("<action><tool>sell_token</tool><parameters>{elements}</parameters></action>"),
        format!(
            "<|channel|>commentary to=functions.sell_token <|constrain|>json<|message|>{ARGUMENTS}<|call|>"
        ),
        format!("<|start|>assistant to=functions.sell_token<|channel|>analysis<|message|>{ARGUMENTS}"),
        format!("[TOOL_CALLS]sell_token[ARGS]{ARGUMENTS}"),
        format!(
            "<|tool_call_begin|>functions.sell_token:0<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|>"
        ),
        format!("<｜tool▁call▁begin｜>function<｜tool▁sep｜>sell_token\n```json\n{ARGUMENTS}\n```"),
    ]
}

#[track_caller]
fn assert_recovered(texts: impl IntoIterator<Item = String>) {
    for text in texts {
        let (action, words) = read(Tools, &says(text.as_str()));
        assert_eq!((action, words.recovered), (SELL, true), "{text}");
    }
}

#[test]
fn a_draft_in_any_wrapper_is_never_the_decision() {
    for (open, close) in WRAPPERS {
        for draft in [format!("Perhaps\n```json\n{OTHER}\n```\nNo."), tagged(OTHER)] {
            for opening in [open, ""] {
                let text = format!("{opening}{draft}{close}");
                let (action, words) = read(Json, &says(format!("{text}{FLAT}")));
                assert_eq!((action, words.reasoning.as_ref()), (SELL, Some(&draft)), "{text}");
                assert_invalid(NoCall, [says(format!("{text}\nNothing today."))]);
            }
            assert_invalid(CutOff, [says(format!("{open}{draft}"))]);
        }
    }
    let granite = format!("Here is my thought process:\n{OTHER}\nHere is my response:\n{NESTED}");
    assert_recovered([granite, format!("{NESTED}\n[Analysis]\n{OTHER}\n[/Analysis]")]);
    assert_invalid(CutOff, [says(format!("<reasoning><think>Hm.</think>\n{OTHER}"))]);
}

#[test]
fn a_tag_inside_a_call_and_a_heading_in_brackets_are_only_text() {
    let note = "</think> <reasoning> [THINK]";
    let noted = XML.replace("</function>", &format!("<parameter=content>{note}</parameter></function>"));
    for call in [noted, with(FLAT.parse().unwrap(), "content", note).to_string()] {
        let (action, words) = read(Tools, &says(format!("[Analysis] Toppy.\n{call}<|end|>")));
        assert_eq!((action, words.content.as_deref(), words.reasoning), (SELL, Some(note), None), "{call}");
    }
}

#[test]
fn a_tag_that_is_left_open_before_a_real_call_cuts_nothing_off() {
    let after = |text: &str| with(calls("sell_token", ARGUMENTS), "content", text);
    for text in ["<analysis>KELP has run far.", "My <plan> is to sell."] {
        assert_eq!(read(Tools, &after(text)).0, SELL, "{text}");
    }
    assert_invalid(CutOff, [after("<think>KELP has"), after(&format!("<plan>{}", tagged(OTHER)))]);
}

#[test]
fn a_call_beside_prose_is_recovered() {
    let frames = [
        ("KELP has run far.\n", ""),
        ("", "\nI will hold the rest."),
        ("It is too risky to keep. ", " That locks in a gain."),
        ("I will use sell_token:\n", "\n"),
        ("Having weighed each option, my call is:\n", ""),
        ("**Decision:** `", "`"),
        (
            "My last order was rejected, but this is the best option:\n",
            "\nToo risky to do more. No trade in MOSS.",
        ),
        ("<answer>", "</answer>"),
        ("The row is {\"name\": \"KELP\", \"change\": 40} in {my} table.\n", ""),
        ("<|python_tag|>", "<|eom_id|>"),
        ("[TOOL_CALLS][", "]"),
        ("涨得太多了。", ""),
    ];
    assert_recovered(
        frames.iter().flat_map(|(before, after)| [FLAT, NESTED].map(|call| [before, call, after].concat())),
    );
    assert_eq!(read(Tools, &says(format!("{HOLD}\nToo risky. I will wait."))).0, Action::Observe);
}

#[test]
fn a_call_in_markup_is_recovered() {
    assert_recovered(marked_sales());
    assert_recovered(
        marked_sales().iter().map(|call| format!("<think>{OTHER}</think>Not buy_token.\n{call}\nDone.")),
    );
    for hold in ["<function=record_observation></function>", "<tool_call>record_observation</tool_call>"] {
        assert_eq!(read(Tools, &says(hold)).0, Action::Observe, "{hold}");
    }
}

#[test]
fn markup_that_is_broken_or_stops_early_is_no_decision() {
    assert_invalid(CutOff, ("<function=sell_token>".len()..XML.len()).map(|end| says(&XML[..end])));
    let twice = XML.replace("</function>", "<parameter=token>HERON</parameter></function>");
    let broken =
        [twice, XML.replacen("</parameter>", "", 1), tagged("KELP, 5"), XML.replace("\n</f", " or less</f")];
    assert_invalid(MalformedArguments, broken.map(says));
    assert_invalid(UnknownTool, [says(XML.replace("sell_token", "withdraw"))]);
}

#[test]
fn no_call_is_recovered_from_text_that_holds_a_different_one() {
    let sales = marked_sales().into_iter().chain([NESTED.to_owned(), format!("```json\n{FLAT}\n```")]);
    for sale in sales {
        for other in [HOLD, &tagged(OTHER), "<function=record_observation></function>"] {
            assert_invalid(
                SeveralCalls,
                [says(format!("{sale}\nOr:\n{other}")), says(format!("{other}\n{sale}"))],
            );
        }
        let unread =
            [r#"record_observation(content="Flat.")"#, "{'name': 'record_observation'}", &HOLD[..40]];
        for text in unread.map(|other| format!("{sale}\nOr:\n{other}")) {
            assert!(matches!(read(Tools, &says(text.as_str())).0, Action::Invalid(_)), "{text}");
        }
    }
    assert_invalid(SeveralCalls, [with(calls("record_observation", "{}"), "content", XML)]);
}

#[test]
fn json_that_the_prose_only_speaks_of_or_takes_back_is_seen_but_not_read() {
    let frames = [
        ("I will not send ", ""),
        ("", " or perhaps not"),
        ("I ruled this out:\n```json\n", "\n```"),
        ("One option:\n```\n", "\n```\nThe pool is thin, though."),
        ("", "\nOn second thought, it can run."),
        ("", "\nToo risky."),
        ("Were I bolder, I would send:\n", ""),
        ("At the last poll I called:\n", "\nThat is enough."),
        ("", "\nBut the owner wants calm."),
        ("", "\nCorrection: make it HERON."),
        ("", "\nThe fee is high, so I'll wait."),
        ("", "\nFinal answer: record_observation"),
        ("", "\n{\"action\": \"hold\"}"),
        ("[", ", {\"hold\": true}]"),
        ("{\"idea\": ", ", \"go\": false}"),
    ];
    assert_invalid(UnreadCall, frames.map(|(before, after)| says([before, NESTED, after].concat())));
    let dropped = [("I will not send ", ""), ("", "\nNo, I will hold."), ("", "\n{\"action\": \"hold\"}")];
    assert_invalid(UnreadCall, dropped.map(|(before, after)| says([before, &tagged(XML), after].concat())));
    assert_invalid(UnreadCall, [says(r#"sell_token(token="KELP", spend_pct=5)"#)]);
}

#[test]
fn the_first_rules_still_read_as_they_did() {
    let first = |message: Value| {
        let reply =
            Api::ChatCompletions.decode_by(ReplyRules::First, json!({"choices": [{"message": message}]}));
        parse_reply(&reply, Tools, |symbol| ["KELP", "$REED"].contains(&symbol).then_some(TokenId(1))).action
    };
    assert_eq!(first(says(format!("[THINK]```{NESTED}```[/THINK]{HOLD}"))), SELL);
    assert_eq!(first(says(XML)), Action::Invalid(NoCall));
    assert_eq!(first(calls("record_observation", "")), Action::Invalid(CutOff));
    assert_eq!(first(sells(json!("REED"), json!(5))).trade().unwrap().token, None);
}
