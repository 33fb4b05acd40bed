// The three figures by which the CPU device judges code, as table cells.
import type { Counts } from '../../runtime/protocol/cpu-device.js';
import type { Column, TableCell } from '../../render/table.js';

const tenths = (value: number) => String(Math.round(value * 10) / 10);

function percent(share: number): string {
  if (share > 0 && share < 0.005) return '<1%';
  return share < 1 && share >= 0.995 ? '>99%' : `${Math.round(share * 100)}%`;
}

export const countColumns = {
  coalescing: {
    title: 'coalescing',
    help: 'The fewest 32-byte sectors of global memory that could have served the warps, as a share of those they touched',
  },
  sectors: {
    title: 'sectors per request',
    help: 'How many 32-byte sectors of global memory one warp touched at a time. 32 neighbouring floats take 4',
  },
  conflicts: {
    title: 'bank conflicts',
    help: "How many turns a warp's access to shared memory took, on average, because its threads wanted the same bank",
  },
  divergence: { title: 'divergence', help: 'The share of branches at which the threads of a warp went both ways' },
} satisfies Record<string, Column>;

function sectorTint({ sectors, idealSectors }: Counts) {
  const share = idealSectors / sectors;
  return share < 0.3 ? 'bad' : share < 0.7 ? 'warning' : undefined;
}

export function coalescingCell(counts: Counts): TableCell {
  return counts.sectors ? { text: percent(counts.idealSectors / counts.sectors), tint: sectorTint(counts) } : '';
}

export function sectorsCell(counts: Counts): TableCell {
  if (!counts.globalRequests) return '';
  const [mean, ideal] = [counts.sectors, counts.idealSectors].map((sum) => tenths(sum / counts.globalRequests));
  return { text: mean === ideal ? `${mean}` : `${mean} (${ideal} would do)`, tint: sectorTint(counts) };
}

export function conflictsCell({ sharedRequests, bankConflicts }: Counts): TableCell {
  if (!sharedRequests) return '';
  const ways = 1 + bankConflicts / sharedRequests;
  if (ways < 1.05) return bankConflicts ? 'few' : 'none';
  return { text: `${tenths(ways)}-way`, tint: ways >= 4 ? 'bad' : ways >= 1.5 ? 'warning' : undefined };
}

export function divergenceCell({ branches, divergentBranches }: Counts): TableCell {
  if (!branches) return '';
  const share = divergentBranches / branches;
  return share ? { text: percent(share), tint: share >= 0.25 ? 'warning' : undefined } : 'none';
}
