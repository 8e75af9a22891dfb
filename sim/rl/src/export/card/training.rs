//! What the card tells of each trainer: the settings without which it fails, or silently learns nothing.

use crate::export::{CallForm, DatasetFormat, Lengths, Manifest};

const TRL: &str = "\
`SFTTrainer` takes the rows as they are, and puts the loss on the completion alone. Give `SFTConfig` `max_length=None`,
or at least {row}. By default it keeps 1,024 tokens, and never sees the reply to a longer prompt.";

const SFT: &str = "\
TRL's `SFTTrainer` takes the column `labels` for token labels, and fails. Drop it first, with
`dataset.remove_columns(\"labels\")`. It then puts the loss on the prompt too, which `--format trl` avoids. Give `SFTConfig`
`max_length=None`, or at least {row}. By default it keeps 1,024 tokens, and never sees the reply to a longer prompt.";

const DPO: &str = "\
Give TRL's `DPOConfig` `max_length=None`, or at least {row}. By default it drops every row whose prompt has 1,024 tokens.";

const VERL: &str = "\
Set verl's `data.max_prompt_length` to {prompt}, or to the longest prompt in your own tokens. By default it keeps only the
last 512. It hands the reward function raw text, which `prelaunch.score_group` reads, with calls as JSON or as XML.";

const NO_TOOLS: &str = "\
verl's default agent loop gives the chat template no tools. Unless the prompt says how to write a call, as the built-in
one does, export with `--tools-in-prompt`.";

const NATIVE: &str = "\
Calls are in `tool_calls`. A chat template that knows no tools, such as SmolLM2's, renders those replies as empty. For such
a model, export with `--calls text`.";

const TEXT: &str = "\
Calls are text, in `<tool_call>` tags, so every chat template renders them. That is the form of Hermes and of Qwen 2.5 and 3.
For a model with another form of its own, export with `--calls native`.";

/// Whole paragraphs. It is empty for a format without prompts.
pub(super) fn advice(Manifest { options, longest, .. }: &Manifest) -> String {
    let Some(Lengths { prompt_bytes, reply_bytes }) = *longest else { return String::new() };
    let calls = if options.calls == Some(CallForm::Text) { TEXT } else { NATIVE };
    let (trainer, tools) = match options.format {
        DatasetFormat::Trl => (TRL, calls),
        DatasetFormat::Sft => (SFT, calls),
        DatasetFormat::Preference => (DPO, calls),
        _ if options.tools_in_prompt => (VERL, "The tools are described in each prompt."),
        _ => (VERL, NO_TOOLS),
    };
    let trainer = trainer.replace("{row}", &(prompt_bytes + reply_bytes).to_string());
    let reply =
        if reply_bytes > 0 { format!(", and the longest reply {reply_bytes}") } else { String::new() };
    format!(
        "{}\nThe longest prompt has {prompt_bytes} bytes{reply}. The limit above allows a token for each byte, and a usual \
         tokenizer needs about half as many.\n\n{tools}\n\n",
        trainer.replace("{prompt}", &prompt_bytes.to_string())
    )
}
