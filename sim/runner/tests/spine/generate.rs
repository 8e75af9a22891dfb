//! Valid scenarios at random, with ordinary values and the most extreme that are allowed.
//!
//! In these templates `<a|b>` stands for one of its alternatives.

use prelaunch_core::Draws;

use crate::stored::draws;

const TIME: &str = "'<0s|5m|10m 12s|20m|30m|31m|45m|59m 59s|80m>'";

const RUN: &str = "
duration = '<7m 1s|1h|1h|100m|2h>'
poll_every = '<2m|5m|5m|17m>'
timing.block = '<1s|2s|2s|5m>'
timing.inference = <'1s'|'10s'|['13s', '53s']|['1s', '12m']>
timing.min_hold = ['0s', '5m', '20m', '1h', '1d']
market.fee = '<0%|0.0000001%|0.3%|2.3%|2.3%|50%>'
market.supply = 1e15
market.outside_tokens = <0|300_000_000>
market.launch_cap = { first = <0.000000000000000001|0.01|1e9>, doubles_every = '<1s|5m>', lasts = '<0s|1h>' }
harvest.at = <[]|['0s']|['20m', '30m']|['5m', '10m 12s', '31m', '80m']|['59m 59s']>
harvest.buyback = '<0s|7s|10m|1h>'
harvest.slices = <1|3|12>
<|guards.recheck_pause = false>
<|guards.one_order_in_flight = false>
<|guards.halt_before_pull = false>
<|guards.fix_holders = false>
<||||quotes = { lifetime = ['1s', '5m'], rate_limit = { trades = 2, per = '10m' }, versions.owners = true }>
window.harvests = { around = 'harvest', before = '10m', after = '10m' }
";

const TOKEN: &str = "
<|||launch_at = TIME>
<||||pool_eth = 0.000001|pool_eth = 0.5|pool_eth = 1e9>
<||||pool_tokens = 1|pool_tokens = 1e14>
<||outside_tokens = 0|outside_tokens = 1e14|supply = 7e14>
";

const COHORT: &str = "
poll_offset = '<spread|aligned>'
deposit = <0|0.000000000000000001|1|1|40|1e9|{ median = 0.2, sigma = 1.9 }|{ median = 1, sigma = 10, max = 1e9 }>
sliders = { trading_activity = 5, trade_size = [1, 1, 1, 1, 1], holding_style = [3, 1, 1, 1, 1] }
max_trade = '<5%|100%|100%>'
slippage = '<0.1%|15%|50%>'
max_price_impact = '<0.0000001%|12%|12%|99.9999999%|100%|100%>'
row_order = '<listed|reversed|market_cap|shuffled>'
<||presale = { share = '60%' }|presale = { share = '100%', total = 1e14, sigma = 10 }|presale = { total = 0 }>
<|holdings.A = '0.000000000000000001'|holdings.A = 1e6|holdings.A = 1e12|owners.join = ['0s', { to = '1h' }]>
<||owners.stay = '30m'|owners.stay = { median = '40m', sigma = 1, wind_down = '20m' }>
<|owners.top_up = { every = '20m', size = '100%' }>
<|owners.withdraw = { every = '20m', size = '30%' }|owners.withdraw = { every = '1h', size = '100%' }>
<|owners.pause = { every = '10m', lasts = '2m' }>
<|owners.change_sliders_every = '10m'>
owners.actions = [ACTION, ACTION, ACTION]
strategies = [STRATEGY, STRATEGY, STRATEGY]
";

const ACTION: &str = "{ at = TIME, share = '<30%|100%>', action = <'pause'|'resume'|'resume'|'close'|\
    'deposit', eth = 3|'withdraw', size = '99%'|'set_sliders', sliders.trade_size = 5> }";

const STRATEGY: &str = "{ from = TIME, share = '<20%|70%>', priority = '<high|medium|low>', <|lasts = '20m',> \
    rule = <'sell_all'|'allocate_and_hold'|'allocate_and_hold', token = 'A', eth = 0.3|'buy_launch'|\
    'take_profit_stop_loss'|'hold_leader'> }";

const STEP: &str =
    "{ at = TIME, tool = '<buy|sell>_token', token = 'SYMBOL', spend_pct = <0.001|50|100|100> }";

/// Half of the scenarios get these.
const COSTS: &str = "
market.gas_eth = <0|0.000000000000000001|0.00001|0.3>
bot.a = { kind = 'sandwich', eth = <0|0.5|100|1e9> }
bot.b = { kind = '<sandwich|sniper|harvest>', eth = <0.000000000000000001|3|100> }
bot.c = { kind = 'sniper', eth = <1|100|1e9>, hold = '<1s|10m|1d>', max_price_impact = '<0.0000001%|12%|100%>' }
bot.d = { kind = 'harvest', eth = <1|100|1e9> }
";

/// Half of the scenarios get one of these for each token.
const POOL: &str = "
<|fee = '<0%|1%|50%>'>
<|launch_fee = { start = '<50%|80%|99%>', decays_over = '<1s|11m|1d>' }>
<|ranges = [{ from = 1, to = <1.001|2|1e6> }]|ranges = [{ from = <1e-6|0.9>, to = <1|1.1|1e3> }]|\
ranges = [{ from = 1, to = 10, share = '60%' }, { from = <5|10|50>, to = 1000, share = '40%' }, { from = 0.1, to = <0.5|1> }]|\
ranges = [{ from = 3, to = 4, share = '1%' }, { from = 0.99, to = 1.01, share = '<1%|99%>' }]>
";

/// It lacks its model, as [`crate::stored::Stored::run`] expects.
pub fn scenario(seed: u64) -> String {
    let mut draws = draws(seed);
    let symbols = &["A", "B", "C", "D"][..=draws.below(4) as usize];
    let mut text = format!("seed = {seed}\nmarket.tokens = {symbols:?}{RUN}");
    text.extend(symbols.iter().map(|symbol| format!("[token.{symbol}]{TOKEN}")));
    text += &format!("[cohort.crowd]\nvaults = <1|8|20>{COHORT}");
    text += &format!("[cohort.pilot]\nagent = 'llm'\nvaults = <1|2>{COHORT}");
    let steps = [STEP; 8].join(", ").replace("SYMBOL", &format!("<{}>", symbols.join("|")));
    text += &format!("[cohort.script]\nagent = 'script'\nvaults = <1|4>\nscript = [{steps}]{COHORT}");
    let text = text.replace("ACTION", ACTION).replace("STRATEGY", STRATEGY).replace("TIME", TIME);
    let text = choose(&text, &mut draws);
    let text = choose(&format!("<|{COSTS}>"), &mut draws) + &text;
    let with_pool =
        |text: String, symbol| text.replace(&format!("[token.{symbol}]"), &format!("[token.{symbol}]{POOL}"));
    if draws.below(2) == 0 { text } else { choose(&symbols.iter().fold(text, with_pool), &mut draws) }
}

/// The innermost choice first.
pub fn choose(template: &str, draws: &mut Draws) -> String {
    let mut text = template.to_owned();
    while let Some(close) = text.find('>') {
        let open = text[..close].rfind('<').expect("the brackets match");
        let alternatives: Vec<&str> = text[open + 1..close].split('|').collect();
        let chosen = alternatives[draws.below(alternatives.len() as u32) as usize].to_owned();
        text.replace_range(open..=close, &chosen);
    }
    text
}
