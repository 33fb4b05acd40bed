import type { Magic } from '../../session/magic.js';
import type { Feature } from '../../session/feature.js';

const magic: Magic = {
  name: '%%profile',
  summary: 'Runs the cell, draws its timeline, and says what bounds each kernel.',
  details: ['The counters come from Nsight Compute (ncu), which runs the cell once more in a copy of the notebook.'],
  flags: [{ name: 'timeline', help: 'draws only the timeline, and does not start ncu' }],
  run: async (call) => (await import('./profile.js')).profile(call),
};

export const profile: Feature = { magics: [magic], native: 'src/features/profile/native' };
