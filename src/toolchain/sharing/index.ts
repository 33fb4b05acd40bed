// Rewrites a fragment's PTX, between cicc and ptxas, so that its module works together with those of other cells.
import { hasOption } from '../flags.js';
import type { DeviceVariable, Unit } from '../types.js';
import { withFunctionIds } from './function-pointers.js';
import { deviceVariablesIn, withAddressTable } from './variables.js';

export function sharedPtx(ptx: string, { sharedNames, flags }: Unit): { ptx: string; variables: DeviceVariable[] } {
  if (!sharedNames) return { ptx, variables: [] };
  const variables = deviceVariablesIn(ptx, sharedNames);
  const rewritten = withAddressTable(ptx, variables);
  // Device code that is linked in from elsewhere expects real addresses.
  return { ptx: hasOption(flags, 'rdc|relocatable-device-code') ? rewritten : withFunctionIds(rewritten), variables };
}
