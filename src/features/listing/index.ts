// %ptx and %sass.
import type { Magic } from '../../session/magic.js';
import type { Feature } from '../../session/feature.js';

function codeMagic(language: 'PTX' | 'SASS', summary: string): Magic {
  return {
    name: `%${language.toLowerCase()}`,
    operands: 'KERNEL',
    summary,
    details: ['A template may have its arguments, as in reduce<256>. Without them, those of its last launch are used.'],
    flags: [{ name: 'diff', short: 'd', help: "marks what changed since the kernel's previous version" }],
    run: async (call) => (await import('./show-code.js')).showCode(language, call),
  };
}

const ptx = codeMagic('PTX', "Shows a kernel's PTX under its source lines, with its registers and spills.");
const sass = codeMagic('SASS', "Shows a kernel's machine code under its source lines, with its registers and spills.");

export const listing: Feature = { magics: [ptx, sass] };
