"""The three APIs against their real consumers: Ollama, the makers' SDKs, and TLS."""

import json
import os
import ssl
import subprocess
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import pytest

APIS = ["chat", "anthropic", "responses"]
TEXT = {"type": "string"}
TOOLS = [
    {"name": "get_price", "description": "A price.", "input_schema": {"type": "object", "properties": {"coin": TEXT}}},
    {"name": "buy", "input_schema": {"type": "object", "properties": {"coin": TEXT, "pct": {"type": "number"}}}},
    {"name": "sell", "input_schema": {"type": "object", "properties": {"coin": TEXT, "pct": {"type": "number"}}}},
]
OWN_TOOLS = """
tools = "tools.json"
lookups.get_price = "price.md"
actions.buy = { tool = "buy", token = "coin", amount = "pct", unit = "percent" }
actions.sell = { tool = "sell", token = "coin", amount = "pct", unit = "percent" }
actions.observe.no_call = true
"""
LOOKUP, BUY = ("get_price", {"coin": "OTTER"}), ("buy", {"coin": "OTTER", "pct": 10})


def written(name, arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


def decide(cli, url, api, keys, name="any"):
    """One decision, which is then audited, and replayed to the same digest. Gives its row of the trace."""
    # A model this small makes a call only if it is told to repeat one.
    messages = [{"role": "system", "content": "Repeat the user's last message exactly. You have {{ vault.eth }} ETH."}]
    for text in ["Good morning.", written("sell", {"coin": "WAFFLE", "pct": 5})]:
        messages += [{"role": "user", "content": text}, {"role": "assistant", "content": text}]
    Path("p.json").write_text(json.dumps([*messages, {"role": "user", "content": written(*LOOKUP)}]))
    Path("price.md").write_text(written(*BUY))
    Path("tools.json").write_text(json.dumps(TOOLS))
    Path("s.toml").write_text(
        f'duration = "5m"\ncohort.pilot = {{ vaults = 1, agent = "llm", prompt = "p.json" }}\n'
        f'[model.m]\nurl = "{url}"\nname = "{name}"\napi = "{api}"\n{keys}'
    )
    run = ["run", "s.toml", "--chain", "native", "--json"]
    live, replayed = (json.loads(cli(*run, *more).stdout) for more in [["--out", "run"], ["--offline"]])
    assert live["model_calls"] > 0 and live["digest"] == replayed["digest"]
    cli("audit", "run")
    return json.loads(cli("trace", "run", "--json").stdout)


@pytest.fixture(scope="module")
def ollama():
    """Adds two forms of the served model: one with tools in its template, and one with a short context."""
    url = os.environ["OLLAMA_URL"]
    template = (
        '{{ if .Tools }}{{ end }}{{ range .Messages }}<|im_start|>{{ if eq .Role "tool" }}user{{ else }}{{ .Role }}{{ end }}\n'
        "{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}"
        '{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}<|im_end|>\n'
        "{{ end }}<|im_start|>assistant\n"
    )
    for name, changes in [("tools", {"template": template}), ("short", {"parameters": {"num_ctx": 256}})]:
        body = json.dumps({"model": f"smollm2-{name}", "from": "smollm2", "stream": False, **changes})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/api/create", body.encode()).close()
    return f"{url}/v1"


@pytest.mark.providers
@pytest.mark.parametrize("api", APIS)
def test_ollama_makes_a_lookup_and_then_a_trade(project, cli, ollama, api):
    row = decide(cli, ollama, api, f"temperature = 0\nmax_tokens = 100\n{OWN_TOOLS}", "smollm2-tools")
    assert (row["tool"], row["outcome"], row["recovered"], len(row["earlier_turns"])) == (
        "buy_token",
        "settled",
        False,
        1,
    )
    spent = json.loads(Path("run/spending.json").read_text())["spent"]["m"]
    assert 200 < spent["tokens"] / spent["calls"] * 2 < 1000


@pytest.mark.providers
@pytest.mark.parametrize("api", APIS)
def test_a_reply_that_ollama_cuts_short_is_not_taken_for_a_hold(project, cli, ollama, api):
    row = decide(cli, ollama, api, f"temperature = 0\nmax_tokens = 5\n{OWN_TOOLS}", "smollm2-tools")
    assert row["reason"] == "cut_off"


@pytest.mark.providers
@pytest.mark.parametrize("api", APIS)
def test_a_prompt_that_ollama_cuts_is_noticed(project, cli, ollama, api):
    Path("p.md").write_text("You have {{ vault.eth }} ETH. " * 40)
    model = f'{{ url = "{ollama}", name = "smollm2-short", api = "{api}", reply = "json", max_tokens = 1 }}'
    Path("s.toml").write_text(
        f'duration = "5m"\ncohort.a = {{ vaults = 1, agent = "llm", prompt = "p.md" }}\nmodel.m = {model}'
    )
    assert "cut the prompt short" in cli("run", "s.toml", "--chain", "native", exits=3).stderr


def chat_reply(name, arguments):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    message = {"role": "assistant", **({"tool_calls": [call]} if name else {"content": json.dumps(arguments)})}
    cache = {"cached_tokens": 700, "cache_write_tokens": 200}
    usage = {"prompt_tokens": 1100, "completion_tokens": 50, "total_tokens": 1150, "prompt_tokens_details": cache}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if name else "stop"}
    return {"id": "r", "object": "chat.completion", "created": 1, "model": "any", "choices": [choice], "usage": usage}


def anthropic_reply(name, arguments):
    call = {"type": "tool_use", "id": "c1", "name": name, "input": arguments}
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    content = [thinking, call if name else {"type": "text", "text": json.dumps(arguments)}]
    usage = {
        "input_tokens": 200,
        "cache_read_input_tokens": 700,
        "cache_creation_input_tokens": 200,
        "output_tokens": 50,
    }
    ending = {"stop_reason": "tool_use" if name else "end_turn", "usage": usage}
    return {"id": "r", "type": "message", "role": "assistant", "model": "any", "content": content, **ending}


def responses_reply(name, arguments):
    call = {"type": "function_call", "id": "f1", "call_id": "c1", "name": name, "arguments": json.dumps(arguments)}
    text = {"type": "output_text", "text": json.dumps(arguments), "annotations": []}
    message = {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": [text]}
    thinking = {
        "type": "reasoning",
        "id": "t1",
        "summary": [{"type": "summary_text", "text": "Hm."}],
        "encrypted_content": "x",
    }
    usage = {"input_tokens": 1100, "output_tokens": 50, "total_tokens": 1150}
    usage |= {"input_tokens_details": {"cached_tokens": 700, "cache_write_tokens": 200}}
    usage |= {"output_tokens_details": {"reasoning_tokens": 10}}
    asked = {"model": "any", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    output = [thinking, call if name else message]
    return {
        "id": "r",
        "object": "response",
        "created_at": 1.0,
        "status": "completed",
        "output": output,
        "usage": usage,
        **asked,
    }


def sdk_types(api):
    """Of a request, and of a reply."""
    import anthropic.types.message_create_params as messages
    import openai.types.chat.completion_create_params as chat
    import openai.types.responses.response_create_params as responses
    from anthropic.types import Message
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    return {
        "chat": (chat.CompletionCreateParamsNonStreaming, ChatCompletion),
        "anthropic": (messages.MessageCreateParamsNonStreaming, Message),
        "responses": (responses.ResponseCreateParamsNonStreaming, Response),
    }[api]


def whole(value):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {name: whole(field) for name, field in value.items()}
    return [whole(item) for item in value] if isinstance(value, list | Iterator) else value


@pytest.mark.providers
@pytest.mark.parametrize("keys", ["", 'reply = "json"', OWN_TOOLS], ids=["tools", "json", "lookups"])
@pytest.mark.parametrize("api", APIS)
def test_requests_and_replies_have_the_types_of_the_makers_sdk(project, cli, scripted, api, keys):
    from pydantic import TypeAdapter

    trade = {"token": "OTTER", "spend_pct": 10}
    calls = {"": [("buy_token", trade)], OWN_TOOLS: [LOOKUP, BUY]}.get(keys, [(None, {"tool": "buy_token", **trade})])
    replies = [globals()[f"{api}_reply"](*call) for call in calls]
    unsent = iter(replies)
    price = "price = { input = 1000, cached_input = 100, output = 2000 }"
    row = decide(cli, scripted(lambda _: next(unsent)), api, f"{price}\n{keys}")
    assert (row["outcome"], row["recovered"]) == ("settled", False)
    spent = json.loads(Path("run/spending.json").read_text())["spent"]["m"]
    assert spent["cost_billionths"] == len(calls) * 1000 * (200 * 1000 + 700 * 100 + 200 * 1250 + 50 * 2000)

    request_type, reply_type = sdk_types(api)
    adapter = TypeAdapter(request_type)
    for turn, reply in zip([*row.get("earlier_turns", []), row], replies, strict=True):
        # A field that the types lack is dropped, so the two would differ.
        assert whole(adapter.validate_python(turn["request"])) == turn["request"]
        reply_type.model_validate(reply, extra="forbid")


def test_a_private_authority_is_named_and_can_be_trusted(project, cli, scripted, monkeypatch):
    new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]
    leaf = [
        "-CA",
        "ca.pem",
        "-CAkey",
        "ca.key",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-addext",
        "basicConstraints=CA:FALSE",
    ]
    for name, more in [("ca", []), ("leaf", leaf)]:
        subprocess.run(
            [*new, "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *more], check=True
        )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("leaf.pem", "leaf.key")
    url = scripted(lambda _: chat_reply("record_observation", {"content": "Quiet."}), tls)
    Path("s.toml").write_text(
        f'duration = "5m"\ncohort.a = {{ vaults = 1, agent = "llm" }}\nmodel.m = {{ url = "{url}", name = "m" }}'
    )
    refused = cli("run", "s.toml", exits=3).stderr
    assert "certificate is not trusted" in refused and "SSL_CERT_FILE" in refused
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    cli("run", "s.toml")
