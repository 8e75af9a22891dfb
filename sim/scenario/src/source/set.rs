//! One `--set KEY=VALUE` as a layer.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use toml::de::DeValue;

use super::{Entries, Node, Origin, Source, Value, tree};
use crate::error::Result;
use crate::read::Item;
use crate::{ScenarioError, limits};

pub(crate) fn from_set(set: &str) -> Result<Node> {
    let source = Arc::new(Source { name: "--set".to_owned(), folder: PathBuf::new(), text: set.to_owned() });
    let whole = Origin::new(&source, 0..set.len());
    let malformed =
        || ScenarioError::new("`--set` takes KEY=VALUE").at(&whole).help("for example `--set market.fee=1%`");
    let (keys, after) = split_key(set).ok_or_else(malformed)?;
    if keys.len() > limits::NESTING {
        return Err(tree::too_deep(&whole));
    }
    let text = set[after..].trim();
    let offset = set.len() - set[after..].trim_start().len();
    let mut node = match DeValue::parse(text) {
        Ok(value) => Node::from_toml(&source, offset, value.span(), value.get_ref(), keys.len())?,
        Err(_) => Node::new(Origin::new(&source, offset..set.len()), Value::Text(text.to_owned())),
    };
    for span in keys.into_iter().rev() {
        node.key = Origin::new(&source, span);
        let key = unquoted(node.key.text());
        if key.is_empty() {
            return Err(malformed());
        }
        let (key, origin) = (key.to_owned(), node.key.clone());
        node = Node::new(origin, Value::Table(Entries::from([(key, node)])));
    }
    Ok(node)
}

/// What `--set` makes of the text after its `=`.
pub fn set_value(text: &str) -> serde_json::Value {
    let layer = from_set(&format!("value={text}"));
    layer.and_then(|layer| Item::root(&layer).section("value").json()).unwrap_or_else(|_| text.into())
}

/// The parts of a dotted key that is written as in `--set`.
pub(crate) fn dotted(key: &str) -> Option<Vec<String>> {
    let (parts, _) = split_key(&format!("{key}=")).filter(|&(_, after)| after > key.len())?;
    let parts: Vec<String> = parts.into_iter().map(|span| unquoted(&key[span]).to_owned()).collect();
    (parts.len() <= limits::NESTING && parts.iter().all(|part| !part.is_empty())).then_some(parts)
}

fn unquoted(key: &str) -> &str {
    let key = key.trim();
    ['"', '\''].iter().find_map(|&mark| key.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(key)
}

/// The parts of the dotted key, and where the value starts. Unlike in TOML, a name in any script needs no
/// quotes, which a shell would remove.
pub(crate) fn split_key(set: &str) -> Option<(Vec<Range<usize>>, usize)> {
    let (mut parts, mut start, mut quote) = (Vec::new(), 0, None);
    for (at, c) in set.char_indices() {
        match (quote, c) {
            (None, '"' | '\'') if at == start => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, '.' | '=') => {
                parts.push(start..at);
                start = at + 1;
                if c == '=' {
                    return Some((parts, start));
                }
            }
            _ => {}
        }
    }
    None
}
