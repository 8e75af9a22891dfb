// Writes the code of each contract in solidity/ to the folder given. Run it through build.sh.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import solc from "solc";

const SETTINGS = {
  evmVersion: "cancun",
  viaIR: true,
  optimizer: { enabled: true, runs: 1_000_000 },
  // Without a hash of the sources, a change of comment leaves the artefacts alone.
  metadata: { appendCBOR: false },
};

function sourcesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? sourcesIn(path) : [path];
  });
}

// The artefacts are committed under the MIT licence, so nothing else may be compiled into them.
function importMit(path) {
  const contents = readFileSync(join("node_modules", path), "utf8");
  return /^\/\/ SPDX-License-Identifier: MIT\s/.test(contents) ? { contents } : { error: "it is not MIT-licensed" };
}

const paths = sourcesIn("solidity").filter((path) => path.endsWith(".sol"));
const eachPath = (value) => Object.fromEntries(paths.map((path) => [path, value(path)]));
const input = {
  language: "Solidity",
  sources: eachPath((path) => ({ content: readFileSync(path, "utf8") })),
  settings: { ...SETTINGS, outputSelection: eachPath(() => ({ "*": ["abi", "evm.bytecode", "evm.deployedBytecode"] })) },
};
const { errors = [], contracts } = JSON.parse(solc.compile(JSON.stringify(input), { import: importMit }));

// Warnings count too.
if (errors.length > 0) {
  errors.forEach((error) => console.error(error.formattedMessage));
  process.exit(1);
}
const write = (name, text) => writeFileSync(join(process.argv[2], name), `${text}\n`);
for (const [path, compiled] of Object.entries(contracts)) {
  for (const [name, { abi, evm }] of Object.entries(compiled).filter(([, { evm }]) => evm.bytecode.object)) {
    const { object, linkReferences } = evm.bytecode;
    const isUsers = path.startsWith("solidity/hooks/");
    // What a scenario can name as a user's hook is laid out as Foundry does it.
    if (isUsers || name === "FeeHook") {
      write(`${name}.json`, JSON.stringify({ abi, bytecode: { object: `0x${object}`, linkReferences } }));
    }
    // WETH is placed at its address, and not deployed.
    if (!isUsers) write(`${name}.hex`, name === "WrappedEther" ? evm.deployedBytecode.object : object);
  }
}
