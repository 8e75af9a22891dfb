//! MiniJinja, set up with our limits, and the split of its output into messages.

use std::error::Error as _;
use std::{fmt, io};

use minijinja::value::{Serde, merge_maps};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior};
use prelaunch_market::Snapshot;
use prelaunch_scenario::TextError;
use prelaunch_wire::{Message, Role};
use serde_json::Value;

use super::sources::{LinkKind, Source, Sources};
use super::{PromptError, Rendered, filters, functions, hint};
use crate::pattern::pattern;

pub const SYSTEM_BLOCK: &str = "system";
pub const ROLES: [&str; 4] = ["system", "developer", "user", "assistant"];
/// About one unit for each instruction, and for each 64 bytes made.
const FUEL: u64 = 2_000_000;
const MAX_RECURSION: usize = 200;
/// For all the messages together.
const MAX_BYTES: usize = 1 << 20;

/// Each file is compiled twice: as it is, and under a child that diverts its system block from the output. The
/// entry and included files are rendered through that child, so the block is caught wherever it comes from.
pub struct Engine {
    environment: Environment<'static>,
    /// These cost more than the other variables, so a template gets them only if it names them.
    pub shows_candles: bool,
    pub shows_pools: bool,
    calls_functions: bool,
}

/// What a template is rendered with.
#[derive(Clone)]
pub struct View<'a> {
    pub context: Value,
    /// For the functions.
    pub snapshot: &'a Snapshot,
    /// Slips that would otherwise pass in silence are errors.
    pub is_reviewed: bool,
}

/// What the `message` filter has been given in one rendering.
#[derive(Default)]
struct Messages(Vec<Message>);

/// What the system blocks of one rendering have said.
#[derive(Default)]
struct SystemParts(Vec<String>);

impl Engine {
    pub fn compile(sources: &Sources) -> Result<Self, PromptError> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_fuel(Some(FUEL));
        environment.set_recursion_limit(MAX_RECURSION);
        // It is on in debug builds only otherwise, and errors must read the same in both.
        environment.set_debug(true);
        environment.add_function("_system_message", |state: &mut State<'_, '_>, text: String| {
            state.get_or_insert_extension_with(SystemParts::default).0.push(text);
            ""
        });
        environment.add_filter("message", |state: &mut State<'_, '_>, text: &str, role: &str| {
            if !ROLES.contains(&role) {
                return Err(Error::new(
                    ErrorKind::InvalidOperation,
                    format!("a message's role is one of {}", ROLES.join(", ")),
                ));
            }
            let message = Message { role: Role::named(role), content: text.trim().to_owned() };
            state.get_or_insert_extension_with(Messages::default).0.push(message);
            Ok("")
        });
        filters::add_to(&mut environment);
        for source in sources.iter() {
            let diverter = format!(
                "{{% extends \"{}\" %}}{{% block system %}}{{{{ _system_message(super()) }}}}{{% endblock %}}",
                source.name
            );
            for (name, text) in
                [(source.name.clone(), linked_text(source, sources)), (diverted(source), diverter)]
            {
                environment
                    .add_template_owned(name, text)
                    .map_err(|error| syntax_error(&source.origin, &source.text, &error))?;
            }
        }
        let shows_candles = sources.words().any(|word| word == "candles");
        Ok(Self {
            environment,
            shows_candles,
            shows_pools: sources.words().any(|word| word == "pools"),
            calls_functions: sources.words().any(|word| functions::NAMES.contains(&word)),
        })
    }

    pub fn render(&self, sources: &Sources, view: &View<'_>) -> Result<Rendered, PromptError> {
        let (entry, context) = (sources.entry(), &view.context);
        let mut layers = vec![minijinja::Value::from(Serde(context))];
        layers.extend(self.calls_functions.then(|| functions::over(view.snapshot)));
        layers.extend(
            view.is_reviewed
                .then(|| minijinja::Value::from(Serde(serde_json::json!({ filters::REVIEWED: true })))),
        );
        let scope = if layers.len() == 1 { layers.remove(0) } else { merge_maps(layers) };
        let mut user = Bounded(Vec::new());
        let captured = (self.environment.get_template(&diverted(entry)))
            .and_then(|template| template.render_captured_to(scope, &mut user))
            .map_err(|error| explain(&error, sources, context))?;
        let parts = captured.state().get_extension::<SystemParts>().into_iter().flat_map(|parts| &parts.0);
        let system =
            Vec::from_iter(parts.map(|part| part.trim()).filter(|part| !part.is_empty())).join("\n\n");
        let user = String::from_utf8_lossy(&user.0).trim().to_owned();
        let listed =
            captured.state().get_extension::<Messages>().into_iter().flat_map(|messages| &messages.0);
        let earlier = Vec::from_iter(listed.filter(|message| !message.content.is_empty()).cloned());
        if system.len() + user.len() + earlier.iter().map(|message| message.content.len()).sum::<usize>()
            > MAX_BYTES
        {
            return Err(too_long(PromptError::new(&entry.origin, None, "")));
        }
        if user.is_empty() && system.is_empty() && earlier.is_empty() {
            return Err(PromptError::new(&entry.origin, None, "the prompt renders to nothing")
                .help("give it some text that is shown whatever the state of the market"));
        }
        Ok(arranged(Rendered { system: Some(system).filter(|system| !system.is_empty()), earlier, user }))
    }

    /// The dotted names that a file reads, in any branch, and that neither it nor MiniJinja defines. In name order.
    pub fn undeclared(&self, source: &Source) -> Vec<String> {
        let template = self.environment.get_template(&source.name).expect("every source was compiled");
        let mut paths = Vec::from_iter(template.undeclared_variables(true));
        paths.retain(|path| {
            self.environment.globals().all(|(global, _)| global != path)
                && !functions::NAMES.contains(&path.as_str())
        });
        paths.sort();
        paths
    }

    pub fn has_filter(&self, name: &str) -> bool {
        !self
            .environment
            .empty_state()
            .apply_filter(name, &[])
            .is_err_and(|error| error.kind() == ErrorKind::UnknownFilter)
    }
}

/// A first message of the system's, and a last of the user's, take those places if they are free.
pub fn arranged(mut rendered: Rendered) -> Rendered {
    if rendered.system.is_none() && rendered.earlier.first().is_some_and(|first| first.role == Role::System) {
        rendered.system = Some(rendered.earlier.remove(0).content);
    }
    if let Some(last) = rendered.earlier.pop_if(|last| rendered.user.is_empty() && last.role == Role::User) {
        rendered.user = last.content;
    }
    rendered
}

pub fn check_syntax(origin: &impl fmt::Display, text: &str) -> Result<(), PromptError> {
    Environment::empty().template_from_str(text).map(drop).map_err(|error| syntax_error(origin, text, &error))
}

fn syntax_error(origin: &impl fmt::Display, text: &str, error: &Error) -> PromptError {
    let line = error.line().and_then(|line| text.lines().nth(line.saturating_sub(1))).unwrap_or_default();
    // The prose around the tags may hold any character.
    let mut tags = pattern!(r"\{{[{{%].*?(?:[}}%]\}}|$)").find_iter(line);
    let cause = tags.find_map(|tag| TextError::likely_cause(tag.as_str()));
    let in_capitals = || {
        pattern!(r"\{{%[-+]?\s*[a-z]*[A-Z]").is_match(line).then_some("write a tag's keywords in lower case")
    };
    PromptError::new(origin, error.line(), describe(error)).help(
        cause.or_else(in_capitals).unwrap_or(
            "if `{{`, `{%` or `{#` is meant as plain text, put it between {% raw %} and {% endraw %}",
        ),
    )
}

fn diverted(source: &Source) -> String {
    format!("diverted/{}", source.name)
}

fn linked_text(source: &Source, sources: &Sources) -> String {
    let text = source.relinked(|link| match link.kind {
        LinkKind::Include => diverted(sources.get(link.target)),
        LinkKind::Extends | LinkKind::Import => sources.get(link.target).name.clone(),
    });
    if source.tags.iter().any(|tag| tag.keyword() == "extends" || tag.block() == Some(SYSTEM_BLOCK)) {
        return text;
    }
    // An empty block lets a child have a system message though its parent has none. MiniJinja drops a file's
    // last line end, and would keep one that the block followed.
    format!("{}{}", text.strip_suffix('\n').unwrap_or(&text), "{# #}{% block system %}{% endblock %}")
}

fn explain(outermost: &Error, sources: &Sources, context: &Value) -> PromptError {
    let chain =
        Vec::from_iter(std::iter::successors(Some(outermost), |error| (*error).source()?.downcast_ref()));
    let place = chain.iter().rev().find_map(|error: &&Error| {
        Some((sources.iter().find(|source| Some(source.name.as_str()) == error.name())?, error.line()))
    });
    let (source, line) = place.unwrap_or((sources.entry(), None));
    let cause = chain[chain.len() - 1];
    let error = line.map_or_else(
        || PromptError::new(&source.origin, None, describe(cause)),
        |line| source.error(line, describe(cause)),
    );
    let undefined = cause.detail().and_then(|detail| detail.split_once("` is undefined")?.0.rsplit_once('`'));
    match (cause.kind(), undefined) {
        (_, Some((_, path))) => PromptError { problem: format!("`{path}` is undefined"), ..error }
            .help(hint::undefined_in_use(path, context)),
        (ErrorKind::WriteFailure, _) => too_long(error),
        (ErrorKind::OutOfFuel, _) => {
            PromptError { problem: format!("the prompt takes more than {FUEL} steps to render"), ..error }
                .help("look for a loop that runs far more often than was meant")
        }
        _ => error,
    }
}

fn describe(error: &Error) -> String {
    error.detail().map_or_else(|| error.kind().to_string(), |detail| format!("{}: {detail}", error.kind()))
}

fn too_long(error: PromptError) -> PromptError {
    PromptError { problem: format!("the prompt renders to more than {MAX_BYTES} bytes"), ..error }
        .help("shorten it, or show fewer past decisions")
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
