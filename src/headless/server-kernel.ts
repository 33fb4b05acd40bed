// Kernels on a Jupyter server, through @jupyterlab/services.
import { KernelAPI, KernelConnection, KernelMessage, ServerConnection } from '@jupyterlab/services';
import WebSocket from 'ws';
import { Failure } from '../base/failure.js';
import { logIgnored } from '../base/log.js';
import { kernelspec } from '../jupyter/identity.js';
import { endOfInput } from '../jupyter/prompter.js';
import type { Execution, KernelClient, KernelHost } from './client.js';
import { authorization, checkKernelspec, locateServer, parseServer, serverError, type Server } from './server-url.js';

export function serverHost(url: string, token: string | undefined): KernelHost {
  // The library logs every connection, and its logs would land among the notebook's results.
  console.debug = console.warn = () => {};
  const given = parseServer(url, token);
  let located: Promise<Server> | undefined;
  const locate = async () => {
    const server = await locateServer(given);
    await checkKernelspec(server, kernelspec.name);
    return server;
  };
  return { name: given.baseUrl, start: async () => startKernel(await (located ??= locate())) };
}

async function startKernel(server: Server): Promise<KernelClient> {
  const serverSettings = ServerConnection.makeSettings({
    ...server,
    appendToken: false,
    WebSocket: socketClass(server),
  });
  const model = await KernelAPI.startNew({ name: kernelspec.name }, serverSettings).catch((error: Error) => {
    throw serverError(server, 'could not start a kernel', error.message);
  });
  const kernel = new KernelConnection({ model, serverSettings, handleComms: false });

  let lose: (failure: Failure) => void;
  const lost = new Promise<never>((_, reject) => (lose = reject));
  // A server restarts a dead kernel, but without the notebook's state.
  kernel.statusChanged.connect((_, status) => {
    if (/restarting|dead/.test(status)) lose(new Failure('KernelDied', `The kernel on ${server.baseUrl} ended.`));
  });
  kernel.connectionStatusChanged.connect((_, status) => {
    if (status === 'disconnected') lose(serverError(server, 'is no longer connected'));
  });
  const stop = async () => {
    kernel.dispose();
    await KernelAPI.shutdownKernel(model.id, serverSettings).catch(logIgnored('shutting down a kernel on a server'));
  };
  await Promise.race([lost, kernel.info]).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return {
    execute: (execution) =>
      Promise.race([lost, execute(kernel, execution)]).catch((error: Error) => {
        throw error instanceof Failure ? error : serverError(server, 'lost the kernel', error.message);
      }),
    interrupt: () =>
      void kernel.interrupt().catch((error: Error) => lose(serverError(server, 'took no interrupt', error.message))),
    stop,
  };
}

async function execute(
  kernel: KernelConnection,
  { code, silent = false, onMessage, input }: Execution,
): Promise<unknown> {
  const future = kernel.requestExecute({ code, silent, allow_stdin: input !== undefined, stop_on_error: false });
  future.onIOPub = (message) => onMessage(message.header.msg_type, message.content);
  future.onStdin = (question) => {
    if (!KernelMessage.isInputRequestMsg(question)) return;
    // Not awaited: the library would hold back every other message until the answer came.
    void input?.(question.content.prompt).then((line) => {
      if (!future.isDisposed) future.sendInputReply({ status: 'ok', value: line ?? endOfInput }, question.header);
    });
  };
  return (await future.done).content;
}

/** Sends the token as a header. The library would put it in the URL, which proxies log. */
function socketClass(server: Server): ServerConnection.ISettings['WebSocket'] {
  class AuthorizedSocket extends WebSocket {
    constructor(url: string, protocols?: string[]) {
      super(url, protocols, { headers: authorization(server) });
    }
  }
  return AuthorizedSocket as unknown as ServerConnection.ISettings['WebSocket'];
}
