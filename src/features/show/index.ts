// The functions of icuda.h that show arrays and values, and the display of a cell's last expression.
import type { Feature } from '../../session/feature.js';
import { displayHandlers } from './handlers.js';

export const show: Feature = { handlers: displayHandlers, native: 'src/features/show/native' };
