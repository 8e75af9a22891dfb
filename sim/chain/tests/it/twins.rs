//! Both backends side by side, so that every test also checks that they agree.

use prelaunch_chain::{Backend, Chain, ChainError, EthBooks, Genesis, Listing, Op, Receipt, Refusal};
use prelaunch_core::{Fill, Limits, Order, Share, Side, Span, Time, TokenId, Tokens, VaultId, Wei};

pub const ANN: VaultId = VaultId(0);
pub const BEN: VaultId = VaultId(1);
pub const VAULT_COUNT: u32 = 4;
pub const MOSS: TokenId = TokenId(0);
pub const FERN: TokenId = TokenId(1);
pub const REED: TokenId = TokenId(2);
pub const NO_LIMITS: Limits = Limits { max_trade: Share::ALL, slippage: Share::ALL };

#[derive(Clone)]
pub struct Twins {
    pub evm: Chain,
    native: Chain,
    supplies: Vec<Tokens>,
}

impl Twins {
    pub fn new(genesis: &Genesis) -> Self {
        let [evm, native] =
            [Backend::Evm, Backend::Native].map(|backend| Chain::new(backend, genesis).unwrap());
        Self { evm, native, supplies: genesis.tokens.iter().map(|token| token.supply).collect() }
    }

    /// After the [`opening`].
    pub fn opened(genesis: &Genesis) -> Self {
        let mut twins = Self::new(genesis);
        opening().into_iter().for_each(|op| twins.done(op));
        twins
    }

    pub fn advance(&mut self, now: Time) {
        self.evm.advance(now);
        self.native.advance(now);
    }

    #[track_caller]
    pub fn execute(&mut self, op: Op) -> Result<Receipt, ChainError> {
        let outcome = self.evm.execute(&op);
        assert_eq!(outcome, self.native.execute(&op), "{op:?}");
        self.check_eth();
        TokenId::all(self.supplies.len()).for_each(|token| self.check_token(token));
        outcome
    }

    #[track_caller]
    pub fn done(&mut self, op: Op) {
        assert_eq!(self.execute(op), Ok(Receipt::Done));
    }

    #[track_caller]
    pub fn filled(&mut self, op: Op) -> Fill {
        match self.execute(op) {
            Ok(Receipt::Swapped(fill)) => fill,
            other => panic!("{op:?} gave {other:?}"),
        }
    }

    #[track_caller]
    pub fn refuses(&mut self, op: Op, refusal: Refusal) {
        let before = self.evm.eth_books();
        assert_eq!(self.execute(op), Err(ChainError::Refused(Box::new(op), refusal)));
        assert_eq!(self.evm.eth_books(), before);
    }

    fn check_eth(&self) {
        let books = self.evm.eth_books();
        assert_eq!(books, self.native.eth_books());
        assert_eq!(books.total(), EthBooks::TOTAL);
        let balances = |chain: &Chain| vaults().map(|vault| chain.vault_eth(vault)).collect::<Vec<_>>();
        assert_eq!(balances(&self.evm), balances(&self.native));
    }

    fn check_token(&self, token: TokenId) {
        let books = self.evm.token_books(token);
        assert_eq!(books, self.native.token_books(token));
        assert_eq!(books.total(), self.supplies[token.index()]);
        let balances =
            |chain: &Chain| vaults().map(|vault| chain.vault_tokens(vault, token)).collect::<Vec<_>>();
        assert_eq!(balances(&self.evm), balances(&self.native));
    }
}

pub fn vaults() -> impl Iterator<Item = VaultId> {
    (0..VAULT_COUNT).map(VaultId)
}

/// Three tokens on the default terms.
pub fn genesis() -> Genesis {
    let listing = |symbol: &str| Listing {
        symbol: symbol.into(),
        supply: Tokens::whole(1_000_000_000),
        pool_eth: Wei::whole(50),
        pool_tokens: Tokens::whole(150_000_000),
        outside_tokens: Tokens::whole(300_000_000),
        fee: Share::from_percent(2.3),
        launch_fee: None,
        ranges: Vec::new(),
        sorts_first: false,
    };
    Genesis {
        block: Span(2),
        hook: None,
        tokens: ["MOSS", "FERN", "REED"].map(listing).into(),
        guards: Default::default(),
    }
}

/// Two tokens trade, the third is unlaunched, and two vaults have 10 ETH each.
pub fn opening() -> [Op; 4] {
    let open = |vault| Op::Open { vault, deposit: Wei::whole(10), limits: NO_LIMITS };
    [Op::Launch { token: MOSS }, Op::Launch { token: FERN }, open(ANN), open(BEN)]
}

pub fn swap(vault: VaultId, side: Side, token: TokenId, amount_in: u128, quoted_out: u128) -> Op {
    Op::Swap { vault, order: Order { side, token, amount_in, quoted_out, cut: None } }
}

pub fn buy(vault: VaultId, token: TokenId, eth: Wei) -> Op {
    swap(vault, Side::Buy, token, eth.0, 0)
}

pub fn sell(vault: VaultId, token: TokenId, tokens: Tokens) -> Op {
    swap(vault, Side::Sell, token, tokens.0, 0)
}
