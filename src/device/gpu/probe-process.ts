// The program behind probeGpu(): prints one GpuProbe as JSON.
import { queryDriver } from './driver.js';

const probe = await queryDriver().catch((error: Error) => ({ status: 'broken', reason: error.message }));
console.log(JSON.stringify(probe));
