//! Internal to prelaunch: the Solidity contracts, their artefacts and ABI bindings.

pub mod abi;

use alloy_primitives::hex;

/// For the binary to print, since it has the PoolManager compiled in.
pub const LICENCE_NOTICE: &str = "\
prelaunch is MIT-licensed, but this build contains the Uniswap V4 PoolManager (@uniswap/v4-core 1.0.2),
(c) 2023 Universal Navigation Inc. It is under the Business Source License 1.1, which allows
non-production use and becomes the MIT licence on 2027-06-15 at the latest. The PoolManager includes
Solmate's Owned.sol, which is under AGPL-3.0-only. Read both before you pass this build on.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contract {
    PoolManager,
    FeeHook,
    Treasury,
    Vaults,
    Harvester,
    Memecoin,
    /// Its artefact is the code that runs, since it is placed and not deployed.
    WrappedEther,
}

impl Contract {
    /// The data of a transaction that deploys it, given its constructor's ABI-encoded arguments.
    pub fn deployment(self, arguments: &[u8]) -> Vec<u8> {
        let artefact = match self {
            Self::PoolManager => include_str!(concat!(env!("OUT_DIR"), "/PoolManager.hex")),
            Self::FeeHook => include_str!("../artefacts/FeeHook.hex"),
            Self::Treasury => include_str!("../artefacts/Treasury.hex"),
            Self::Vaults => include_str!("../artefacts/Vaults.hex"),
            Self::Harvester => include_str!("../artefacts/Harvester.hex"),
            Self::Memecoin => include_str!("../artefacts/Memecoin.hex"),
            Self::WrappedEther => include_str!("../artefacts/WrappedEther.hex"),
        };
        let mut data = hex::decode(artefact.trim()).expect("an artefact is not hexadecimal");
        data.extend_from_slice(arguments);
        data
    }
}
