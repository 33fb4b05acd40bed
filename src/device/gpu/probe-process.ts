// The program behind probeGpu(): prints one GpuProbe as JSON.
import { askDriver } from './driver.js';

const probe = await askDriver().catch((error: Error) => ({ status: 'broken', reason: error.message }));
console.log(JSON.stringify(probe));
