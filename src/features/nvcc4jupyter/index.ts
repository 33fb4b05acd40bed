// The magics of both generations of nvcc4jupyter.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { forgiving, runFlags, runProgram, sourcesIn } from './program.js';
import { pluginOf } from './state.js';
import { print } from '../shell/remark.js';
import { saveBody } from '../shell/save-file.js';
import { usageError } from '../../base/failure.js';
import type { Notebook } from '../../session/notebook.js';
import type { Flag } from '../../session/magic-info.js';
import type { Arguments, Magic, MagicCall } from '../../session/magic.js';
import type { Feature } from '../../session/feature.js';

const groupFlag: Flag = { name: 'group', short: 'g', value: 'GROUP', help: 'the group of files' };

const groupFolder = (notebook: Notebook, group: string) => join(notebook.folder, 'groups', group);
const sourceFolder = (notebook: Notebook) => pluginOf(notebook).sourceFolder ?? join(notebook.settings.cwd, 'src');

/** A flag's value that names a file or a folder inside another. */
function nameIn(args: Arguments, flag: string): string {
  const name = args.value(flag);
  if (!name) throw usageError(`--${flag} is missing`);
  if (name.split('/').some((part) => /^\.{0,2}$/.test(part)))
    throw usageError(`--${flag} needs a plain name, not ${name}`);
  return name;
}

async function saveInSourceFolder(args: Arguments, call: MagicCall): Promise<void> {
  const folder = sourceFolder(call.notebook);
  const path = join(folder, nameIn(args, 'name'));
  await saveBody(path, call);
  // In this generation -c stood for --compile.
  const compile = args.value('compile') ?? args.value('compiler-args') ?? 'false';
  if (/^(?:false|0|)$/i.test(compile)) return print(call.cell, `File written in ${path}`);
  await runProgram({ files: [path], includeDirs: [folder] }, undefined, call);
}

const cuda: Magic = {
  name: '%%cuda',
  aliases: ['%%cu'],
  summary: 'Builds the cell alone as a program and runs it, as nvcc4jupyter does.',
  details: ['A failure is shown, and stops nothing unless %config nvcc4jupyter=fail.'],
  flags: [
    ...runFlags,
    { name: 'name', short: 'n', value: 'FILE', help: 'only write the cell to ./src/FILE' },
    { name: 'compile', value: 'true', help: 'with --name, build and run that file too' },
  ],
  run: forgiving((call) => {
    const args = call.parse();
    if (args.has('name')) return saveInSourceFolder(args, call);
    const shared = groupFolder(call.notebook, 'shared');
    return runProgram({ code: call.code, files: sourcesIn(shared), includeDirs: [shared] }, args, call);
  }),
};

const cudaRun: Magic = {
  name: '%%cuda_run',
  aliases: ['%cuda_run'],
  summary: 'Builds ./src/*.cu as one program and runs it.',
  flags: runFlags,
  run: forgiving((call) => {
    const folder = sourceFolder(call.notebook);
    const files = sourcesIn(folder);
    if (files.length === 0) throw usageError(`${folder} holds no .cu file`, 'Write one with %%cuda --name FILE.');
    return runProgram({ files, includeDirs: [folder] }, call.parse(), call);
  }),
};

const groupSave: Magic = {
  name: '%%cuda_group_save',
  summary: 'Saves the cell as a file of a group.',
  details: [
    'Every build of %%cuda and %cuda_group_run sees the headers of the group "shared", and links its .cu files.',
  ],
  flags: [{ name: 'name', short: 'n', value: 'FILE', help: "the file's name" }, groupFlag],
  run: forgiving((call) => {
    const args = call.parse();
    return saveBody(join(groupFolder(call.notebook, nameIn(args, 'group')), nameIn(args, 'name')), call);
  }),
};

const groupRun: Magic = {
  name: '%cuda_group_run',
  summary: "Builds a group's .cu files as one program and runs it.",
  flags: [groupFlag, ...runFlags],
  run: forgiving((call) => {
    const args = call.parse();
    const group = nameIn(args, 'group');
    const [own, shared] = [groupFolder(call.notebook, group), groupFolder(call.notebook, 'shared')];
    if (sourcesIn(own).length === 0) {
      const problem = existsSync(own) ? `the group ${group} has no .cu file` : `there is no group ${group}`;
      throw usageError(problem, `Save one with %%cuda_group_save -n main.cu -g ${group}.`);
    }
    const includeDirs = [...new Set([shared, own])];
    return runProgram({ files: includeDirs.flatMap(sourcesIn), includeDirs }, args, call);
  }),
};

const groupDelete: Magic = {
  name: '%cuda_group_delete',
  summary: "Deletes a group's files.",
  flags: [groupFlag],
  run: forgiving(({ parse, notebook }) =>
    rm(groupFolder(notebook, nameIn(parse(), 'group')), { recursive: true, force: true }),
  ),
};

export const nvcc4jupyter: Feature = { magics: [cuda, cudaRun, groupSave, groupRun, groupDelete] };
