// The checks of `icuda doctor`: pure functions from what survey.ts found to a verdict and a remedy.
import { counted, formatBytes } from '../../render/units.js';
import { releaseOf } from '../../toolchain/find.js';
import { compareVersions, newestCuda } from '../../device/toolkit.js';
import type { Survey, ToolkitInfo } from './survey.js';

interface Check {
  topic: string;
  /** After a `note`, cells run but something is missing. After a `fault`, they do not run. */
  verdict: 'ok' | 'note' | 'fault';
  text: string;
  remedy?: string;
}

const ok = (topic: string, text: string): Check => ({ topic, verdict: 'ok', text });
const note = (topic: string, text: string, remedy?: string): Check => ({ topic, verdict: 'note', text, remedy });
const fault = (topic: string, text: string, remedy?: string): Check => ({ topic, verdict: 'fault', text, remedy });

const install = 'Run `icuda install`.';

export function checkUp(survey: Survey): Check[] {
  const { toolkit } = survey;
  const compilers: Check[] =
    'missing' in toolkit
      ? [fault('toolkit', toolkit.missing.slice(0, -1).join('\n'), toolkit.missing.at(-1))]
      : [checkToolkit(toolkit, survey), checkHostCompiler(toolkit), ...checkExtras(toolkit, survey)];
  return [...checkGpu(survey), ...compilers, checkCache(survey), checkJupyter(survey), checkKernelspec(survey)];
}

function checkGpu({ gpu, device }: Survey): Check[] {
  if (!['auto', 'gpu', 'cpu'].includes(device)) {
    return [fault('GPU', `ICUDA_DEVICE is "${device}".`, 'Set it to auto, gpu or cpu.')];
  }
  if (gpu.status === 'broken') {
    const remedy = 'Mend the driver, or set ICUDA_DEVICE=cpu to use the CPU device.';
    return [(device === 'cpu' ? note : fault)('driver', gpu.reason, remedy)];
  }
  if (gpu.status === 'none') {
    const remedy = 'If this machine has one, install its driver and check CUDA_VISIBLE_DEVICES.';
    const consequence = device === 'gpu' ? 'but ICUDA_DEVICE=gpu asks for one' : 'so cells run on the CPU device';
    return [(device === 'gpu' ? fault : note)('GPU', `No NVIDIA driver or GPU is visible, ${consequence}.`, remedy)];
  }
  const unused = device === 'cpu' ? ' (unused: ICUDA_DEVICE=cpu)' : '';
  const devices = gpu.devices.map(({ name, architecture, multiprocessors, memoryBytes }) =>
    ok('GPU', `${name}, ${architecture}, ${counted(multiprocessors, 'SM')}, ${formatBytes(memoryBytes)}${unused}`),
  );
  return [ok('driver', `${gpu.driverVersion}, for CUDA up to ${gpu.cudaVersion}`), ...devices];
}

function checkToolkit({ nvcc, version, architectures }: ToolkitInfo, { gpu, device }: Survey): Check {
  const found = ok('toolkit', `CUDA ${version}, ${nvcc}`);
  if (gpu.status !== 'ok' || device === 'cpu') return found;
  const another = `put a toolkit that suits it first on PATH:\nmicromamba create -n cuda -c conda-forge cuda-nvcc cuda-cupti-dev "cuda-version<=${newestCuda(gpu)}"`;
  const isTooNew = compareVersions(releaseOf(version), gpu.cudaVersion) > 0;
  const tooNew = `CUDA ${version} (${nvcc}) is newer than the driver, which supports ${gpu.cudaVersion}.`;
  const update = `Update the driver, or ${another}`;
  if (isTooNew && parseInt(version) > parseInt(gpu.cudaVersion)) return fault('toolkit', tooNew, update);
  const unknown = gpu.devices.find(({ architecture }) => !architectures.includes(architecture));
  if (unknown) {
    const text = `CUDA ${version} (${nvcc}) cannot build for the ${unknown.name} (${unknown.architecture}).`;
    return fault('toolkit', text, `To use this GPU, ${another}`);
  }
  // Within one major version, compiled code still runs on the older driver.
  if (isTooNew) return note('toolkit', `${tooNew} Its PTX and newest calls will not run.`, update);
  return found;
}

function checkHostCompiler({ hostCompiler, hostVersion, buildError }: ToolkitInfo): Check {
  const text = `${hostVersion}, ${hostCompiler}`;
  if (buildError === undefined) return ok('host compiler', text);
  const remedy = 'Install a g++ that this toolkit supports, and name it in NVCC_CCBIN.';
  return fault('host compiler', `${text}: nvcc cannot build with it.\n${buildError}`, remedy);
}

function checkExtras({ hasCupti, hasLibraryHeaders }: ToolkitInfo, { gpu }: Survey): Check[] {
  const checks: Check[] = [];
  if (gpu.status === 'ok' && !hasCupti) {
    const remedy = "Install the toolkit's cuda-cupti-dev.";
    checks.push(note('CUPTI', 'Missing, so kernels are timed less exactly, by events.', remedy));
  }
  if (!hasLibraryHeaders) checks.push(note('headers', 'Those of cuBLAS or cuRAND are missing.', install));
  return checks;
}

function checkCache({ cache: { folder, error } }: Survey): Check {
  if (error === undefined) return ok('cache', folder);
  return fault('cache', error, 'Set ICUDA_CACHE to a folder that you can write to.');
}

function checkJupyter({ jupyterLab }: Survey): Check {
  if (jupyterLab) return ok('JupyterLab', `${jupyterLab.version}, ${jupyterLab.program}`);
  return note('JupyterLab', 'Not found. `icuda run` does not need it.', 'Run `icuda lab` to install it.');
}

function checkKernelspec({ kernelspec }: Survey): Check {
  const topic = 'kernelspec';
  switch (kernelspec?.starts) {
    case 'this':
      return ok(topic, kernelspec.folder);
    case 'another':
      return note(topic, `${kernelspec.folder} starts another copy of icuda.`, install);
    case 'nothing':
      return fault(topic, `${kernelspec.folder} names a Node or an icuda that is not there.`, install);
    case undefined:
      return note(topic, 'Not registered, so Jupyter does not offer CUDA C++.', install);
  }
}
