//! Random streams. Each is keyed by what it is for and whose it is, so one more draw shifts nobody else.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

crate::named_enum! {
    /// The name, not the position, goes into a stream's key.
    pub enum Purpose {
        PollOffset = "poll_offset",
        Deposit = "deposit",
        Sliders = "sliders",
        Presale = "presale",
        Strategies = "strategies",
        Taste = "taste",
        Tenure = "tenure",
        TopUp = "top_up",
        Withdrawal = "withdrawal",
        Pause = "pause",
        SliderChange = "slider_change",
        OwnerAction = "owner_action",
        /// The inference delay, and the order's place in its block.
        Timing = "timing",
        /// Whether to trade.
        Act = "act",
        /// What to trade, and how much.
        Choice = "choice",
        /// The sampling seed that is sent to a model.
        Sampling = "sampling",
        /// The order of the rows on a vault's screen.
        Screen = "screen",
        /// What chance alone would give, for the metrics that grow with activity.
        Chance = "chance",
        /// Whether a vault is among those that a rollout reaches.
        Rollout = "rollout",
        /// Which decision points a probe freezes.
        Probe = "probe",
        /// Which of a probe's vaults a refit uses.
        Resample = "resample",
        /// How long quotes last, and the key that signs them.
        Quote = "quote",
        /// Which row of a file of owners' texts a vault gets.
        OwnerText = "owner_text",
        /// The polls at which `why` asks, and the changes that it undoes there.
        Why = "why",
        /// The situations that `stress` tries.
        Stress = "stress",
        /// The settings of an environment's episode.
        Randomize = "randomize",
        /// A bot's place among those that want the same trade.
        Bot = "bot",
    }
}

/// The key of a family of ChaCha streams, one for each position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream([u8; 32]);

impl Stream {
    /// `owner` is a cohort's name, and `index` the vault's place in that cohort.
    pub fn new(seed: u64, purpose: Purpose, owner: &str, index: u32) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&seed.to_le_bytes()).update(&index.to_le_bytes());
        hasher.update(purpose.name().as_bytes()).update(&[0]).update(owner.as_bytes());
        Self(*hasher.finalize().as_bytes())
    }

    /// An independent family, as `decision_stream` selects for agents' choices.
    pub fn branch(self, branch: u64) -> Self {
        Self(*blake3::keyed_hash(&self.0, &branch.to_le_bytes()).as_bytes())
    }

    /// The draws at one position, usually a decision's number.
    pub fn at(&self, position: u32) -> Draws {
        let mut rng = ChaCha8Rng::from_seed(self.0);
        rng.set_stream(position.into());
        Draws(rng)
    }

    /// Fills `signature` with a keyed hash of `message`.
    pub fn sign(&self, message: &[u8], signature: &mut [u8]) {
        blake3::Hasher::new_keyed(&self.0).update(message).finalize_xof().fill(signature);
    }

    /// A single draw at each position, for the one choice that every poll makes.
    pub fn uniforms(&self) -> Uniforms {
        Uniforms { stream: *self, block: u32::MAX, words: [0; UNIFORMS_PER_BLOCK] }
    }
}

/// The samplers are written here because they define results: a library's may change between versions.
#[derive(Clone, Debug)]
pub struct Draws(ChaCha8Rng);

impl Draws {
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Above 0 and below 1.
    pub fn uniform(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// From 0 up to, and not including, `bound`. Gives 0 when `bound` is 0.
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u32
    }

    /// From `low` to `high`, both included.
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(high - low + 1)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// Standard normal, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = libm::sqrt(2.0 * self.exponential());
        radius * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    pub fn log_normal(&mut self, median: f64, sigma: f64) -> f64 {
        median * libm::exp(sigma * self.normal())
    }

    /// With mean 1.
    pub fn exponential(&mut self) -> f64 {
        -libm::log(self.uniform())
    }

    /// An index, in proportion to its weight. At least one weight must be positive.
    pub fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut rest = self.uniform() * weights.iter().sum::<f64>();
        let reached = weights.iter().position(|weight| {
            rest -= weight;
            rest < 0.0
        });
        reached.or_else(|| weights.iter().rposition(|&weight| weight > 0.0)).expect("no weight is positive")
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u32 + 1) as usize);
        }
    }
}

const UNIFORMS_PER_BLOCK: usize = 32;

/// One uniform draw for each position, generated a block at a time. Any position may be asked for in any order.
#[derive(Clone, Debug)]
pub struct Uniforms {
    stream: Stream,
    block: u32,
    words: [u32; UNIFORMS_PER_BLOCK],
}

impl Uniforms {
    /// Above 0 and below 1.
    #[inline]
    pub fn at(&mut self, position: u32) -> f64 {
        let block = position / UNIFORMS_PER_BLOCK as u32;
        if block != self.block {
            self.refill(block);
        }
        (f64::from(self.words[position as usize % UNIFORMS_PER_BLOCK]) + 0.5) / (1u64 << 32) as f64
    }

    fn refill(&mut self, block: u32) {
        let Draws(mut rng) = self.stream.at(block);
        self.words.fill_with(|| rng.next_u32());
        self.block = block;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream() -> Stream {
        Stream::new(7, Purpose::Act, "crowd", 3)
    }

    #[test]
    fn every_part_of_the_key_matters() {
        let others = [
            Stream::new(8, Purpose::Act, "crowd", 3),
            Stream::new(7, Purpose::Choice, "crowd", 3),
            Stream::new(7, Purpose::Act, "pilot", 3),
            Stream::new(7, Purpose::Act, "crowd", 4),
            stream().branch(0),
        ];
        for other in others {
            assert_ne!(other.at(0).bits(), stream().at(0).bits());
        }
        assert_ne!(stream().at(0).bits(), stream().at(1).bits());
    }

    #[test]
    fn a_uniform_depends_only_on_its_position() {
        let (mut forward, mut backward) = (stream().uniforms(), stream().uniforms());
        let expected: Vec<f64> = (0..100).map(|position| forward.at(position)).collect();
        for position in (0..100).rev() {
            assert_eq!(backward.at(position), expected[position as usize]);
        }
    }

    #[test]
    fn samplers_have_their_moments() {
        let mut draws = stream().at(0);
        let mut mean =
            |sample: fn(&mut Draws) -> f64| (0..100_000).map(|_| sample(&mut draws)).sum::<f64>() / 1e5;
        assert!(mean(Draws::normal).abs() < 0.01);
        assert!((mean(|draws| draws.normal().powi(2)) - 1.0).abs() < 0.02);
        assert!((mean(Draws::exponential) - 1.0).abs() < 0.01);
        assert!((mean(|draws| draws.between(13, 53).into()) - 33.0).abs() < 0.15);
        assert!((mean(|draws| draws.weighted(&[1.0, 0.0, 3.0]) as f64) - 1.5).abs() < 0.01);
    }
}
