//! Where a model is served, and on what terms it may be called.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use prelaunch_wire::Api;
use reqwest::Url;

use crate::{Limit, Prices};

#[derive(Clone, PartialEq, Eq)]
pub struct Endpoint {
    /// The scenario's name for the model. Endpoints with one label share one budget.
    pub label: String,
    pub api: Api,
    /// The base to which the API's path is added.
    pub url: String,
    /// Started in place of calling a server.
    pub program: Option<Launch>,
    /// Added to the URL. Its values are expanded as those of `headers` are.
    pub query: BTreeMap<String, String>,
    pub api_key_env: Option<String>,
    /// `${NAME}` in a value stands for that environment variable.
    pub headers: BTreeMap<String, String>,
    /// Part of every key, so that a new revision reuses no old reply.
    pub revision: Option<String>,
    /// The most requests in flight at once. The first call with this label and URL fixes it.
    pub concurrency: usize,
    /// For one attempt.
    pub timeout: Duration,
    /// Further attempts after the first.
    pub retries: u32,
    pub prices: Prices,
    pub max_calls: Option<u64>,
    pub max_total_tokens: Option<u64>,
    /// In billionths, as the prices are.
    pub max_cost: Option<u64>,
    /// A file of recorded replies, which is consulted before the recording.
    pub replies: Option<PathBuf>,
}

/// How a user's program is started.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    /// It is not empty.
    pub command: Vec<String>,
    /// `None` if the program's files are not at hand, so that it can only be replayed.
    pub folder: Option<PathBuf>,
    /// The files that the `revision` covers, each with the time of its last change.
    pub watched: Vec<(PathBuf, SystemTime)>,
}

impl Endpoint {
    /// Whether it has a budget in tokens or money.
    pub fn is_metered(&self) -> bool {
        self.max_total_tokens.or(self.max_cost).is_some()
    }

    pub fn limits(&self) -> impl Iterator<Item = Limit> + use<> {
        let (calls, tokens) = (self.max_calls.map(Limit::Calls), self.max_total_tokens.map(Limit::Tokens));
        [calls, tokens, self.max_cost.map(Limit::Cost)].into_iter().flatten()
    }

    pub(crate) fn request_url(&self) -> Option<Url> {
        let mut url = Url::parse(&self.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        url.path_segments_mut().ok()?.pop_if_empty().extend(self.api.path());
        Some(url)
    }

    /// The URL without the parts in which people put secrets: user, password and query.
    pub(crate) fn shown_url(&self) -> String {
        match Url::parse(&self.url) {
            Ok(url) if url.has_host() => format!("{}{}", url.origin().ascii_serialization(), url.path()),
            _ => "an invalid URL".to_owned(),
        }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("label", &self.label)
            .field("url", &self.shown_url())
            .field("revision", &self.revision)
            .field("headers", &self.headers.keys())
            .finish_non_exhaustive()
    }
}
