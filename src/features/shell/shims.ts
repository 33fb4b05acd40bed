// Shims are scripts named after the CUDA tools, first on a command's PATH. Each asks the kernel what to run instead.
import { once } from 'node:events';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import which from 'which';
import { z } from 'zod';
import { Failure } from '../../base/failure.js';
import { packagePath } from '../../base/paths.js';
import type { CellRequest } from '../../session/evaluator.js';
import type { Environment } from '../../runtime/process.js';
import type { Notebook } from '../../session/notebook.js';
import { remark } from './remark.js';
import { quote } from 'shlex';
import { nvcc } from './tools/nvcc.js';
import { nvidiaSmi } from './tools/nvidia-smi.js';
import { ncu, nsys, nvprof, sanitizer } from './tools/profilers.js';
import { exec, refuse, type Tool } from './tools/tool.js';

/** Recipes then go through bash, which knows the shims by their full paths too. */
const make: Tool = ({ args, find }) => {
  const real = find('make');
  return real ? exec(real, `SHELL=${find('bash') ?? '/bin/bash'}`, ...args) : refuse('make: command not found', 127);
};

const toolkitTools = { nvcc, nvprof, nsys, ncu, 'compute-sanitizer': sanitizer, 'cuda-memcheck': sanitizer };
const tools: Readonly<Record<string, Tool>> = { ...toolkitTools, 'nvidia-smi': nvidiaSmi, make };

/** Every folder in which a notebook may expect the toolkit. */
const toolkitHomes = Object.entries({ 7: 5, 8: 0, 9: 2, 10: 2, 11: 8, 12: 9, 13: 3 })
  .flatMap(([major, last]) => [major, ...Array.from({ length: last + 1 }, (_, minor) => `${major}.${minor}`)])
  .map((version) => `/usr/local/cuda-${version}`)
  .concat('/usr/local/cuda', '/opt/cuda');

const request = z.object({ tool: z.string(), args: z.array(z.string()), cwd: z.string(), path: z.string() });

/** One cell's use of the shims. */
interface ShimUse {
  readonly cell: CellRequest;
  /** Variables to add to the notebook's. */
  readonly environment: Environment;
  wantsTimings: boolean;
}

class Shims {
  readonly folder: string;
  private readonly startup: string;
  private readonly server = createServer({ allowHalfOpen: true }, (socket) => this.answer(socket)).unref();
  private readonly ready: Promise<void>;
  private use: ShimUse | undefined;

  constructor(private readonly notebook: Notebook) {
    this.folder = join(notebook.folder, 'cuda', 'bin');
    this.startup = join(notebook.folder, 'shims.bash');
    this.ready = this.install();
  }

  /** From now on the shims' notes go to this cell. */
  async serve(cell: CellRequest): Promise<ShimUse> {
    await this.ready;
    const { PATH = '', BASH_ENV = '' } = this.notebook.settings.environment;
    const environment = {
      PATH: [this.folder, PATH].filter(Boolean).join(delimiter),
      BASH_ENV: this.startup,
      ICUDA_BASH_ENV: BASH_ENV === this.startup ? '' : BASH_ENV,
    };
    return (this.use = { cell, environment, wantsTimings: false });
  }

  dispose(): void {
    this.server.close();
  }

  private async install(): Promise<void> {
    const socket = join(this.notebook.folder, 'shims');
    const client = [process.execPath, packagePath('dist/features/shell/shim-client.js'), socket].map(quote).join(' ');
    await mkdir(this.folder, { recursive: true });
    for (const name of Object.keys(tools)) {
      const script = `#!/bin/sh\nplan=$(LD_PRELOAD= NODE_OPTIONS= ${client} ${name} "$@") && eval "$plan"\n`;
      await writeFile(join(this.folder, name), script, { mode: 0o755 });
    }
    // Build tools look for the toolkit around the nvcc on PATH.
    const { toolkit } = await this.notebook.device().catch(() => ({ toolkit: undefined }));
    const parts = { include: toolkit?.includeDirs[0], lib64: toolkit && dirname(toolkit.runtimeLibrary) };
    for (const [name, path] of Object.entries(parts)) if (path) await symlink(path, join(this.folder, '..', name));
    // A function wins over whatever a script does to PATH, and in bash its name may be a full path.
    const homes = new Set([...toolkitHomes, process.env.CUDA_HOME ?? '', process.env.CUDA_PATH ?? '']);
    const prefixes = ['', ...[...homes].filter((home) => quote(home) === home).map((home) => `${home}/bin/`)];
    const functions = Object.keys(toolkitTools).flatMap((name) =>
      prefixes.map((prefix) => `${prefix}${name}() { ${quote(join(this.folder, name))} "$@"; }`),
    );
    const users = 'if [ -r "${ICUDA_BASH_ENV-}" ]; then . "$ICUDA_BASH_ENV"; fi';
    await writeFile(this.startup, [users, ...functions, ''].join('\n'));
    await once(this.server.listen(socket), 'listening');
  }

  private answer(socket: Socket): void {
    let text = '';
    // A shim that is interrupted hangs up.
    socket.on('error', () => socket.destroy());
    socket.setEncoding('utf8').on('data', (more: string) => (text += more));
    socket.on('end', () => {
      const explain = (error: unknown) =>
        refuse(error instanceof Failure ? [error.message, ...error.details].join('\n') : String(error));
      void this.plan(text)
        .catch(explain)
        .then((plan) => socket.end(plan));
    });
  }

  private async plan(text: string): Promise<string> {
    const { tool, args, cwd, path } = request.parse(JSON.parse(text));
    const { use } = this;
    const others = path.split(delimiter).filter((folder) => folder !== this.folder);
    const plan = tools[tool]?.({
      args,
      cwd,
      device: () => this.notebook.device(),
      find: (name) => which.sync(name, { path: others.join(delimiter), nothrow: true }) ?? undefined,
      note: (note) => use && remark(use.cell, note),
      showTimings: () => use && (use.wantsTimings = true),
    });
    return plan ?? refuse(`${tool}: command not found`, 127);
  }
}

const create = (notebook: Notebook) => new Shims(notebook);

export function shimsOf(notebook: Notebook): Shims {
  return notebook.own(create);
}
