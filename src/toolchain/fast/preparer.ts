// The background process that prepares one prelude: `node preparer.js TASK_FILE`.
import { writeFile } from 'node:fs/promises';
import { logIgnored } from '../../base/log.js';
import { readRecord } from '../store.js';
import { niceness } from './background.js';
import { reportError } from './errors.js';
import type { PrepareTask } from './prepare.js';
import { ensurePrepared } from './prepared.js';

// Linux schedules by autogroup first, so this process's group needs the lower priority too.
await writeFile('/proc/self/autogroup', String(niceness)).catch(logIgnored('lowering the priority'));
// The task is gone if the cache was removed while this process waited for the lock.
const task = readRecord<PrepareTask>(process.argv[2] ?? '');
if (task) await ensurePrepared(task).catch(reportError('preparing headers'));
