// Keeps the unit tier honest: a test there that needs a compiler or a socket fails, and belongs in test/integration.
import { Server } from 'node:net';

Object.assign(process.env, { PATH: '', CUDA_HOME: '/nonexistent' });
Server.prototype.listen = () => {
  throw new Error('a unit test must not open a socket');
};
