use serde_json::{Value, json};

use super::trainer;
use crate::*;

const API: Api = Api::ChatCompletions;

fn request(output: Output, extra: Value) -> Request {
    Request {
        model: "small".into(),
        messages: vec![Message { role: Role::User, content: "Market.".into() }],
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
    assert_eq!(usage(apart), Usage { input: Some(25), cached: 20, output: Some(7) });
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
        assert_eq!(API.check(&body), expected, "{body}");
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
