import { usageError } from '../../base/failure.js';
import { renderNote } from '../../render/note.js';
import { checkOnCpu, checkOnGpu, SanitizerRuns } from './checks.js';
import type { Magic } from '../../session/magic.js';
import type { Feature } from '../../session/feature.js';

const defaultSeconds = 60;

const magic: Magic = {
  name: '%%sanitize',
  summary: 'Checks the cell for races, uninitialised reads, misused barriers and bad accesses, and then runs it.',
  details: [
    "The checks run on a copy of the notebook's state. A cell that fails them has no effect.",
    'On a GPU they are those of compute-sanitizer, which sees races in shared memory only.',
  ],
  flags: [
    { name: 'cpu', help: "use the CPU device's checks, which also see races in global memory" },
    { name: 'timeout', value: 'SECONDS', help: `the time that each check may take on a GPU (${defaultSeconds})` },
  ],
  async run({ parse, code, cell, notebook }) {
    const args = parse();
    const seconds = Number(args.value('timeout') ?? defaultSeconds);
    if (!(seconds > 0 && seconds < 1e6)) throw usageError('--timeout takes a number of seconds, such as 120.');
    if (args.operands.length) throw usageError(`%%sanitize takes only flags, and was given "${args.operands[0]}".`);

    const { gpu, toolkit } = await notebook.device();
    const program = gpu && !args.has('cpu') ? toolkit.tool('compute-sanitizer') : undefined;
    const compiled = await notebook.commands.compile(code, cell);
    const runs = new SanitizerRuns(notebook, cell);
    const onGpu = program !== undefined && (await checkOnGpu(runs, compiled, program, seconds));
    if (gpu && !onGpu && !args.has('cpu')) {
      const reason = program ? 'finds faults in earlier cells, which would hide those of this one' : 'is not installed';
      cell.emit({
        kind: 'display',
        data: renderNote(`compute-sanitizer ${reason}, so the CPU device does the checks.`),
      });
    }
    if (!onGpu)
      await checkOnCpu(runs, gpu ? await notebook.commands.compile(code, runs.request(), { onCpu: true }) : compiled);

    await notebook.commands.run(compiled, { ...runs.request(), emit: cell.emit });
    const checker = onGpu ? 'compute-sanitizer' : 'The CPU device';
    const races = onGpu ? 'race in shared memory' : 'race';
    const text = `${checker} found no bad access, ${races}, uninitialised read or misused barrier.`;
    cell.emit({ kind: 'display', data: renderNote(text, 'good') });
  },
};

export const sanitize: Feature = { magics: [magic] };
