//! Everyone on the chain. Nobody has a key to these addresses: a node that replays a run impersonates them.

use alloy_primitives::{Address, address};
use prelaunch_core::{TokenId, Wei};

use crate::EthBooks;

/// Deploys, launches and harvests. Picked so that its second contract has the address bits that [`HOOK`] needs.
pub const ADMIN: Address = address!("0xad00000000000000000000000000000000002248");
/// Submits every swap.
pub const OPERATOR: Address = Address::repeat_byte(0x0e);
/// Stands for all the vaults' owners.
pub const OWNER: Address = Address::repeat_byte(0x0a);
/// Stands for all the outside holders.
pub const OUTSIDE: Address = Address::repeat_byte(0x0d);

// The admin's first five contracts, in order. The tokens come next.
pub const POOL_MANAGER: Address = address!("0x96de078b63bf47e68c302485dad6aa7a04d4fbc1");
pub const HOOK: Address = address!("0x9ad992be203aa13de9564cde803977847e6cc0cc");
pub const TREASURY: Address = address!("0x7fbb8b182c459897f33e0b98dd09cdfa140b71c1");
pub const VAULTS: Address = address!("0x58b23ab89d8e38df11975001349611d97d00fcf7");
pub const HARVESTER: Address = address!("0x86df9f2f4d07db5ff3be358c2c989c4eed0bdf88");
const CONTRACTS: [Address; 5] = [POOL_MANAGER, HOOK, TREASURY, VAULTS, HARVESTER];

/// All that exists before the first transaction.
pub const FUNDS: [(Address, Wei); 2] = [(ADMIN, EthBooks::ADMIN_START), (OWNER, EthBooks::OWNERS_START)];

/// Where Base and the other OP Stack chains have it.
pub const WETH: Address = address!("0x4200000000000000000000000000000000000006");

/// Accounts that only deploy, so that one can be picked for the address that its contract gets.
pub(super) fn deployers(family: u8) -> impl Iterator<Item = Address> {
    (0u64..).map(move |number| {
        let mut address = Address::left_padding_from(&number.to_be_bytes());
        address.0[..2].copy_from_slice(&[0xde, family]);
        address
    })
}

/// Where pools hold native ETH.
pub fn token(id: TokenId) -> Address {
    ADMIN.create((CONTRACTS.len() + id.index()) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_contracts_are_where_the_admin_deploys_them() {
        assert_eq!([0, 1, 2, 3, 4].map(|nonce| ADMIN.create(nonce)), CONTRACTS);
    }
}
