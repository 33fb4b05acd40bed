// Magics that hand their text to bash.
import { runCommand, runShell } from './shell.js';
import { splitWords } from '../../base/shell-words.js';
import { Failure, usageError } from '../../base/failure.js';
import type { Outcome } from '../../session/notebook.js';
import type { Magic, MagicCall } from '../../session/magic.js';

function requireSuccess({ ending }: Outcome): void {
  const how = 'status' in ending ? ending.status && `status ${ending.status}` : 'signal' in ending && ending.signal;
  if (how) throw new Failure('ExitStatus', `the script ended with ${how}`);
}

async function runScript(words: readonly string[], { code, cell, notebook }: MagicCall): Promise<void> {
  const isOwnFlag = (word: string) => /^(?:-s|--|--no-raise-error|--ignore-errors)$/.test(word);
  const options = words.filter((word) => /^-[euxv]+$/.test(word));
  const args = words.filter((word) => !isOwnFlag(word) && !options.includes(word));
  const outcome = await runShell(options.map((word) => `set ${word}; `).join('') + code, cell, notebook, args);
  if (!words.includes('--no-raise-error') && !words.includes('--ignore-errors')) requireSuccess(outcome);
}

const bash: Magic = {
  name: '%%bash',
  aliases: ['%%sh', '%%shell', '%%system'],
  operands: '[-s ARGUMENT...]',
  summary: 'Runs the cell as a bash script, and fails if its last command does.',
  flags: [{ name: 'no-raise-error', help: 'do not fail the cell' }],
  run: (call) => runScript(splitWords(call.line), call),
};

const script: Magic = {
  name: '%%script',
  operands: 'PROGRAM [ARGUMENT...]',
  summary: 'Feeds the cell to a program.',
  flags: bash.flags,
  async run(call) {
    const [program, ...words] = splitWords(call.line);
    if (!program) throw usageError('%%script needs the name of a program');
    if (/^(?:.*\/)?(?:ba)?sh$/.test(program)) return runScript(words, call);
    const args = words.filter((word) => word !== '--no-raise-error');
    const argv = ['bash', '-c', '"$@" <<< "$0"', call.body, program, ...args];
    const outcome = await runCommand(argv, call.cell, call.notebook);
    if (args.length === words.length) requireSuccess(outcome);
  },
};

const commands: Readonly<Record<string, string>> = {
  ...Object.fromEntries(['cat', 'cp', 'mkdir', 'mv', 'rm', 'rmdir'].map((name) => [name, name])),
  ls: 'ls -F',
  ll: 'ls -F -l',
  pip: '"${ICUDA_PYTHON:-python3}" -m pip',
};

const commandMagics: readonly Magic[] = Object.entries(commands).map(([name, command]) => ({
  name: `%${name}`,
  operands: '[ARGUMENT...]',
  line: 'shell',
  summary: name === 'pip' ? "Runs pip for the notebook's Python." : `Runs ${command} in the shell.`,
  run: async ({ line, cell, notebook }) => void (await runShell(`${command} ${line}`, cell, notebook)),
}));

export const shellMagics: readonly Magic[] = [bash, script, ...commandMagics];
