//! What may ship, before anything else.

use prelaunch_project::shareable_command;
use prelaunch_results::{Decision, DecisionStatus, VariantDecision};

use crate::page::{self, Badge, Block, Standing, Tone};

pub fn decision(decision: &Decision) -> Block {
    Block::Decision(page::Decision {
        summary: decision.summary.clone(),
        variants: decision.variants.iter().map(standing).collect(),
        next: shareable_command(&decision.next),
        next_because: decision.next_because.clone(),
    })
}

fn standing(variant: &VariantDecision) -> Standing {
    let tone = match variant.status {
        DecisionStatus::Blocked => Tone::Bad,
        DecisionStatus::Cleared if variant.warning_signs.is_empty() => Tone::Good,
        DecisionStatus::NoGates if variant.warning_signs.is_empty() => Tone::Open,
        _ => Tone::Wary,
    };
    Standing {
        name: variant.name.clone(),
        badge: Badge::new(variant.standing(), tone),
        because: variant.because.clone(),
    }
}
