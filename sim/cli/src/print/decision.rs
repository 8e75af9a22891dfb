//! What may ship, before anything else.

use prelaunch_runner::Decision;

use super::text::{escape_controls, wrapped};

pub fn decision(decision: &Decision) -> String {
    let mut lines = vec![wrapped(&format!("Decision: {}", decision.summary), "", "")];
    for variant in &decision.variants {
        lines.push(format!("\n  {}: {}", variant.name, variant.standing().to_uppercase()));
        lines.extend(variant.because.iter().map(|sentence| wrapped(sentence, "    - ", "      ")));
    }
    lines.push(format!("\nNext, to {}:\n  {}", decision.next_because, decision.next));
    escape_controls(&lines.join("\n"))
}
