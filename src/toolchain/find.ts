import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { machine } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import which from 'which';
import { Failure } from '../base/failure.js';
import { readIfThere } from '../base/files.js';
import { toolPath } from '../base/paths.js';
import { runTool } from './run.js';
import type { Toolkit } from './types.js';

/** The prefix of conda's compilers and binutils. */
const condaPrefix = `${machine()}-conda-linux-gnu-`;
const condaTarget = join('targets', machine() === 'aarch64' ? 'sbsa-linux' : 'x86_64-linux');

/** `13.0` of `13.0.88`. */
export function releaseOf(version: string): string {
  return version.split('.').slice(0, 2).join('.');
}

/** The name of the tool set with the libraries' headers. They depend on the runtime, so each release has its own. */
export const headerSetFor = (version: string) => `headers-${releaseOf(version)}`;

/** The first complete CUDA toolkit on PATH, in CUDA_HOME, in /usr/local/cuda or among the tools that icuda installed. */
export async function findToolkit(): Promise<Toolkit> {
  const homes = [process.env.CUDA_HOME, '/usr/local/cuda', toolPath('cuda')];
  const folders = [...searchPath(), ...homes.flatMap((home) => (home ? [join(home, 'bin')] : []))];
  const faults: string[] = [];
  for (const nvcc of new Set(folders.map((folder) => resolve(folder, 'nvcc')).filter(isProgram))) {
    const found = await inspect(realpathSync(nvcc));
    if (typeof found !== 'string') return found;
    faults.push(`${nvcc}: ${found}`);
  }
  throw new Failure('UsageError', faults.length ? 'no CUDA compiler here works' : 'no CUDA compiler (nvcc) was found', {
    details: [
      ...faults,
      'Run `icuda install` to fetch one, or install the CUDA toolkit and g++ and put nvcc on PATH (or set CUDA_HOME).',
    ],
  });
}

/**
 * Describes an nvcc's toolkit, or says what is wrong with it. nvcc may be a wrapper, so the paths come from --dryrun.
 */
async function inspect(nvcc: string): Promise<Toolkit | string> {
  const hostCompiler = findHostCompiler(dirname(nvcc));
  if (!hostCompiler) return 'it needs a C++ compiler, and g++ was not found';
  const { ok, stderr } = await runTool(nvcc, ['--dryrun', '-ccbin', hostCompiler, '-E', '-x', 'cu', '/dev/null']);
  const setting = (name: string) => new RegExp(`^#\\$ ${name}=(.*)$`, 'm').exec(stderr)?.[1] ?? '';
  const foldersIn = (text: string) => [...text.matchAll(/"(?:-[IL])?(\/[^"]+)"/g)].map(([, folder = '']) => folder);
  const version = ['MAJOR', 'MINOR', 'BUILD'].map((part) => new RegExp(`VER_${part}__=(\\d+)`).exec(stderr)?.[1]);
  if (!ok || version.includes(undefined)) return stderr.trim().split('\n').at(-1) || 'it does not answer as nvcc does';

  const here = setting('_HERE_');
  const top = resolve(setting('TOP') || join(here, '..'));
  const extraHeaders = toolPath(headerSetFor(version.join('.')));
  const searched = existing(foldersIn(setting('INCLUDES') + setting('SYSTEM_INCLUDES')));
  const includeDirs = existing([
    ...searched,
    join(top, 'extras/CUPTI/include'),
    join(extraHeaders, condaTarget, 'include'),
    join(extraHeaders, 'include'),
  ]);
  const libraryDirs = existing([
    ...foldersIn(setting('LIBRARIES')).filter((folder) => basename(folder) !== 'stubs'),
    join(top, 'extras/CUPTI/lib64'),
  ]);
  // Debian's packages put the runtime among the system's libraries.
  const soname = /^libcudart\.so\.\d+(\.0)?$/;
  const runtimeLibrary = existing([...libraryDirs, `/usr/lib/${machine()}-linux-gnu`])
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
    .find((path) => soname.test(basename(path)));
  if (!runtimeLibrary) return 'the CUDA runtime library (libcudart) is not installed with it';

  const toolDirs = [here, dirname(nvcc), join(top, 'bin'), join(top, 'compute-sanitizer'), dirname(hostCompiler)];
  return {
    nvcc,
    version: version.join('.'),
    hostCompiler,
    includeDirs,
    extraIncludeDirs: includeDirs.filter((folder) => !searched.includes(folder)),
    libraryDirs,
    runtimeLibrary,
    tool: (name) =>
      findProgram(name, [...toolDirs, ...searchPath(), toolPath('cuda', 'bin'), toolPath('disassembler', 'bin')]),
  };
}

function findHostCompiler(besideNvcc: string): string | undefined {
  const chosen = process.env.NVCC_CCBIN;
  if (chosen) return [resolve(chosen), join(chosen, 'g++')].find(isProgram) ?? findProgram(chosen, searchPath());
  // A conda environment's own compiler is known to suit its nvcc.
  const own = join(besideNvcc, `${condaPrefix}g++`);
  return isProgram(own) ? own : findProgram('g++', [...searchPath(), toolPath('cuda', 'bin')]);
}

function findProgram(name: string, folders: readonly string[]): string | undefined {
  return folders.flatMap((folder) => [resolve(folder, name), resolve(folder, condaPrefix + name)]).find(isProgram);
}

function searchPath(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(Boolean);
}

function existing(folders: readonly string[]): string[] {
  return [...new Set(folders.filter((folder) => existsSync(folder)).map((folder) => realpathSync(folder)))];
}

function isProgram(path: string): boolean {
  return which.sync(resolve(path), { nothrow: true }) !== null;
}

/** The text of one of the toolkit's headers; empty if it has no such header. */
export function toolkitHeader({ includeDirs }: Pick<Toolkit, 'includeDirs'>, name: string): string {
  return includeDirs.map((folder) => readIfThere(join(folder, name))).find(Boolean) ?? '';
}
