// Generates the C++ side's names from the protocol's table, so that a name that is not in it does not compile.
import { arrayJobs, calls, messages, timingJobs } from './table.js';

/** `cudaFreedArgument` for `cuda.freed-argument`. */
const identifier = (kind: string) => kind.replace(/[.-](.)/g, (_, letter: string) => letter.toUpperCase());
const lines = (names: readonly string[], line: (name: string) => string) => names.map(line).join('\n');

/** The symbol under which the worker looks a call up. */
export const symbolOf = (call: string) => `icuda_${call}`;

/** To be added to the generated files of each native part that includes protocol/channel.h. */
export const protocolHeader = {
  'protocol-names.h': `#pragma once
namespace kind {
${lines(Object.keys(messages), (kind) => `constexpr Kind ${identifier(kind)}{"${kind}"};`)}
}
namespace job {
${lines([...arrayJobs, ...timingJobs], (job) => `constexpr std::string_view ${job} = "${job}";`)}
}
namespace calls {
${lines(calls, (call) => `void ${call}(const Arguments&) asm("${symbolOf(call)}");`)}
}
`,
};
