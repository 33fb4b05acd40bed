// Judges a machine from the facts about it, and names the cure for each fault.
import { counted, formatBytes } from '../../render/units.js';
import { releaseOf } from '../../toolchain/find.js';
import { compareVersions, newestCuda } from '../../device/toolkit.js';
import type { Survey, ToolkitFacts } from './survey.js';

export interface Check {
  topic: string;
  /** After a `note`, cells run but something is missing. After a `fault`, they do not run. */
  verdict: 'ok' | 'note' | 'fault';
  text: string;
  cure?: string;
}

const install = 'Run `icuda install`.';

export function checkUp(survey: Survey): Check[] {
  const { toolkit } = survey;
  const compilers: Check[] =
    'missing' in toolkit
      ? [
          {
            topic: 'toolkit',
            verdict: 'fault',
            text: toolkit.missing.slice(0, -1).join('\n'),
            cure: toolkit.missing.at(-1),
          },
        ]
      : [checkToolkit(toolkit, survey), checkHostCompiler(toolkit), ...checkExtras(toolkit, survey)];
  return [...checkGpu(survey), ...compilers, checkCache(survey), checkJupyter(survey), checkKernelspec(survey)];
}

function checkGpu({ gpu, device }: Survey): Check[] {
  if (!['auto', 'gpu', 'cpu'].includes(device)) {
    return [
      { topic: 'GPU', verdict: 'fault', text: `ICUDA_DEVICE is "${device}".`, cure: 'Set it to auto, gpu or cpu.' },
    ];
  }
  if (gpu.status === 'broken') {
    const cure = 'Mend the driver, or set ICUDA_DEVICE=cpu to use the CPU device.';
    return [{ topic: 'driver', verdict: device === 'cpu' ? 'note' : 'fault', text: gpu.reason, cure }];
  }
  if (gpu.status === 'none') {
    const cure = 'If this machine has one, install its driver and check CUDA_VISIBLE_DEVICES.';
    const consequence = device === 'gpu' ? 'but ICUDA_DEVICE=gpu asks for one' : 'so cells run on the CPU device';
    return [
      {
        topic: 'GPU',
        verdict: device === 'gpu' ? 'fault' : 'note',
        text: `No NVIDIA driver or GPU is visible, ${consequence}.`,
        cure,
      },
    ];
  }
  const devices = gpu.devices.map(({ name, architecture, multiprocessors, memoryBytes }): Check => ({
    topic: 'GPU',
    verdict: 'ok',
    text: `${name}, ${architecture}, ${counted(multiprocessors, 'SM')}, ${formatBytes(memoryBytes)}${device === 'cpu' ? ' (unused: ICUDA_DEVICE=cpu)' : ''}`,
  }));
  return [
    { topic: 'driver', verdict: 'ok', text: `${gpu.driverVersion}, for CUDA up to ${gpu.cudaVersion}` },
    ...devices,
  ];
}

function checkToolkit({ nvcc, version, architectures }: ToolkitFacts, { gpu, device }: Survey): Check {
  const check = { topic: 'toolkit', text: `CUDA ${version}, ${nvcc}` };
  if (gpu.status !== 'ok' || device === 'cpu') return { ...check, verdict: 'ok' };
  const another = `put a toolkit that suits it first on PATH:\nmicromamba create -n cuda -c conda-forge cuda-nvcc cuda-cupti-dev "cuda-version<=${newestCuda(gpu)}"`;
  const isTooNew = compareVersions(releaseOf(version), gpu.cudaVersion) > 0;
  const tooNew = {
    topic: 'toolkit',
    text: `CUDA ${version} (${nvcc}) is newer than the driver, which supports ${gpu.cudaVersion}.`,
    cure: `Update the driver, or ${another}`,
  };
  if (isTooNew && parseInt(version) > parseInt(gpu.cudaVersion)) return { ...tooNew, verdict: 'fault' };
  const unknown = gpu.devices.find(({ architecture }) => !architectures.includes(architecture));
  if (unknown) {
    const text = `CUDA ${version} (${nvcc}) cannot build for the ${unknown.name} (${unknown.architecture}).`;
    return { topic: 'toolkit', verdict: 'fault', text, cure: `To use this GPU, ${another}` };
  }
  // Within one major version, compiled code still runs on the older driver.
  if (isTooNew) return { ...tooNew, verdict: 'note', text: `${tooNew.text} Its PTX and newest calls will not run.` };
  return { ...check, verdict: 'ok' };
}

function checkHostCompiler({ hostCompiler, hostVersion, buildError }: ToolkitFacts): Check {
  const check = { topic: 'host compiler', text: `${hostVersion}, ${hostCompiler}` };
  if (buildError === undefined) return { ...check, verdict: 'ok' };
  const cure = 'Install a g++ that this toolkit supports, and name it in NVCC_CCBIN.';
  return { ...check, verdict: 'fault', text: `${check.text}: nvcc cannot build with it.\n${buildError}`, cure };
}

function checkExtras({ hasCupti, hasLibraryHeaders }: ToolkitFacts, { gpu }: Survey): Check[] {
  const checks: Check[] = [];
  if (gpu.status === 'ok' && !hasCupti) {
    const cure = "Install the toolkit's cuda-cupti-dev.";
    checks.push({
      topic: 'CUPTI',
      verdict: 'note',
      text: 'Missing, so kernels are timed less exactly, by events.',
      cure,
    });
  }
  if (!hasLibraryHeaders)
    checks.push({ topic: 'headers', verdict: 'note', text: 'Those of cuBLAS or cuRAND are missing.', cure: install });
  return checks;
}

function checkCache({ cache: { folder, error } }: Survey): Check {
  if (error === undefined) return { topic: 'cache', verdict: 'ok', text: folder };
  return { topic: 'cache', verdict: 'fault', text: error, cure: 'Set ICUDA_CACHE to a folder that you can write to.' };
}

function checkJupyter({ jupyterLab }: Survey): Check {
  if (jupyterLab) return { topic: 'JupyterLab', verdict: 'ok', text: `${jupyterLab.version}, ${jupyterLab.program}` };
  return {
    topic: 'JupyterLab',
    verdict: 'note',
    text: 'Not found. `icuda run` does not need it.',
    cure: 'Run `icuda lab` to install it.',
  };
}

function checkKernelspec({ kernelspec }: Survey): Check {
  const topic = 'kernelspec';
  switch (kernelspec?.starts) {
    case 'this':
      return { topic, verdict: 'ok', text: kernelspec.folder };
    case 'another':
      return { topic, verdict: 'note', text: `${kernelspec.folder} starts another copy of icuda.`, cure: install };
    case 'nothing':
      return {
        topic,
        verdict: 'fault',
        text: `${kernelspec.folder} names a Node or an icuda that is not there.`,
        cure: install,
      };
    case undefined:
      return { topic, verdict: 'note', text: 'Not registered, so Jupyter does not offer CUDA C++.', cure: install };
  }
}
