//! Talks to anvil in batches of JSON-RPC calls.

use std::collections::BTreeMap;
use std::time::Duration;

use alloy_primitives::Address;
use prelaunch_chain::evm::{Block, Encoder, Transaction, accounts};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use super::process::Process;
use crate::Result;

const CALLS_PER_BATCH: usize = 1000;
const TIMEOUT: Duration = Duration::from_secs(300);

pub struct Node {
    http: reqwest::Client,
    runtime: Runtime,
    process: Process,
    nonces: BTreeMap<Address, u64>,
    /// Mined since the deployment, which is block 1.
    blocks: u64,
}

impl Node {
    pub fn start() -> Result<Self> {
        // reqwest wants a provider even for plain HTTP.
        #[allow(deprecated, reason = "no TLS is spoken")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let node = Self {
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT).build()?,
            runtime: Builder::new_current_thread().enable_all().build()?,
            process: Process::start()?,
            nonces: BTreeMap::new(),
            blocks: 0,
        };
        node.call(&[request("anvil_setLoggingEnabled", json!([false]))])?;
        Ok(node)
    }

    pub fn deploy(&mut self, encoder: &Encoder) -> Result<()> {
        self.call(&accounts::FUNDS.map(|(account, eth)| {
            request("anvil_setBalance", json!([account.to_string(), format!("{:#x}", eth.0)]))
        }))?;
        if let Some((address, code)) = encoder.placed_code() {
            self.call(&[request("anvil_setCode", json!([address.to_string(), code.to_string()]))])?;
        }
        self.set_time(Block::FIRST)?;
        self.mine_block(&encoder.deployment().iter().collect::<Vec<_>>())
    }

    pub fn mine_on_time(&mut self, transactions: &[&Transaction]) -> Result<()> {
        transactions.chunk_by(|a, b| a.block == b.block).try_for_each(|block| {
            self.set_time(block[0].block)?;
            self.mine(block, block.len())
        })
    }

    fn set_time(&self, block: Block) -> Result<()> {
        self.call(&[request("evm_setNextBlockTimestamp", json!([block.timestamp]))]).map(drop)
    }

    pub fn mine(&mut self, transactions: &[&Transaction], per_block: usize) -> Result<()> {
        for block in transactions.chunks(per_block) {
            self.mine_block(block)?;
            self.blocks += 1;
        }
        Ok(())
    }

    /// Whether each transaction since the deployment succeeded, in the order of the chain.
    pub fn successes(&self) -> Result<Vec<bool>> {
        let mut successes = Vec::new();
        for block in (2..).take(self.blocks as usize) {
            let receipts = self.call(&[request("eth_getBlockReceipts", json!([format!("{block:#x}")]))])?;
            let receipts = receipts[0].as_array().ok_or(format!("anvil has no block {block}"))?;
            successes.extend(receipts.iter().map(|receipt| receipt["status"] == "0x1"));
        }
        Ok(successes)
    }

    /// The results, in the order of the requests.
    pub fn call(&self, requests: &[Value]) -> Result<Vec<Value>> {
        let mut results = Vec::new();
        for batch in requests.chunks(CALLS_PER_BATCH) {
            let mut replies = self.post(batch)?;
            if replies.len() != batch.len() {
                return Err(format!("anvil answered {} of {} calls", replies.len(), batch.len()).into());
            }
            replies.sort_by_key(|reply| reply["id"].as_u64());
            for (request, mut reply) in batch.iter().zip(replies) {
                if let Some(error) = reply.get("error") {
                    return Err(format!("anvil refused {}: {error}", request["method"]).into());
                }
                results.push(reply["result"].take());
            }
        }
        Ok(results)
    }

    /// Within a batch only nonces keep the order, so a batch has one sender.
    fn mine_block(&mut self, transactions: &[&Transaction]) -> Result<()> {
        for batch in transactions.chunk_by(|a, b| a.from == b.from) {
            let requests: Vec<Value> = batch.iter().map(|transaction| self.sending(transaction)).collect();
            self.call(&requests)?;
        }
        self.call(&[request("evm_mine", json!([]))]).map(drop)
    }

    /// Every field is given, so that anvil has nothing to estimate.
    fn sending(&mut self, transaction: &Transaction) -> Value {
        let nonce = self.nonces.entry(transaction.from).or_default();
        let fields = json!({
            "from": format!("{:#x}", transaction.from),
            "to": transaction.to.map(|to| format!("{to:#x}")),
            "value": format!("{:#x}", transaction.value.0),
            "input": transaction.data.to_string(),
            "nonce": format!("{nonce:#x}"),
            "gas": format!("{:#x}", Transaction::GAS_LIMIT),
            "gasPrice": "0x0",
        });
        *nonce += 1;
        request("eth_sendTransaction", json!([fields]))
    }

    fn post(&self, batch: &[Value]) -> Result<Vec<Value>> {
        let mut batch = batch.to_vec();
        batch.iter_mut().enumerate().for_each(|(id, request)| request["id"] = id.into());
        let post = self.http.post(&self.process.url).header("content-type", "application/json");
        let post = post.body(serde_json::to_vec(&batch)?);
        let body = self.runtime.block_on(async { post.send().await?.error_for_status()?.bytes().await })?;
        Ok(serde_json::from_slice(&body)?)
    }
}

pub fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": method, "params": params })
}
