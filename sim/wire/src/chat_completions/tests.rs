use serde_json::{Value, json};

use super::trainer;
use crate::*;

const API: Api = Api::ChatCompletions;

fn request(output: Output, extra: Value) -> Request {
    Request {
        model: "small".into(),
        messages: vec![Message { role: Role::User, content: "Market.".into() }],
        turns: Vec::new(),
        omit: Vec::new(),
        output,
        sampling: Sampling {
            temperature: 0.5,
            top_p: 1.0,
            max_tokens: 9,
            max_tokens_field: "max_tokens",
            seed: 4,
        },
        extra: extra.as_object().unwrap().clone(),
    }
}

fn structured(extra: Value) -> Request {
    request(
        Output::Json(ResponseSchema { name: "decision".into(), schema: json!({"type": "object"}) }),
        extra,
    )
}

fn decode(message: Value) -> Reply {
    API.decode(json!({"choices": [{"message": message}]}))
}

#[test]
fn a_users_tool_is_sent_as_written_and_the_fields_keep_their_order() {
    let tools = Tool::list(&json!([{"function": {"strict": true, "name": "swap"}, "type": "function"}]));
    assert_eq!(tools[0].name(), "swap");
    let body = API.encode(&request(Output::ToolCall(tools), json!({"top_k": 20, "top_p": 0.1})));
    let expected = concat!(
        r#"{"temperature":0.5,"top_p":0.1,"max_tokens":9,"#,
        r#""tools":[{"function":{"strict":true,"name":"swap"},"type":"function"}],"tool_choice":"required","#,
        r#""top_k":20,"model":"small","seed":4,"stream":false,"messages":[{"role":"user","content":"Market."}]}"#,
    );
    assert_eq!(body.to_string(), expected);
}

#[test]
fn the_schema_to_edit_is_the_one_that_is_sent() {
    for extra in [json!({}), json!({"response_format": {"json_schema": {"schema": {}}}})] {
        let mut request = structured(extra);
        *request.response_schema_mut().unwrap() = "edited".into();
        assert_eq!(API.encode(&request)["response_format"]["json_schema"]["schema"], "edited");
    }
    assert_eq!(structured(json!({"response_format": {"type": "json_object"}})).response_schema_mut(), None);
}

#[test]
fn extra_fields_count_towards_the_limit_on_output() {
    let limit = |extra| API.max_output_tokens(&API.encode(&structured(extra)));
    assert_eq!([limit(json!({})), limit(json!({"max_completion_tokens": 50, "n": 2}))], [9, 100]);
}

#[test]
fn a_stored_body_gives_back_its_messages() {
    let request = structured(json!({}));
    let parts = RequestParts::of(&API.encode(&request));
    assert_eq!(parts.messages, request.messages);
    assert_eq!(parts.offered, [("response_format", parts.settings["response_format"].clone())]);
    assert_eq!(parts.settings.get("messages"), None);
}

#[test]
fn text_and_reasoning_are_found_in_fields_and_in_parts() {
    let parts = json!([{"type": "thinking", "thinking": "Two."}, {"type": "text", "text": "Hold."}]);
    let reply = decode(json!({"content": parts, "reasoning": " ", "reasoning_content": "One."}));
    assert_eq!((&*reply.text, reply.verbatim.text), ("Hold.", None));
    assert_eq!(reply.reasoning, ["One.", "Two."]);
}

#[test]
fn a_call_is_found_in_each_form_but_is_verbatim_only_in_the_standard_one() {
    let function = json!({"name": "buy", "arguments": "{}"});
    for (message, well_formed, verbatim) in [
        (json!({"tool_calls": [{"function": function}]}), true, true),
        (json!({"tool_calls": [function]}), true, false),
        (json!({"tool_calls": [], "function_call": function}), true, false),
        (json!({"tool_calls": [{"function": {"tool": "buy", "parameters": "{}"}}]}), false, false),
    ] {
        let reply = decode(message);
        let [call] = &reply.tool_calls[..] else { panic!("{reply:?}") };
        assert_eq!((call.name.as_deref(), call.arguments.as_str()), (Some("buy"), Some("{}")));
        assert_eq!((call.well_formed, reply.verbatim.call.is_some()), (well_formed, verbatim));
    }
}

#[test]
fn usage_includes_what_servers_count_apart() {
    let usage = |usage| API.decode(json!({ "usage": usage })).usage;
    let apart =
        json!({"prompt_tokens": 5, "prompt_tokens_details": {"cached_tokens": 20}, "total_tokens": 32});
    assert_eq!(usage(apart), Usage { input: Some(25), cached: 20, cache_writes: 0, output: Some(7) });
    assert_eq!(usage(json!({"prompt_tokens": 0, "completion_tokens": 0})), Usage::default());
}

#[test]
fn an_error_is_told_from_a_reply_by_the_body_alone() {
    let error = |message: &str, status| Err(NotAReply::Error { message: Some(message.into()), status });
    for (body, expected) in [
        (json!({"choices": [{"message": {}}], "error": ""}), Ok(())),
        (json!({"choices": []}), Err(NotAReply::Unrecognised)),
        (json!({"error": {"message": "Busy", "code": "429"}}), error("Busy", Some(429))),
        (json!([{"error": {"message": "Busy", "code": 7}}]), error("Busy", None)),
        (json!({"detail": "Not Found"}), error("Not Found", None)),
        (json!({"choices": [{"message": {}, "finish_reason": "abort"}]}), error("abort", None)),
    ] {
        assert_eq!(API.check(200, &body), expected, "{body}");
    }
}

fn failing(message: &str, code: &str) -> Value {
    json!({"error": {"message": message, "code": code}})
}

fn ending(reason: Value) -> Value {
    json!({"choices": [{"message": {"role": "assistant", "content": ""}, "finish_reason": reason}]})
}

#[test]
fn a_bad_or_filtered_reply_is_a_reply_even_as_an_error() {
    use StopReason::*;
    let upstream = failing("No", "tool_use_failed").to_string().replace("No", "Failed to call a function");
    let bare = |reason: &str| json!({"choices": [{"finish_reason": reason}]});
    for (status, body, expected) in [
        (400, failing("Adjust your prompt", "tool_use_failed"), Unparsed),
        (400, failing("Adjust your prompt", "json_validate_failed"), Unparsed),
        (
            500,
            json!({"error": "error parsing tool call: raw='the context length requires moderation'"}),
            Unparsed,
        ),
        (500, failing("XML syntax error on line 2: unexpected EOF", ""), Unparsed),
        (500, failing("Failed to parse input at pos 12: <tool", "500"), Unparsed),
        (400, json!({"message": "1 validation error for list[FunctionDefinition]", "code": 400}), Unparsed),
        (200, json!({"error": {"code": 502, "metadata": {"raw": upstream}}}), Unparsed),
        (200, bare("function_call_filter: MALFORMED_FUNCTION_CALL"), Unparsed),
        (400, failing("Filtered", "content_filter"), ContentFilter),
        (403, json!({"error": {"code": 403, "metadata": {"flagged_input": "rug"}}}), ContentFilter),
        (200, bare("content_filter: OTHER"), ContentFilter),
        (200, ending(json!("SAFETY")), ContentFilter),
        (400, failing("Could not finish the message because max_tokens was reached", ""), MaxTokens),
    ] {
        assert_eq!(API.check(status, &body), Ok(()), "{body}");
        assert_eq!(API.decode(body.clone()).stop_reason, expected, "{body}");
    }
}

#[test]
fn an_outage_or_a_refused_request_is_no_reply_whatever_its_status() {
    let reasons = ["insufficient_system_resource", "aborted", "ERROR", ""].map(Value::from);
    for body in reasons.into_iter().chain([Value::Null]).map(ending) {
        assert!(API.check(200, &body).is_err() && API.decode(body.clone()).is_outage(), "{body}");
    }
    for (status, body) in [
        (503, failing("The filter is down", "content_filter")),
        (400, failing("The filter is down", "content_filter_error")),
        (429, failing("Too many errors parsing tool calls", "")),
        (200, failing("Your input was flagged", "401")),
        (400, failing("auto tool choice needs --tool-call-parser", "")),
        (400, failing("max_tokens is too large", "")),
        (403, failing("This key may not use the model", "403")),
        (500, failing("Failed to parse tools: no name", "")),
        (500, ending(json!("length"))),
    ] {
        assert!(API.check(status, &body).is_err(), "{body}");
    }
    assert_eq!(API.check(200, &ending(json!("stop"))), Ok(()));
}

#[test]
fn the_parts_of_other_apis_are_read_but_not_for_a_run_that_did_not_read_them() {
    let body = json!({"choices": [{"message": {"content": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "One."}]},
        {"type": "text", "text": "Two.", "thought": true},
        {"type": "output_text", "text": "Hold."},
        {"type": "tool_use", "name": "wait", "input": {}},
    ]}}]});
    let reply = API.decode(body.clone());
    assert_eq!((reply.raw_text(), reply.reasoning.concat()), ("Hold.\nwait {}".into(), "One.Two.".into()));
    let first = API.decode_by(ReplyRules::First, body);
    assert_eq!((first.raw_text(), first.reasoning.len()), ("Two.".into(), 0));
}

#[test]
fn calls_that_differ_have_different_wordings_in_every_form() {
    let forms: [fn(Value) -> Value; 3] = [
        |call| json!({"tool_calls": [{"function": call}]}),
        |call| json!({"tool_calls": [call]}),
        |call| json!({"function_call": call}),
    ];
    for form in forms {
        let wording =
            |arguments| decode(form(json!({"name": "buy", "arguments": arguments}))).verbatim.wording;
        assert_ne!(wording("{\"size\": 1}"), wording("{\"size\": 2}"));
        assert_eq!(wording("{}"), wording("{}"));
    }
}

#[test]
fn a_trainers_completion_is_read_in_each_of_its_forms() {
    let message = trainer::text_message("Hold.");
    let whole = json!({"choices": [{"message": message}]});
    for completion in [json!("Hold."), json!([{"role": "user"}, message]), message, whole] {
        assert_eq!(trainer::reply(&completion).unwrap().text, "Hold.", "{completion}");
    }
    assert_eq!([json!(1), json!([]), json!({})].map(|other| trainer::reply(&other)), [None, None, None]);
}
