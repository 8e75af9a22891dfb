//! A compiled contract, as Foundry and Hardhat write it.

use std::path::PathBuf;
use std::sync::Arc;

use alloy_primitives::hex;
use prelaunch_pool::hook::{Artefact, Code};
use serde_json::{Value as Json, json};

use crate::error::Result;
use crate::keys::{Kind, file};
use crate::limits;
use crate::read::Item;
use crate::text::read_within;

const ADDRESS_BYTES: usize = 20;
const WHERE: &str = "name the file that Foundry writes under `out`, or Hardhat under `artifacts`";

pub(super) fn kind() -> Kind<Artefact> {
    file().map(read, |artefact| artefact.path.clone())
}

/// A file from which the same code is read.
pub fn to_json(code: &Code) -> String {
    let mut links = json!({});
    for (library, start) in &code.links {
        let places = links[library].as_array().into_iter().flatten().cloned();
        links[library] = places.chain([json!({"start": start, "length": ADDRESS_BYTES})]).collect();
    }
    let bytecode = json!({"object": hex::encode_prefixed(&code.bytecode), "linkReferences": {"": links}});
    json!({"abi": code.abi, "bytecode": bytecode}).to_string()
}

fn read(item: &Item, path: PathBuf) -> Result<Artefact> {
    let text = read_within(&path, limits::ARTEFACT_BYTES)?;
    let whole: Json = serde_json::from_str(&text)
        .map_err(|error| item.error(format!("is not valid JSON: {error}")).help(WHERE))?;
    let digits = whole["bytecode"].as_str().or(whole["bytecode"]["object"].as_str());
    let Some(digits) = digits.filter(|_| whole["abi"].is_array()) else {
        return Err(item.error("must have an `abi`, and a `bytecode` or a `bytecode.object`").help(WHERE));
    };
    let mut digits = digits.trim().trim_start_matches("0x").as_bytes().to_vec();
    let files =
        [&whole, &whole["bytecode"]].into_iter().filter_map(|it| it["linkReferences"].as_object()).flatten();
    let mut links = Vec::new();
    for (library, places) in files.filter_map(|(_, libraries)| libraries.as_object()).flatten() {
        for start in places.as_array().into_iter().flatten().filter_map(|place| place["start"].as_u64()) {
            let place = digits
                .get_mut((start as usize).saturating_mul(2)..)
                .and_then(|rest| rest.get_mut(..2 * ADDRESS_BYTES));
            place
                .ok_or_else(|| item.error(format!("links `{library}` beyond the end of its code")))?
                .fill(b'0');
            links.push((library.clone(), start as usize));
        }
    }
    links.sort();
    if digits.contains(&b'_') {
        let help = "use the compiler's whole artefact, with its `linkReferences`, or make the library's functions internal";
        return Err(item.error("has a library that is not linked, and does not say which").help(help));
    }
    let bytecode =
        hex::decode(digits).map_err(|error| item.error(format!("has bytecode that is not hex: {error}")))?;
    if bytecode.is_empty() {
        return Err(item
            .error("has no bytecode")
            .help("an interface or an abstract contract has none: name the contract that you deploy"));
    }
    let mut code = Code { hash: String::new(), abi: whole["abi"].clone(), bytecode, links };
    code.abi.sort_all_objects();
    code.hash = blake3::hash(to_json(&code).as_bytes()).to_hex()[..16].to_owned();
    Ok(Artefact { path, code: Arc::new(code) })
}
