//! Finds a prompt's faults before any model is called: first by reading it, then by rendering it.

use prelaunch_market::Snapshot;
use prelaunch_scenario::{Cohort, Memory, MemoryFilter, Scenario, suggestion};
use serde_json::{Value, json};

use super::sources::{Source, Sources};
use super::tags::Tag;
use super::{Compiled, PromptError, Trial, Vars, filters, hint, synthetic};
use crate::pattern::pattern;

/// The longest that any cohort can have.
pub const WHOLE_MEMORY: Memory = Memory { length: usize::MAX, filter: MemoryFilter::All };

pub fn check_names(
    prompt: &Compiled,
    scenario: &Scenario,
    cohort: &Cohort,
    vars: &Vars,
    args: Option<Value>,
) -> Result<(), PromptError> {
    let fullest = synthetic::fullest(scenario, cohort);
    let full = prompt.view(&fullest, WHOLE_MEMORY, vars, args).context;
    for source in prompt.sources.iter() {
        check_variables(prompt, source, &full)?;
        check_loops(&prompt.sources, source, &full)?;
        check_filters(prompt, source)?;
    }
    Ok(())
}

/// `all` has the prompt, then its lookups. A lookup that fails only gives the model an error.
pub fn check_renderings(
    all: &[Trial<'_>],
    scenario: &Scenario,
    cohort: &Cohort,
    vars: &Vars,
) -> Result<(), PromptError> {
    let prompt = all[0].0;
    let render = |snapshot: &Snapshot| {
        let mut texts = all.iter().map(|(each, args)| {
            Ok(each.render(&each.view(snapshot, WHOLE_MEMORY, vars, args.clone()))?.text())
        });
        let own: Result<String, PromptError> = texts.next().expect("the prompt comes first");
        own.map(|own| own + &texts.flatten().collect::<String>())
    };
    let (mut shows_quotes, mut shows_hints) = (false, false);
    for mut snapshot in synthetic::snapshots(scenario, cohort) {
        let text = render(&snapshot)?;
        let Some(sheet) = &mut snapshot.quotes else { continue };
        shows_quotes |= sheet.quotes.iter().any(|quote| text.contains(&quote.text));
        shows_hints |= sheet.last_failure.take().is_some() && render(&snapshot)? != text;
    }
    let (problem, variable) = match &scenario.quotes {
        Some(_) if !shows_quotes => (
            "the scenario has [quotes], and this prompt shows none, so every trade would fail",
            "each token's `quote`",
        ),
        Some(quotes) if quotes.hints && !shows_hints => (
            "`quotes.hints` is on, and this prompt shows no hint, so nothing would be tested",
            "`quotes.last_failure`",
        ),
        _ => return Ok(()),
    };
    let help = format!("show {variable}, or add {{% include \"builtin/quotes.md\" %}}");
    Err(prompt.sources.entry().error(1, problem.to_owned()).help(help))
}

/// `full` is a context in which nothing is empty.
fn check_variables(prompt: &Compiled, source: &Source, full: &Value) -> Result<(), PromptError> {
    let undeclared = prompt.engine.undeclared(source);
    for tag in &source.tags {
        let is_undeclared = |path: &&str| {
            undeclared.iter().any(|name| {
                name == path
                    || name.rsplit_once('.').is_some_and(|(owner, _)| owner == *path && is_method(tag, name))
            })
        };
        for path in paths(tag).filter(is_undeclared) {
            // A file sees what those around it have set, which MiniJinja's list for one file leaves out.
            let root = path.split('.').next().unwrap_or(path);
            if root != "loop" && !all_tags(&prompt.sources).any(|tag| binds(tag, root)) {
                require(path, full, &prompt.sources).map_err(|help| undefined(source, tag, path, help))?;
            }
        }
    }
    Ok(())
}

/// The fields read from the item of a plain loop over one of our lists, even in branches that no snapshot takes.
fn check_loops(sources: &Sources, source: &Source, full: &Value) -> Result<(), PromptError> {
    const SAME_ITEMS: &str =
        r"\[[-\d]*:[-\d]*\]|\s*\|\s*(?:sort|reverse|selectattr|rejectattr|list)(?:\([^()]*\))?";
    let plain_loop = pattern!(r"^for\s+(\w+)\s+in\s+([\w.]+)(?:{SAME_ITEMS})*(?:$|\s+if\b)");
    for (at, head) in source.tags.iter().enumerate() {
        let Some((_, [name, list])) = plain_loop.captures(&head.code).map(|found| found.extract()) else {
            continue;
        };
        // The items of a list in `vars` need not be alike.
        let item =
            full.pointer(&format!("/{}/0", list.replace('.', "/"))).filter(|_| !list.starts_with("vars"));
        let Some(item) = item.filter(|_| !all_tags(sources).any(|tag| binds(tag, list))) else { continue };
        let scope = json!({ name: item });
        for tag in
            [head].into_iter().chain(loop_body(&source.tags[at + 1..]).take_while(|tag| !binds(tag, name)))
        {
            for path in paths(tag).filter(|path| path.split('.').next() == Some(name)) {
                require(path, &scope, sources).map_err(|help| undefined(source, tag, path, help))?;
            }
        }
    }
    Ok(())
}

fn check_filters(prompt: &Compiled, source: &Source) -> Result<(), PromptError> {
    for tag in &source.tags {
        let mut names =
            pattern!(r"\|\s*(\w+)").captures_iter(&tag.code).map(|found| found.extract::<1>().1[0]);
        if let Some(name) = names.find(|name| !prompt.engine.has_filter(name)) {
            let help = format!("{} (MiniJinja's own filters work too)", suggestion(name, filters::NAMES));
            return Err(source.error(tag.line, format!("there is no filter `{name}`")).help(help));
        }
    }
    Ok(())
}

/// Passes a path that has a value, or whose absence the prompt provides for. Otherwise gives advice.
fn require(path: &str, scope: &Value, sources: &Sources) -> Result<(), String> {
    let guard = pattern!(
        r#"([\w.]+)\s*(?:\|\s*(?:default|d)\b|\sis\s+(?:not\s+)?(?:un)?defined\b)|""\s+(?:not\s+)?in\s+(vars[\w.]*)"#
    );
    let parts = Vec::from_iter(path.split('.'));
    let (known, _) = hint::descend(&parts, scope);
    if known == parts.len() {
        return Ok(());
    }
    let (owner, missing) = (parts[..known].join("."), parts[..=known].join("."));
    let mut guards = all_tags(sources).flat_map(|tag| guard.captures_iter(&tag.code));
    let guarded = guards.any(|guard| {
        guard.get(1).is_some_and(|tested| tested.as_str() == missing)
            || guard.get(2).is_some_and(|searched| searched.as_str() == owner)
    });
    if guarded { Ok(()) } else { Err(hint::undefined(path, scope)) }
}

fn undefined(source: &Source, tag: &Tag, path: &str, help: String) -> PromptError {
    source.error(tag.line, format!("`{path}` is undefined")).help(help)
}

fn all_tags(sources: &Sources) -> impl Iterator<Item = &Tag> {
    sources.iter().flat_map(|source| &source.tags)
}

/// The dotted names in a tag's code, less any method that is called on one.
fn paths(tag: &Tag) -> impl Iterator<Item = &str> {
    let written =
        tag.code.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).filter(|path| !path.is_empty());
    written
        .map(|path| path.rsplit_once('.').filter(|_| is_method(tag, path)).map_or(path, |(owner, _)| owner))
}

fn is_method(tag: &Tag, path: &str) -> bool {
    tag.code.match_indices(path).any(|(at, _)| tag.code[at + path.len()..].trim_start().starts_with('('))
}

/// Whether the tag may give `name` a value.
fn binds(tag: &Tag, name: &str) -> bool {
    match tag.keyword() {
        "for" => tag.words().take_while(|&word| word != "in").any(|word| word == name),
        "set" => {
            let targets = tag.code.split(['=', '|']).next().unwrap_or_default();
            targets.split(|c: char| c.is_whitespace() || "(,)".contains(c)).any(|word| word == name)
        }
        "with" => pattern!(r"(\w+)\s*=[^=]").captures_iter(&tag.code).any(|found| &found[1] == name),
        "macro" | "import" | "from" => tag.words().any(|word| word == name),
        _ => false,
    }
}

/// The tags up to the end of the loop that they start in.
fn loop_body(tags: &[Tag]) -> impl Iterator<Item = &Tag> {
    let mut depth = 1;
    tags.iter().take_while(move |tag| {
        depth += i32::from(tag.keyword() == "for") - i32::from(tag.keyword() == "endfor");
        depth > 0
    })
}
