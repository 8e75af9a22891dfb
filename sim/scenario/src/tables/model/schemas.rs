//! The schemas of a user's tools, read only as far as a mapping must be checked against them.

use serde_json::{Map, Value as Json};

use crate::error::Result;
use crate::read::Item;
use crate::suggestion;

const WRAPPERS: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];
/// These two end the reading of a schema that refers to itself.
const MOST_FORMS: usize = 1000;
const MOST_DEPTH: usize = 8;

pub(crate) struct Tool<'a> {
    pub name: &'a str,
    parameters: &'a Json,
}

pub(crate) struct Argument<'a> {
    /// Dotted, if it is inside another.
    pub name: String,
    /// What it is inside may be null, or an empty list.
    pub may_be_empty: bool,
    /// Its schema, or the alternatives of that.
    forms: Vec<&'a Json>,
}

/// `schemas` is what `tool_file::read` gave.
pub(crate) fn tools(schemas: &Json) -> Vec<Tool<'_>> {
    let functions = schemas.as_array().into_iter().flatten().map(|entry| &entry["function"]);
    functions
        .filter_map(|function| {
            Some(Tool { name: function["name"].as_str()?, parameters: &function["parameters"] })
        })
        .collect()
}

impl<'a> Tool<'a> {
    /// At every depth. Of a union of objects, only the members that `when` allows count.
    pub fn arguments(&self, when: &Map<String, Json>) -> Vec<Argument<'a>> {
        let mut all = Vec::new();
        let whole = Argument { name: String::new(), may_be_empty: false, forms: self.forms(self.parameters) };
        self.gather(&whole, when, MOST_DEPTH, &mut all);
        all
    }

    /// The argument that `item` names, which must be able to hold one of `kinds`.
    pub fn named_by(&self, item: &Item, kinds: &[&str], when: &Map<String, Json>) -> Result<Argument<'a>> {
        self.argument(item.text()?, item, kinds, when)
    }

    pub fn argument(
        &self,
        name: &str,
        item: &Item,
        kinds: &[&str],
        when: &Map<String, Json>,
    ) -> Result<Argument<'a>> {
        let mut all = self.arguments(when);
        let Some(at) = all.iter().position(|argument| argument.name == name) else {
            let inner = all.iter().find(|argument| argument.name.ends_with(&format!(".{name}")));
            let names = all.iter().map(|argument| argument.name.as_str());
            return Err(item.error(format!("names `{name}`, which is no argument of `{}`", self.name)).help(
                inner.map_or_else(
                    || suggestion(name, names),
                    |inner| format!("did you mean `{}`?", inner.name),
                ),
            ));
        };
        let argument = all.swap_remove(at);
        let types = argument.types();
        if !types.is_empty() && !types.iter().any(|stated| kinds.contains(stated)) {
            let (stated, wanted) = (types.join(" or "), kinds.join(" or "));
            return Err(item.error(format!("needs the type {wanted}, and `{name}` has the type {stated}")));
        }
        Ok(argument)
    }

    /// Arguments that a model might give it, with `symbol` for any free text.
    pub fn example(&self, symbol: &str) -> Json {
        let mut example = Json::Object(Map::new());
        for argument in self.arguments(&Map::new()) {
            let listed = argument.choices().and_then(|choices| choices.into_iter().next());
            let value =
                listed.or_else(|| argument.default().cloned()).unwrap_or_else(
                    || match argument.types()[..] {
                        ["number" | "integer", ..] => 1.into(),
                        ["object", ..] => Map::new().into(),
                        ["array", ..] => vec![symbol].into(),
                        _ => symbol.into(),
                    },
                );
            let mut place = argument.name.split('.');
            let last = place.next_back().unwrap_or_default();
            if let Some(Json::Object(owner)) = place.try_fold(&mut example, |owner, name| owner.get_mut(name))
            {
                owner.insert(last.to_owned(), value);
            }
        }
        example
    }

    fn gather(
        &self,
        owner: &Argument<'a>,
        when: &Map<String, Json>,
        depth: usize,
        all: &mut Vec<Argument<'a>>,
    ) {
        let path = |name: &str| {
            if owner.name.is_empty() { name.to_owned() } else { format!("{}.{name}", owner.name) }
        };
        let properties = |form: &'a Json| form["properties"].as_object().into_iter().flatten();
        let is_allowed = |form: &&'a Json| {
            properties(form).all(|(name, schema)| {
                let own = || Argument { name: String::new(), may_be_empty: false, forms: self.forms(schema) };
                when.get(&path(name))
                    .is_none_or(|wanted| own().choices().is_none_or(|choices| choices.contains(wanted)))
            })
        };
        let items =
            owner.forms.iter().filter_map(|form| form.get("items")).flat_map(|items| self.forms(items));
        let may_be_empty = owner.may_be_empty
            || owner.forms.iter().any(|form| form.get("items").is_some() || has_type(form, "null"));
        let mut own: Vec<Argument<'a>> = Vec::new();
        for (name, schema) in owner.forms.iter().copied().chain(items).filter(is_allowed).flat_map(properties)
        {
            let (name, forms) = (path(name), self.forms(schema));
            match own.iter_mut().find(|argument| argument.name == name) {
                Some(known) => known.forms.extend(forms),
                None => own.push(Argument { name, may_be_empty, forms }),
            }
        }
        for argument in own {
            all.push(Argument { name: argument.name.clone(), forms: argument.forms.clone(), ..argument });
            if depth > 1 && all.len() < MOST_FORMS {
                self.gather(&argument, when, depth - 1, all);
            }
        }
    }

    /// The schema itself, and all that it refers to or wraps. Generators put bounds and defaults on either.
    fn forms(&self, schema: &'a Json) -> Vec<&'a Json> {
        let (mut forms, mut at) = (vec![schema], 0);
        while let Some(&form) = forms.get(at).filter(|_| forms.len() < MOST_FORMS) {
            let pointer = form["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
            forms.extend(pointer.and_then(|pointer| self.parameters.pointer(pointer)));
            forms.extend(WRAPPERS[1..].iter().filter_map(|key| form[key].as_array()).flatten());
            at += 1;
        }
        forms
    }
}

fn stated_types(form: &Json) -> impl Iterator<Item = &str> {
    let stated = &form["type"];
    stated.as_array().map_or(std::slice::from_ref(stated), Vec::as_slice).iter().filter_map(Json::as_str)
}

fn has_type(form: &Json, kind: &str) -> bool {
    stated_types(form).any(|stated| stated == kind)
}

impl Argument<'_> {
    /// Empty if the schema does not say.
    pub fn types(&self) -> Vec<&str> {
        let mut types = Vec::from_iter(
            self.forms.iter().flat_map(|form| stated_types(form)).filter(|&kind| kind != "null"),
        );
        types.dedup();
        types
    }

    /// Every value that it can have, if the schema lists them.
    pub fn choices(&self) -> Option<Vec<Json>> {
        let listed = |form: &&Json| {
            let constant = || form.get("const").map(|value| vec![value.clone()]);
            let truth = || (form["type"] == "boolean").then(|| vec![true.into(), false.into()]);
            let adds_none = form["type"] == "null" || WRAPPERS.iter().any(|key| form.get(key).is_some());
            form["enum"]
                .as_array()
                .cloned()
                .or_else(constant)
                .or_else(truth)
                .or_else(|| adds_none.then(Vec::new))
        };
        Some(self.forms.iter().map(listed).collect::<Option<Vec<_>>>()?.concat())
            .filter(|all| !all.is_empty())
    }

    pub fn maximum(&self) -> Option<f64> {
        self.forms.iter().find_map(|form| form["maximum"].as_f64().or(form["exclusiveMaximum"].as_f64()))
    }

    pub fn default(&self) -> Option<&Json> {
        self.forms.iter().find_map(|form| form.get("default"))
    }
}
