import type { Feature } from '../../session/feature.js';
import { adaptOldCode } from './old-code.js';

export const oldCuda: Feature = { adaptSource: adaptOldCode, native: 'src/features/old-cuda/native' };
