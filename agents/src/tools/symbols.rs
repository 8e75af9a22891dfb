//! The token that a model means by a symbol.

use prelaunch_core::{ReplyFault, TokenId, Words};
use prelaunch_wire::ReplyRules;
use serde_json::Value;

/// What tickers are written with in front, in a market's list or in a reply.
const SIGNS: [char; 3] = ['$', '＄', '#'];

#[derive(Clone, Copy)]
pub struct Symbols<'a> {
    /// Looks up a symbol as the market lists it.
    pub find: &'a dyn Fn(&str) -> Option<TokenId>,
    pub rules: ReplyRules,
}

impl Symbols<'_> {
    /// `None` for a symbol that the market does not list: the guards reject that trade.
    pub(super) fn token(self, argument: &Value, words: &mut Words) -> Result<Option<TokenId>, ReplyFault> {
        let written = match argument {
            Value::Null => return Err(ReplyFault::MissingToken),
            Value::String(symbol) => symbol,
            _ => return Err(ReplyFault::MalformedArguments),
        };
        if let Some(token) = (self.find)(written) {
            return Ok(Some(token));
        }
        let bare = written.trim().trim_start_matches('$');
        if bare.is_empty() {
            return Err(ReplyFault::MissingToken);
        }
        let token = match self.rules {
            ReplyRules::First => self.in_any_case(bare),
            ReplyRules::Second => self.in_any_case(written.trim()).or_else(|| self.with_any_sign(bare)),
        };
        words.recovered |= token.is_some();
        words.symbol = token.is_none().then(|| written.clone());
        Ok(token)
    }

    fn with_any_sign(self, symbol: &str) -> Option<TokenId> {
        let bare = symbol.trim_start_matches(SIGNS);
        let forms = SIGNS.iter().map(|sign| format!("{sign}{bare}")).chain([bare.to_owned()]);
        only(forms.filter_map(|form| self.in_any_case(&form)))
    }

    fn in_any_case(self, symbol: &str) -> Option<TokenId> {
        let cases = || [symbol.to_uppercase(), symbol.to_lowercase()].into_iter();
        (self.find)(symbol).or_else(|| only(cases().filter_map(|form| (self.find)(&form))))
    }
}

/// `None` if they differ, since to choose would be to guess.
fn only(mut tokens: impl Iterator<Item = TokenId>) -> Option<TokenId> {
    let first = tokens.next()?;
    tokens.all(|token| token == first).then_some(first)
}
