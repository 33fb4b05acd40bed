// Real Jupyter servers for tests, on loopback, with all their files in one folder.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { start } from '../../support/command.js';
import { testTool } from '../../support/tools.js';

/** Keeps Jupyter away from the user's own settings and kernels. */
export function jupyterEnv(folder: string): Record<string, string> {
  return {
    JUPYTER_DATA_DIR: join(folder, 'data'),
    JUPYTER_CONFIG_DIR: join(folder, 'config'),
    JUPYTER_RUNTIME_DIR: join(folder, 'runtime'),
    JUPYTER_PATH: '',
    // Jupyter looks there for kernels too, and `npm start` has put one there.
    PYTHONUSERBASE: folder,
  };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function startServer(folder: string) {
  const [port, token] = [await freePort(), randomUUID()];
  const args = ['--allow-root', '--ip=127.0.0.1', `--port=${port}`, '--ServerApp.base_url=/class/'];
  const server = start(testTool('jupyter-server'), args, {
    cwd: folder,
    env: { ...jupyterEnv(folder), JUPYTER_TOKEN: token },
  });
  await server.printed(/is running at/);
  return { url: `http://127.0.0.1:${port}/class/`, token, stop: server.stop };
}

/** A hub with one user, `student`, whose server has not been started. */
export async function startHub(folder: string) {
  const [port, proxyPort, hubPort, token] = [await freePort(), await freePort(), await freePort(), randomUUID()];
  const config = {
    JupyterHub: {
      bind_url: `http://127.0.0.1:${port}`,
      hub_bind_url: `http://127.0.0.1:${hubPort}`,
      authenticator_class: 'null',
      spawner_class: 'simple',
      api_tokens: { [token]: 'student' },
    },
    Authenticator: { allowed_users: ['student'] },
    ConfigurableHTTPProxy: { api_url: `http://127.0.0.1:${proxyPort}` },
    SimpleLocalProcessSpawner: { home_dir_template: join(folder, '{username}') },
    Spawner: { args: ['--allow-root'], environment: jupyterEnv(folder), http_timeout: 200 },
  };
  const cwd = join(folder, 'hub');
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'config.json'), JSON.stringify(config));
  const hub = start(testTool('jupyterhub'), ['-f', 'config.json'], {
    cwd,
    env: { PATH: testTool('') + delimiter + process.env.PATH },
  });
  await hub.printed(/JupyterHub is now running/);
  return { url: `http://127.0.0.1:${port}/`, token, stop: hub.stop };
}
