// IPython's magics for files, folders and the environment.
import { existsSync } from 'node:fs';
import { access, constants, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { print } from './remark.js';
import { causeOf, saveBody } from './save-file.js';
import { unquote } from '../../base/shell-words.js';
import { usageError } from '../../base/failure.js';
import type { Notebook } from '../../session/notebook.js';
import type { Magic } from '../../session/magic.js';

function pathOf(name: string, { settings: { cwd, environment } }: Notebook): string {
  return resolve(
    cwd,
    name.replace(/^~(?=\/|$)/, () => environment.HOME ?? homedir()),
  );
}

const writefile: Magic = {
  name: '%%writefile',
  aliases: ['%%file'],
  operands: 'FILE',
  summary: 'Writes the rest of the cell to a file.',
  flags: [{ name: 'append', short: 'a', help: 'add to its end' }],
  async run(call) {
    const args = call.parse();
    const [name, ...more] = args.operands;
    if (!name || more.length > 0)
      throw usageError('%%writefile takes one file name', 'Put a name with spaces in quotes.');
    const path = pathOf(name, call.notebook);
    const verb = !existsSync(path) ? 'Writing' : args.has('append') ? 'Appending to' : 'Overwriting';
    await saveBody(path, call, args.has('append'));
    print(call.cell, `${verb} ${name}`);
  },
};

const history = (): { previous?: string } => ({});

const cd: Magic = {
  name: '%cd',
  operands: '[FOLDER | -]',
  summary: 'Changes the folder of later cells and commands.',
  flags: [{ name: 'quiet', short: 'q', help: 'do not print the new folder' }],
  async run({ line, cell, notebook }) {
    const [, quiet, rest = ''] = /^((?:-q|--quiet)(?:\s+|$))?(.*)$/s.exec(line) ?? [];
    const visited = notebook.own(history);
    // A name with spaces needs no quotes, and so may hold an apostrophe.
    const name = existsSync(pathOf(rest, notebook)) ? rest : unquote(rest);
    const { cwd } = notebook.settings;
    const path = name === '-' ? (visited.previous ?? cwd) : pathOf(name || '~', notebook);
    try {
      await access(`${path}/.`, constants.X_OK);
      notebook.commands.configure({ cwd: await realpath(path) });
      visited.previous = cwd;
      if (!quiet) print(cell, notebook.settings.cwd);
    } catch (error) {
      print(cell, `%cd: ${name}: ${causeOf(error)}. The folder is still ${cwd}.`, 'stderr');
    }
  },
};

const pwd: Magic = {
  name: '%pwd',
  summary: "Shows the notebook's current folder.",
  run: ({ cell, notebook }) => cell.emit({ kind: 'result', data: { 'text/plain': notebook.settings.cwd } }),
};

/** Outputs are saved and shared, so a listing leaves these values out. */
const secret = /key|token|secret|password|credential/i;

const env: Magic = {
  name: '%env',
  aliases: ['%set_env'],
  operands: '[NAME[=VALUE]]',
  summary: 'Lists, shows or sets the environment variables of later cells and commands.',
  run({ line, cell, notebook }) {
    const show = (text: string) => cell.emit({ kind: 'result', data: { 'text/plain': text } });
    if (line === '') {
      const all = Object.entries(notebook.settings.environment).sort();
      return show(all.map(([name, value]) => `${name}=${secret.test(name) ? '<hidden>' : value}`).join('\n'));
    }
    const [, name, value] = /^([^\s=\0]+)(?:(?:\s*=\s*|\s+)([^\0]*))?$/.exec(line) ?? [];
    if (!name) throw usageError('%env takes NAME, NAME=VALUE or NAME VALUE');
    if (value !== undefined) {
      notebook.commands.configure({ environment: { ...notebook.settings.environment, [name]: value } });
      return print(cell, `env: ${name}=${secret.test(name) ? '<hidden>' : value}`);
    }
    if (!Object.hasOwn(notebook.settings.environment, name))
      throw usageError(`the environment has no variable ${name}`);
    show(notebook.settings.environment[name] ?? '');
  },
};

export const fileMagics: readonly Magic[] = [writefile, cd, pwd, env];
