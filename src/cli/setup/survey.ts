// Inspects this machine for `icuda doctor`. checkup.ts evaluates the result.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { Failure } from '../../base/failure.js';
import { logIgnored } from '../../base/log.js';
import { probeGpu, type GpuProbe } from '../../device/gpu/probe.js';
import { kernelCommand, kernelspecFolders } from '../../jupyter/kernelspec.js';
import { cachePath } from '../../base/paths.js';
import { findToolkit } from '../../toolchain/find.js';
import { runTool } from '../../toolchain/run.js';
import type { Toolkit } from '../../toolchain/types.js';
import { hasHeader, hasLibraryHeaders } from '../../device/toolkit.js';
import { findJupyterLab, type JupyterLab } from './jupyterlab.js';

export interface ToolkitInfo {
  nvcc: string;
  version: string;
  /** Such as `sm_90`. */
  architectures: string[];
  hostCompiler: string;
  hostVersion: string;
  /** Why a small program did not build. */
  buildError?: string;
  hasCupti: boolean;
  hasLibraryHeaders: boolean;
}

export interface Survey {
  /** The value of ICUDA_DEVICE. */
  device: string;
  gpu: GpuProbe;
  toolkit: ToolkitInfo | { missing: readonly string[] };
  cache: { folder: string; error?: string };
  jupyterLab?: JupyterLab;
  /** `starts` tells which icuda it would start: this one, another, or one that is no longer there. */
  kernelspec?: { folder: string; starts: 'this' | 'another' | 'nothing' };
}

export async function surveyMachine(): Promise<Survey> {
  const [gpu, toolkit, cache, jupyterLab] = await Promise.all([
    probeGpu(),
    findToolkit().then(surveyToolkit, (failure: Failure) => ({ missing: [failure.message, ...failure.details] })),
    surveyCache(),
    findJupyterLab(),
  ]);
  const kernelspec = await surveyKernelspec(jupyterLab);
  return { device: process.env.ICUDA_DEVICE || 'auto', gpu, toolkit, cache, jupyterLab, kernelspec };
}

async function surveyToolkit(toolkit: Toolkit): Promise<ToolkitInfo> {
  const { nvcc, version, hostCompiler } = toolkit;
  const [architectures, hostVersion, buildError] = await Promise.all([
    runTool(nvcc, ['--list-gpu-code']),
    runTool(hostCompiler, ['-dumpfullversion', '-dumpversion']),
    tryBuild(toolkit),
  ]);
  return {
    nvcc,
    version,
    architectures: architectures.stdout.match(/sm_\d+/g) ?? [],
    hostCompiler,
    hostVersion: hostVersion.stdout.trim(),
    buildError,
    hasCupti: hasHeader(toolkit, 'cupti.h'),
    hasLibraryHeaders: hasLibraryHeaders(toolkit),
  };
}

/** Builds a small program, to see whether nvcc accepts the host compiler. Returns the error, if any. */
async function tryBuild({ nvcc, hostCompiler }: Toolkit): Promise<string | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'icuda-doctor-'));
  try {
    await writeFile(join(folder, 'probe.cu'), '#include <vector>\n__global__ void probe() {}\nint main() {}\n');
    const { ok, stderr } = await runTool(nvcc, ['-ccbin', hostCompiler, '-std=c++17', 'probe.cu'], { cwd: folder });
    return ok ? undefined : (/^.*error.*$/im.exec(stderr)?.[0] ?? stderr.trim());
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function surveyCache(): Promise<Survey['cache']> {
  const folder = cachePath();
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await rm(await mkdtemp(join(folder, 'doctor-')), { recursive: true });
    return { folder };
  } catch (error) {
    return { folder, error: (error as Error).message };
  }
}

async function surveyKernelspec(lab: JupyterLab | undefined): Promise<Survey['kernelspec']> {
  const folder = kernelspecFolders(lab && join(lab.program, '../..')).find((each) =>
    existsSync(join(each, 'kernel.json')),
  );
  if (!folder) return undefined;
  try {
    const spec: unknown = JSON.parse(await readFile(join(folder, 'kernel.json'), 'utf8'));
    const [node, script] = z.object({ argv: z.tuple([z.string(), z.string()], z.string()) }).parse(spec).argv;
    if (!existsSync(node) || !existsSync(script)) return { folder, starts: 'nothing' };
    return { folder, starts: script === kernelCommand[1] ? 'this' : 'another' };
  } catch (error) {
    logIgnored('reading the kernelspec')(error);
    return { folder, starts: 'nothing' };
  }
}
