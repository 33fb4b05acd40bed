// Stands for a kernel that shares the cache: `node build-process.js UNIT_AS_JSON...`. Prints each result as JSON.
import { Builder } from '../../../dist/toolchain/builder.js';
import { findToolkit } from '../../../dist/toolchain/find.js';

const builder = new Builder(await findToolkit());
for (const unit of process.argv.slice(2)) {
  const result = await builder.build(JSON.parse(unit)).catch(({ name, message }) => ({ name, message }));
  console.log(JSON.stringify(result));
}
