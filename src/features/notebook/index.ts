// The magics that show and set up the notebook itself.
import type { Feature } from '../../session/feature.js';
import { config } from './config.js';
import { expect } from './expect.js';
import { explain } from './explain.js';
import { flags } from './flags.js';
import { reset, undef } from './forget.js';
import { help } from './help.js';
import { undo } from './undo.js';
import { who } from './who.js';

export const notebook: Feature = { magics: [help, who, undo, undef, reset, flags, config, expect, explain] };
