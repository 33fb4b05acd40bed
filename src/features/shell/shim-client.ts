// Run by each shim as `shim-client SOCKET TOOL ARGS...`. Prints the shell commands that the kernel wants in its place.
import { connect } from 'node:net';

const [socket = '', tool, ...args] = process.argv.slice(2);
const line = connect(socket).on('error', () => {
  console.error(`${tool}: the notebook that this command belongs to has been closed`);
  process.exitCode = 1;
});
line.end(JSON.stringify({ tool, args, cwd: process.cwd(), path: process.env.PATH ?? '' }));
line.pipe(process.stdout);
