//! The values that go into a request to a model's server. No message here repeats one that could be a credential.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};
use url::Url;

use crate::error::Result;
use crate::keys::{Kind, Table, free_table, list, text};
use crate::read::Item;
use crate::secrets::{self, USE_A_VARIABLE};
use crate::{ApiKind, Model, ScenarioError, limits, suggestion};

const OWN_FIELDS: [&str; 5] = ["model", "messages", "tools", "seed", "stream"];
/// Those that some API's requests have, and can do without.
const OPTIONAL_FIELDS: [&str; 9] = [
    "seed",
    "temperature",
    "top_p",
    "tool_choice",
    "stream",
    "store",
    "response_format",
    "output_config",
    "text",
];
const TOKEN_LIMITS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/// The API's base, with no final slash, to which `/chat/completions` is added.
pub(super) fn url() -> Kind<String> {
    text().read_with(base_url).called("a URL")
}

pub(super) fn variable_name() -> Kind<String> {
    text().read_with(variable)
}

pub(super) fn extra_fields() -> Kind<Map<String, Json>> {
    free_table().read_with(extra)
}

pub(super) fn headers() -> Kind<BTreeMap<String, String>> {
    Kind::new(
        || text().shape().named("HEADER"),
        |table| read_headers(table).map_err(ScenarioError::concealed),
        |headers, _| json!(headers),
    )
}

pub(super) fn omitted() -> Kind<Vec<String>> {
    let field = |item: &Item| {
        let (name, known) = (item.text()?.trim(), OPTIONAL_FIELDS.into_iter().chain(TOKEN_LIMITS));
        if !known.clone().any(|field| field == name) {
            return Err(item
                .error(format!("names `{name}`, which is no field that can be left out"))
                .help(suggestion(name, known)));
        }
        Ok(name.to_owned())
    };
    list(text().read_with(field), limits::WORDS).called("a list of field names")
}

pub(super) fn query() -> Kind<BTreeMap<String, String>> {
    let parameter = |(name, item): (&str, Item)| Ok((name.to_owned(), header_value(name, &item)?));
    Kind::new(
        || text().shape().named("PARAMETER"),
        move |table| {
            table
                .entries()?
                .into_iter()
                .map(parameter)
                .collect::<Result<_>>()
                .map_err(ScenarioError::concealed)
        },
        |query, _| json!(query),
    )
}

/// Makes the checks that need several of a server's keys, and takes the API's own path off the `url`.
pub(super) fn fit_to_api(table: &Table, model: &mut Model) -> Result<()> {
    let (path, own_field) = match model.api {
        ApiKind::Chat => ("/chat/completions", "messages"),
        ApiKind::Anthropic => ("/messages", "system"),
        ApiKind::Responses => ("/responses", "input"),
    };
    if let Some(base) = model.url.strip_suffix(path).filter(|base| base.matches('/').count() > 2) {
        model.url = base.to_owned();
    }
    if let Some(item) = table.get("extra").and_then(|extra| extra.get(own_field)) {
        return Err(item
            .key_error("would replace a field that prelaunch sets in each request")
            .help("remove it"));
    }
    let omits_limit = model.omit.iter().any(|field| TOKEN_LIMITS.contains(&field.as_str()));
    if omits_limit && (model.max_cost.is_some() || model.max_total_tokens.is_some()) {
        return Err(table
            .error(&["omit"], "leaves out the limit on a reply's tokens, so its budget could not be kept")
            .help("send the limit under the other `token_limit_field`, or limit `max_calls` instead"));
    }
    Ok(())
}

fn base_url(item: &Item) -> Result<String> {
    let url = Url::parse(item.text()?.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some(url) = url else {
        return Err(item
            .error("must be a URL that starts with http:// or https://")
            .help("for example \"http://127.0.0.1:11434/v1\""));
    };
    if !url.username().is_empty() || url.password().is_some() {
        return Err(item
            .error("holds credentials, which would be stored with the results")
            .concealed()
            .help(USE_A_VARIABLE));
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err(item
            .error("cannot have a part after `?` or `#`")
            .concealed()
            .help(format!("move its parameters to `query`; if it is a key, {USE_A_VARIABLE}")));
    }
    let mut path = url.path().trim_end_matches('/');
    while let Some(base) = path.strip_suffix("/chat/completions") {
        path = base.trim_end_matches('/');
    }
    Ok(format!("{}{}", url.origin().ascii_serialization(), if path.is_empty() { "/v1" } else { path }))
}

fn variable(item: &Item) -> Result<String> {
    let name = item.text()?.trim();
    if !is_variable_name(name) {
        return Err(item
            .error("must be the name of an environment variable, not the key itself")
            .concealed()
            .help("write a name such as \"MY_KEY\", with no `$`, and set that variable to the key"));
    }
    Ok(name.to_owned())
}

/// Some providers' keys are valid names too, but long and in mixed case.
fn is_variable_name(name: &str) -> bool {
    let longest = if name.contains(|c: char| c.is_ascii_lowercase()) { 24 } else { 64 };
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.len() <= longest
}

fn extra(table: &Item) -> Result<Map<String, Json>> {
    for (key, item) in table.entries()? {
        if OWN_FIELDS.contains(&key) {
            return Err(item.key_error("would replace a field that prelaunch sets in each request").help(
                if key == "tools" { "name a file of them in the model's own `tools`" } else { "remove it" },
            ));
        }
        if secrets::is_auth_field(key) {
            return Err(item.key_error("would be stored with the results").concealed().help(USE_A_VARIABLE));
        }
    }
    table.json_object()
}

fn read_headers(table: &Item) -> Result<BTreeMap<String, String>> {
    let mut headers = BTreeMap::new();
    for (name, item) in table.distinct_entries()? {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            // A whole header pasted as the name would be repeated by the item's own key.
            return Err(table
                .error("has a name that is not a header's")
                .at(&item.node.key)
                .help("use letters, digits and `-`"));
        }
        headers.insert(name.to_owned(), header_value(name, &item)?);
    }
    Ok(headers)
}

fn header_value(name: &str, item: &Item) -> Result<String> {
    /// Room for a scheme such as `Bearer`, and not for a key.
    const LONGEST_SCHEME: usize = 12;
    let value = item.text()?;
    if value.contains(|c: char| c.is_control() || !c.is_ascii()) {
        return Err(item.error("must be one line of ASCII text"));
    }
    let mut parts = value.split("${");
    let mut literal = parts.next().unwrap_or_default().len();
    for part in parts {
        let Some((_, rest)) = part.split_once('}').filter(|(variable, _)| is_variable_name(variable)) else {
            return Err(item
                .error("has a `${` with no variable's name after it")
                .help("for example \"Bearer ${MY_KEY}\""));
        };
        literal += rest.len();
    }
    let carries_secret = secrets::is_auth_header(name) || value.to_lowercase().starts_with("bearer ");
    if carries_secret && (literal == value.len() || literal > LONGEST_SCHEME) {
        return Err(item
            .error("holds a secret, which would be stored with the results")
            .help("name an environment variable in its place, such as \"Bearer ${MY_KEY}\""));
    }
    Ok(value.to_owned())
}
