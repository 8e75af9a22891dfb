//! One machine's part of a sweep.

use std::fmt;
use std::str::FromStr;

use prelaunch_project::Error;
use serde::{Deserialize, Serialize};

/// Written `I/N`: every Nth run, starting with the Ith. I counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(super) index: usize,
    pub(super) count: usize,
}

impl Shard {
    #[doc(hidden)]
    pub fn index(self) -> usize {
        self.index
    }

    #[doc(hidden)]
    pub fn count(self) -> usize {
        self.count
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let most = prelaunch_scenario::limits::SWEEP_RUNS;
        let parts = text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse()));
        match parts {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) && count <= most => {
                Ok(Self { index, count })
            }
            _ => Err(Error::input(format!(
                "a shard is I/N, such as 2/8, where I counts from 1 to N and N is at most {most}"
            ))),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
