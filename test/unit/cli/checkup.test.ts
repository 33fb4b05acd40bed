import { describe, expect, it } from 'vitest';
import type { GpuProbe } from '../../../src/device/gpu/probe.js';
import { checkUp } from '../../../src/cli/setup/checkup.js';
import { toolkitSet } from '../../../src/device/toolkit.js';
import { requireLinux } from '../../../src/cli/setup/platform.js';
import type { Survey, ToolkitInfo } from '../../../src/cli/setup/survey.js';

const gpu = (cudaVersion: string, architecture = 'sm_90'): GpuProbe => ({
  status: 'ok',
  driverVersion: '1',
  cudaVersion,
  devices: [{ ordinal: 0, uuid: '', name: 'Card', architecture, multiprocessors: 2, memoryBytes: 1, watchdog: false }],
});
const toolkit: ToolkitInfo = {
  nvcc: 'nvcc',
  version: '13.1.80',
  architectures: ['sm_75', 'sm_90'],
  hostCompiler: 'g++',
  hostVersion: '12',
  hasCupti: true,
  hasLibraryHeaders: true,
};
const healthy: Survey = {
  device: 'auto',
  gpu: gpu('13.1'),
  toolkit,
  cache: { folder: 'cache' },
  jupyterLab: { program: 'lab', version: '4' },
  kernelspec: { folder: 'spec', starts: 'this' },
};
const broken: GpuProbe = { status: 'broken', reason: 'No.' };
const complaints = (change: Partial<Survey>) =>
  checkUp({ ...healthy, ...change }).filter(({ verdict }) => verdict !== 'ok');

describe('doctor', () => {
  it.each<[string, Partial<Survey>]>([
    ['a healthy machine', {}],
    ['a driver for 13.10 under a 13.2 toolkit', { gpu: gpu('13.10'), toolkit: { ...toolkit, version: '13.2.1' } }],
    ['an old driver that goes unused', { gpu: gpu('12.4'), device: 'cpu' }],
  ])('finds nothing wrong with %s', (_, change) => {
    expect(complaints(change)).toEqual([]);
  });

  it.each<[string, string, Partial<Survey>, string]>([
    ['fault', 'a toolkit a major version ahead of the driver', { gpu: gpu('12.4') }, 'cuda-version<=12.4'],
    ['note', 'a toolkit a minor version ahead', { gpu: gpu('13.0') }, 'Update the driver'],
    ['fault', 'a GPU that the toolkit has dropped', { gpu: gpu('13.1', 'sm_61') }, 'cuda-version<=12.9'],
    ['fault', 'a broken driver', { gpu: broken }, 'ICUDA_DEVICE=cpu'],
    ['note', 'a broken driver that goes unused', { gpu: broken, device: 'cpu' }, 'Mend the driver'],
    ['note', 'no GPU', { gpu: { status: 'none' } }, 'CUDA_VISIBLE_DEVICES'],
    ['fault', 'no GPU where one is asked for', { gpu: { status: 'none' }, device: 'gpu' }, 'install its driver'],
    ['fault', 'a mistyped device', { device: 'cuda' }, 'auto, gpu or cpu'],
    ['fault', 'no toolkit', { toolkit: { missing: ['none', 'Fetch one.'] } }, 'Fetch one.'],
    ['fault', 'a compiler that nvcc refuses', { toolkit: { ...toolkit, buildError: 'unsupported' } }, 'NVCC_CCBIN'],
    ['note', 'no CUPTI', { toolkit: { ...toolkit, hasCupti: false } }, 'cuda-cupti-dev'],
    ['fault', 'a cache that cannot be written', { cache: { folder: '', error: 'EACCES' } }, 'ICUDA_CACHE'],
    ['note', 'no JupyterLab', { jupyterLab: undefined }, 'icuda lab'],
    ['fault', 'a stale kernelspec', { kernelspec: { folder: '', starts: 'nothing' } }, 'icuda install'],
  ])('gives a %s and a remedy for %s', (verdict, _, change, remedy) => {
    expect(complaints(change)).toMatchObject([{ verdict, remedy: expect.stringContaining(remedy) }]);
  });
});

it.each<[GpuProbe, string]>([
  [gpu('12.4'), '12.4'],
  [gpu('13.2', 'sm_120'), '13.2'],
  [gpu('13.0', 'sm_70'), '12.9'],
  [{ status: 'none' }, '13.0'],
])('fetches a toolkit that suits driver and GPU (%#)', (probe, newest) => {
  expect(toolkitSet(probe).packages).toContain(`cuda-version<=${newest}`);
});

it.each([
  ['win32', /WSL2.*--server/],
  ['darwin', /--server/],
] as const)('tells a user of %s what to do', (platform, advice) => {
  expect(() => requireLinux(platform)).toThrow(
    expect.objectContaining({ details: expect.toSatisfy((lines) => advice.test(lines.join())) }),
  );
});
