//! One face for both backends.

use prelaunch_core::{Span, Time, TokenId, Tokens, VaultId, Wei};

use crate::evm::{DryRun, Evm};
use crate::native::Native;
use crate::{ChainError, EthBooks, Genesis, Op, Receipt, TokenBooks};

/// Pools, vaults and the harvester. A clone goes its own way.
#[derive(Clone)]
pub struct Chain {
    state: State,
    token_count: usize,
    now: Time,
}

prelaunch_core::named_enum! {
    pub enum Backend {
        /// Uniswap's PoolManager and our contracts, executed by revm.
        Evm = "evm",
        /// The same rules in plain Rust.
        Native = "native",
    }
}

#[derive(Clone)]
enum State {
    Evm(Box<Evm>),
    Native(Box<Native>),
}

impl Chain {
    pub fn new(backend: Backend, genesis: &Genesis) -> Result<Self, ChainError> {
        let state = match backend {
            Backend::Evm => State::Evm(Box::new(Evm::new(genesis)?)),
            Backend::Native => State::Native(Box::new(Native::new(genesis)?)),
        };
        Ok(Self { state, token_count: genesis.tokens.len(), now: Time::START })
    }

    /// On the EVM, and able to make dry runs on its state of up to `keep` ago.
    pub fn with_past(genesis: &Genesis, keep: Span) -> Result<Self, ChainError> {
        let mut chain = Self::new(Backend::Evm, genesis)?;
        chain.evm().keep_past(keep);
        Ok(chain)
    }

    /// Says when the next operations happen. The clock never goes back.
    #[inline]
    pub fn advance(&mut self, now: Time) {
        self.now = self.now.max(now);
    }

    /// Carries out the whole operation, or none of it.
    pub fn execute(&mut self, op: &Op) -> Result<Receipt, ChainError> {
        op.check_listed(self.token_count)?;
        match &mut self.state {
            State::Evm(evm) => evm.execute(op, self.now),
            State::Native(native) => native.execute(op, self.now).or_else(|refusal| refusal.receipt_for(op)),
        }
    }

    /// What [`Self::execute`] would give, with nothing changed. Executing that operation next costs no second run.
    ///
    /// # Panics
    /// On the native backend, as do the next three.
    pub fn rehearse(&mut self, op: &Op) -> Result<Receipt, ChainError> {
        op.check_listed(self.token_count)?;
        let now = self.now;
        self.evm().rehearse(op, now)
    }

    /// Swaps that change nothing, on the state after the second `as_of`, and in the block that holds `at`.
    pub fn dry_run(&mut self, as_of: Time, at: Time) -> DryRun<'_> {
        self.evm().dry_run(as_of, at)
    }

    /// When an operation was last executed.
    pub fn last_change(&mut self) -> Time {
        self.evm().last_change()
    }

    /// Of the hook, in full.
    pub fn hook_address(&mut self) -> String {
        self.evm().hook_address().to_string()
    }

    fn evm(&mut self) -> &mut Evm {
        match &mut self.state {
            State::Evm(evm) => evm,
            State::Native(_) => panic!("only the EVM can do this"),
        }
    }

    /// Zero for a vault that is not open.
    pub fn vault_eth(&self, vault: VaultId) -> Wei {
        match &self.state {
            State::Evm(evm) => evm.vault_eth(vault),
            State::Native(native) => native.vault_eth(vault),
        }
    }

    /// # Panics
    /// If the token is not listed.
    pub fn vault_tokens(&self, vault: VaultId, token: TokenId) -> Tokens {
        match &self.state {
            State::Evm(evm) => evm.vault_tokens(vault, token),
            State::Native(native) => native.vault_tokens(vault, token),
        }
    }

    /// The native backend adds up every vault for this, so it is no call for each trade.
    pub fn eth_books(&self) -> EthBooks {
        match &self.state {
            State::Evm(evm) => evm.eth_books(),
            State::Native(native) => native.eth_books(),
        }
    }

    /// As costly as [`Self::eth_books`].
    pub fn token_books(&self, token: TokenId) -> TokenBooks {
        match &self.state {
            State::Evm(evm) => evm.token_books(token),
            State::Native(native) => native.token_books(token),
        }
    }
}

impl std::fmt::Debug for Chain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Chain at {}", self.now)
    }
}
