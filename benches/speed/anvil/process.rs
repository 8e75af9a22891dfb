//! Finds or installs anvil, and keeps it running on loopback.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, io, thread};

use crate::Result;

const PACKAGE: &str = "@foundry-rs/anvil@1.7.1";
const CACHE: &str = ".cache/anvil";

const CHAIN_RULES: &str = "--hardfork cancun --gas-price 0 --block-base-fee-per-gas 0 \
    --disable-min-priority-fee --gas-limit 100000000000 --accounts 0 --auto-impersonate --timestamp 1";
/// Blocks are mined on demand, in the order sent. It is spared the copy of its state that it would keep of each.
const MINING: &str = "--no-mining --order fifo --prune-history";
const LISTENING: &str = "--host 127.0.0.1 --port 0 --no-request-size-limit";

/// Stopped when dropped.
pub struct Process {
    child: Child,
    pub url: String,
}

impl Process {
    pub fn start() -> Result<Self> {
        let program = find_or_install()?;
        let mut child = Command::new(&program)
            .args([CHAIN_RULES, MINING, LISTENING].iter().flat_map(|flags| flags.split_whitespace()))
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot start {}: {error}", program.display()))?;
        let mut output = BufReader::new(child.stdout.take().expect("its output is piped"));
        let mut process = Self { child, url: String::new() };
        let announced = |line: String| Some(format!("http://{}", line.strip_prefix("Listening on ")?));
        process.url = (output.by_ref().lines().map_while(io::Result::ok).find_map(announced))
            .ok_or_else(|| format!("{} ended before it listened. {PACKAGE} works", program.display()))?;
        // A full pipe would stall it.
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        Ok(process)
    }
}

impl Drop for Process {
    /// npm's `anvil` is a launcher, which can pass on a request to end but not a `SIGKILL`.
    fn drop(&mut self) {
        let asked = Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status();
        if !asked.is_ok_and(|status| status.success()) {
            _ = self.child.kill();
        }
        _ = self.child.wait();
    }
}

fn find_or_install() -> Result<PathBuf> {
    let cached = Path::new(CACHE).join("node_modules/.bin/anvil");
    let path = env::var_os("PATH").unwrap_or_default();
    let places = env::split_paths(&path).map(|folder| folder.join("anvil"));
    if let Some(program) = places.chain([cached.clone()]).find(|program| program.is_file()) {
        return Ok(program);
    }
    let installed = Command::new("npm")
        .args([
            "install",
            "--prefix",
            CACHE,
            "--no-save",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            PACKAGE,
        ])
        .stdout(io::stderr())
        .status();
    if installed.is_ok_and(|status| status.success()) {
        Ok(cached)
    } else {
        Err(format!("npm could not install {PACKAGE}. Install Node.js, or put anvil on PATH").into())
    }
}
