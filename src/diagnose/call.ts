// Explains a CUDA runtime call that failed because of its own arguments, and not because a kernel had faulted.
import { counted, formatCount } from '../render/units.js';
import { adviceFor } from './advice.js';
import { explainAllocation, explainFree } from './allocation.js';
import { explainCopy, explainSymbol } from './copy.js';
import { explainLaunch } from './launch.js';
import type { Diagnosis, Explanation, FailedCall } from './process-state.js';
import { capitalize, explained, launchName, size } from './wording.js';

const maxDynamicSharedAttribute = 8n;

/** `cudaErrorInvalidValue (1)` */
export const statusOf = ({ name, status }: Pick<FailedCall, 'name' | 'status'>) => `${name} (${status})`;

export function callName({ call, launch }: Pick<FailedCall, 'call' | 'launch'>): string {
  if (launch) return `the launch of ${launchName(launch)}`;
  return call.startsWith('__cuda') ? 'a launch' : call || 'the wait at the end of the cell';
}

function explainSetting({ call, words, limits, name }: FailedCall): Explanation | undefined {
  const int = (index: number) => BigInt.asIntN(32, words[index] ?? 0n);
  if (!limits) return undefined;
  if (call === 'cudaSetDevice' && name === 'cudaErrorInvalidDevice') {
    return explained(
      `cudaSetDevice was asked for device ${int(0)}, and this process has ${counted(limits.devices, 'device')}`,
      'Devices count from 0. In a notebook, %gpu lists the GPUs and `%gpu use N` moves to one.',
    );
  }
  if (call !== 'cudaFuncSetAttribute' || int(1) !== maxDynamicSharedAttribute || name !== 'cudaErrorInvalidValue')
    return undefined;
  return explained(
    `cudaFuncSetAttribute was asked for ${size(int(2))} of dynamic shared memory, and a block can have ${formatCount(limits.sharedPerBlockOptIn)} in all`,
    "The kernel's own __shared__ variables count too.",
  );
}

function explainCause(failure: FailedCall): Explanation | undefined {
  const { call, name } = failure;
  if (failure.launch) return explainLaunch(failure);
  if (/^cuda(Malloc(Managed|Async|FromPoolAsync|Host|Pitch)?|HostAlloc)$/.test(call)) return explainAllocation(failure);
  if (/^cuda(Free(Host|Async)?|HostUnregister)$/.test(call) && /Invalid|NotRegistered/.test(name))
    return explainFree(failure);
  if (call.startsWith('cudaGetSymbol') && name === 'cudaErrorInvalidSymbol') {
    const found = explainSymbol(failure, 1);
    return { ...found, sentence: `${call} failed: ${found.sentence}` };
  }
  return explainCopy(failure) ?? explainSetting(failure);
}

export function explainCall(failure: FailedCall): Diagnosis {
  const { name, meaning, place } = failure;
  const who = callName(failure);
  const { sentence, details } = explainCause(failure) ?? explained(`${who} failed: ${meaning}`, adviceFor(name));
  const returned = `${who.includes(' ') ? capitalize(who) : who} returned ${statusOf(failure)}.`;
  return { name, place, sentence, details: [...details, returned] };
}
