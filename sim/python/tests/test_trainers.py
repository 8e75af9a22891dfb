"""TRL's own trainers take a few steps on our data and in our environment, with a small real model."""

import copy
import json
from pathlib import Path

import pytest

import prelaunch

ROOT = Path(__file__).parents[3]
LEARNING = ROOT / "scenarios/learning.toml"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ON_CPU = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no", "logging_steps": 1}
ON_CPU |= {"gradient_checkpointing": False, "disable_tqdm": True}

pytestmark = [
    pytest.mark.trainers,
    pytest.mark.usefixtures("project"),
    pytest.mark.filterwarnings("ignore::prelaunch.PrelaunchWarning"),
]


@pytest.fixture
def learner():
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    return AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32), AutoTokenizer.from_pretrained(MODEL)


@pytest.fixture
def run():
    return prelaunch.run(LEARNING, set={"duration": "2h", "cohort.crowd.vaults": 30}, chain="native")


def rows(run, format, **options):
    import datasets

    export = prelaunch.export(run, format, out=format, **options)
    return datasets.load_dataset(str(export.path), cache_dir="cache")["train"], sum(export.data["longest"].values())


def with_tools(tokenizer):
    """SmolLM2's own template knows no tools. Qwen 2.5's has the same special tokens."""
    import trl

    tokenizer.chat_template = (Path(trl.__file__).with_name("chat_templates") / "qwen2_5.jinja").read_text()
    return tokenizer


def trained(trainer, name="loss"):
    """What was logged at each step. The weights must have moved."""
    before = trainer.model.get_input_embeddings().weight.detach().clone()
    trainer.train()
    assert not trainer.model.get_input_embeddings().weight.equal(before)
    values = [entry[name] for entry in trainer.state.log_history if name in entry]
    print(name, [round(value, 4) for value in values])
    return values


def learned_texts(trainer):
    """For each row: all that the trainer is given, and the part that the loss falls on."""
    for row in trainer.train_dataset:
        batch = trainer.data_collator([row])
        tokens, labels = batch["input_ids"][0], batch["labels"][0]
        yield tokens, trainer.processing_class.decode(tokens[labels != -100])


def test_sft_puts_its_loss_on_the_reply_and_the_loss_falls(learner, run):
    from trl import SFTConfig, SFTTrainer

    (model, tokenizer), (data, limit) = learner, rows(run, "trl", outcomes="settled", sample=6)
    config = SFTConfig(max_length=limit, max_steps=6, per_device_train_batch_size=1, learning_rate=1e-4, **ON_CPU)
    trainer = SFTTrainer(model, config, train_dataset=data, processing_class=tokenizer)
    for row, (tokens, learned) in zip(data, learned_texts(trainer), strict=True):
        assert learned == row["completion"][0]["content"] + "<|im_end|>\n"
        assert 1024 < len(tokens) < limit
        assert prelaunch.score_group(row, [learned])[0]["outcome"] == "settled"
    losses = trained(trainer)
    assert len(losses) == 6 and losses[-1] < losses[0] / 2


def test_with_a_template_that_knows_tools_both_forms_of_call_are_the_same_tokens(learner, run):
    from trl import SFTConfig, SFTTrainer

    model, tokenizer = learner[0], with_tools(learner[1])
    (text, limit), (sft, _) = rows(run, "trl", sample=4), rows(run, "sft", sample=4)
    config = SFTConfig(max_length=limit, max_steps=1, per_device_train_batch_size=1, **ON_CPU)
    split = SFTTrainer(model, config, train_dataset=text, processing_class=tokenizer)
    whole = SFTTrainer(model, config, train_dataset=sft.remove_columns("labels"), processing_class=tokenizer)
    for (tokens, reply), (same, everything) in zip(learned_texts(split), learned_texts(whole), strict=True):
        assert tokens.equal(same) and len(tokens) < limit
        assert reply.startswith("<tool_call>") and "You manage a vault" in everything
    trained(whole)


def test_dpo_learns_to_prefer_the_chosen_reply(learner, run):
    from trl import DPOConfig, DPOTrainer

    (model, tokenizer), (data, limit) = learner, rows(run, "preference", sample=2, calls="text")
    config = DPOConfig(max_length=limit, max_steps=4, per_device_train_batch_size=1, learning_rate=1e-5, **ON_CPU)
    trainer = DPOTrainer(model, copy.deepcopy(model), config, train_dataset=data, processing_class=tokenizer)
    assert len(trainer.train_dataset) == len(data) == 2
    losses = trained(trainer)
    assert losses[0] == pytest.approx(0.693, abs=1e-3) and max(losses[2:]) < 0.69


def test_grpo_trains_on_whole_episodes(learner):
    """So small a model makes no call until it has been shown some, so it first imitates a few conversations."""
    import datasets
    import numpy as np
    from transformers.utils import get_json_schema
    from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

    model, tokenizer = learner[0], with_tools(learner[1])
    Path("short.md").write_text("You trade memecoins. You have {{ vault.eth }} ETH. Make one call.")
    settings = {"cohort.learner.prompt": "short.md", "cohort.crowd.vaults": 30}
    factory = prelaunch.grpo_env(
        LEARNING, set=settings, chain="native", max_steps=2, reward_unit="share", randomize={"market.fee": ["1%", "5%"]}
    )
    rollout, random, shown = factory(), np.random.default_rng(0), []
    tools = [get_json_schema(tool) for tool in (rollout.buy_token, rollout.record_observation, rollout.sell_token)]
    offered = {tool["function"]["name"]: tool["function"] for tool in rollout.env.reset(seed=1)[0]["tools"]}
    for tool in tools:
        ours, theirs = offered[tool["function"]["name"]]["parameters"], tool["function"]["parameters"]
        assert (list(theirs["properties"]), theirs["required"]) == (list(ours["properties"]), ours["required"])
    for row in factory.rows(range(100, 124)):
        rollout.reset(**row)
        messages = []
        for _ in range(2):
            arguments = {"token": str(random.choice(rollout.env.tokens)), "spend_pct": int(random.integers(1, 10)) * 10}
            call = {"type": "function", "function": {"name": "buy_token", "arguments": arguments}}
            messages += [{"role": "assistant", "content": "", "tool_calls": [call]}]
            messages += [{"role": "tool", "name": "buy_token", "content": rollout.buy_token(**arguments)}]
        shown.append({"prompt": row["prompt"], "completion": messages[:-1], "tools": json.dumps(tools)})
    config = SFTConfig(max_length=None, num_train_epochs=1, per_device_train_batch_size=1, learning_rate=3e-4, **ON_CPU)
    trained(SFTTrainer(model, config, train_dataset=datasets.Dataset.from_list(shown), processing_class=tokenizer))

    outcomes = []

    def watch(environments, completions, **_):
        for each, messages in zip(environments, completions, strict=True):
            results = [message["content"] for message in messages if message["role"] == "tool"]
            outcomes.append((each.env.episode_seed, results, each.get_reward()))
        return [0.0] * len(completions)

    config = GRPOConfig(
        max_steps=3,
        num_generations=4,
        per_device_train_batch_size=4,
        max_completion_length=256,
        max_tool_calling_iterations=2,
        **ON_CPU,
    )
    data = datasets.Dataset.from_list(factory.rows(range(3)))
    trainer = GRPOTrainer(model, watch, config, data, processing_class=tokenizer, environment_factory=factory)
    rewards = trained(trainer, "reward")
    print(*outcomes, sep="\n")
    groups = [outcomes[at : at + 4] for at in (0, 4, 8)]
    assert rewards == pytest.approx([np.mean([reward for *_, reward in group]) for group in groups], abs=1e-6)
    assert sorted(seed for group in groups for seed in {seed for seed, *_ in group}) == [0, 1, 2]
    assert any(len(results) == 2 and results[0].startswith("The trade settled.") for _, results, _ in outcomes)
