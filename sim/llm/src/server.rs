//! One request to one server, with bounded retries.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use prelaunch_wire::Request;
use reqwest::Url;
use reqwest::redirect::Policy;
use serde_json::Value;

use crate::call::TimedReply;
use crate::credentials::Credentials;
use crate::failure::{Cause, Failure, reply_body};
use crate::remedy::remedy;
use crate::shared::Cancellation;
use crate::{Endpoint, LlmError};

pub(crate) const MAX_REPLY_MIB: usize = 16;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
/// Rather than look hung for longer than this, stop: the command can be resumed.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);
/// A server that takes no connection is given this many first pauses, however many retries are left.
const UNREACHABLE_PATIENCE: u32 = 20;

pub(crate) struct Server {
    http: reqwest::Client,
    url: Url,
    first_backoff: Duration,
}

pub(crate) struct FailedCall {
    pub error: LlmError,
    /// The model did reply, though to no use, so the call counts as spent.
    pub paid: bool,
}

impl Server {
    pub fn new(endpoint: &Endpoint, first_backoff: Duration) -> Result<Self, LlmError> {
        let url = endpoint.request_url().ok_or_else(|| {
            LlmError::bad_endpoint(endpoint, "its url is invalid. Write one like http://127.0.0.1:11434/v1")
        })?;
        // This fails only if a provider is installed already, and that one serves as well.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would carry secret headers to another host.
        let mut builder =
            reqwest::Client::builder().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        if is_loopback(&url) {
            builder = builder.no_proxy();
            if url.scheme() == "http" {
                // A local model must work on a system that has no certificates.
                builder = builder.tls_certs_only([]);
            }
        }
        let http = builder.build().map_err(|error| {
            LlmError::bad_endpoint(endpoint, format!("cannot set up HTTP: {}", Failure::from(error).detail))
        })?;
        Ok(Self { http, url, first_backoff })
    }

    /// An attempt in progress always runs to its end; `cancellation` only prevents further ones.
    pub async fn send(
        &self,
        endpoint: &Endpoint,
        credentials: &Credentials,
        request: &Request,
        cancellation: &Cancellation,
    ) -> Result<TimedReply, FailedCall> {
        let body = &endpoint.api.encode(request);
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(self.first_backoff)
            .with_max_delay(MAX_BACKOFF)
            .with_max_times(endpoint.retries as usize)
            .with_jitter()
            .build();
        let mut last_reached = Instant::now();
        let mut attempts = 0;
        loop {
            attempts += 1;
            let failure = match self.attempt(endpoint, credentials, body).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            if failure.cause != Cause::Unreachable {
                last_reached = Instant::now();
            }
            let Some(pause) = pauses.next().and_then(|pause| self.pause_after(&failure, pause, last_reached))
            else {
                return Err(give_up(endpoint, request, credentials, &failure, attempts));
            };
            _ = tokio::time::timeout(pause, cancellation.wait()).await;
            cancellation.check().map_err(|error| FailedCall { error, paid: false })?;
        }
    }

    /// `None` when another attempt is not worth making.
    fn pause_after(&self, failure: &Failure, backoff: Duration, last_reached: Instant) -> Option<Duration> {
        let pause = backoff.max(failure.retry_after.unwrap_or_default());
        let longest = match failure.cause {
            Cause::Unreachable => {
                (self.first_backoff * UNREACHABLE_PATIENCE).saturating_sub(last_reached.elapsed())
            }
            _ => MAX_RETRY_AFTER,
        };
        (failure.cause.is_retryable() && pause <= longest).then_some(pause)
    }

    async fn attempt(
        &self,
        endpoint: &Endpoint,
        credentials: &Credentials,
        body: &Value,
    ) -> Result<TimedReply, Failure> {
        let started = Instant::now();
        let mut url = self.url.clone();
        if !credentials.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&credentials.query);
        }
        let request = self.http.post(url).headers(credentials.headers.clone());
        let mut response = request.timeout(endpoint.timeout).body(body.to_string()).send().await?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() + chunk.len() > MAX_REPLY_MIB << 20 {
                let detail = format!("over {MAX_REPLY_MIB} MiB");
                return Err(Failure { cause: Cause::ReplyTooLarge, detail, retry_after: None });
            }
            bytes.extend_from_slice(&chunk);
        }
        let latency_ms = started.elapsed().as_millis() as u64;
        let body = reply_body(endpoint.api, response.status(), response.headers(), &bytes)?;
        Ok(TimedReply { reply: endpoint.api.decode(credentials.redact_reply(body)), latency_ms })
    }
}

fn give_up(
    endpoint: &Endpoint,
    request: &Request,
    credentials: &Credentials,
    failure: &Failure,
    attempts: u64,
) -> FailedCall {
    let remedy = failure.cause.may_name_a_field().then(|| remedy(&failure.detail, endpoint, request));
    let (what, advice) = failure.cause.explanation();
    let (what, advice) = remedy.flatten().unwrap_or_else(|| (what, advice.to_owned()));
    let mut problem = format!("{what} ({})", credentials.quote(&failure.detail));
    if attempts > 1 {
        problem += &format!(" after {attempts} attempts");
    }
    if let Some(wait) = failure.retry_after.filter(|wait| *wait > MAX_RETRY_AFTER) {
        problem += &format!("; the server asks for a wait of {} seconds", wait.as_secs());
    }
    let advice = advice.replace("{}", &prelaunch_core::dotted_key(&["model", &endpoint.label]));
    let error =
        LlmError::Server { label: endpoint.label.clone(), url: endpoint.shown_url(), problem, advice };
    FailedCall { error, paid: failure.cause == Cause::ReplyTooLarge }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        // Servers print 0.0.0.0 as their address, and people paste it.
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_computer_is_loopback() {
        let loopback = |host| is_loopback(&Url::parse(&format!("http://{host}:80/v1")).unwrap());
        for host in ["127.0.0.1", "127.8.0.2", "[::1]", "LocalHost", "0.0.0.0", "[::ffff:127.0.0.1]"] {
            assert!(loopback(host), "{host}");
        }
        for host in ["192.0.2.1", "localhost.example", "127.0.0.1.example"] {
            assert!(!loopback(host), "{host}");
        }
    }
}
