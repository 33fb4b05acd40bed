import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { icuda } from '../../support/command.js';
import { scratchFolder } from '../../support/scratch.js';
import { chromiumPath, finishCell, kernelIsIdle, runCell, startCell, startLab, typeCell } from './lab.js';

const folder = scratchFolder();

// One person's sitting: each step goes on from the one before.
describe.skipIf(!chromiumPath && !process.env.CI)('in JupyterLab (skipped without chromium on PATH), a user', () => {
  let lab: Awaited<ReturnType<typeof startLab>>;
  let page: Page;
  const command = (id: string) => page.locator(`.jp-NotebookPanel-toolbar [data-command="${id}"]`).click();
  const errorIn = (output: Locator) => output.locator('[data-mime-type="application/vnd.jupyter.stderr"]').innerText();

  beforeAll(async () => {
    lab = await startLab(folder);
    page = lab.page;
  });
  afterAll(() => lab?.stop());

  it('picks the kernel by its name and logo, and gets C++ highlighting', async () => {
    await lab.open();
    const card = page.locator('.jp-LauncherCard[data-category="Notebook"]', { hasText: 'CUDA C++' });
    expect(await card.locator('img').getAttribute('src')).toContain('logo-svg.svg');
    await card.click();
    await kernelIsIdle(page);
    const output = await runCell(page, 'const int side = 128; // a comment\nside * side');
    expect(await output.innerText()).toContain('16384');
    expect(await page.locator('.jp-Notebook .cm-line span', { hasText: /^\/\/ a comment$/ }).count()).toBe(1);
  });

  it('launches a kernel and finds its timing table', async () => {
    await runCell(
      page,
      '__global__ void ramp(float* out) { out[blockIdx.x * side + threadIdx.x] = blockIdx.x + threadIdx.x; }',
    );
    const output = await runCell(
      page,
      'float* heights;\ncudaMalloc(&heights, side * side * sizeof(float));\nramp<<<side, side>>>(heights);',
    );
    expect(await output.locator('table tr', { hasText: 'ramp' }).first().innerText()).toContain('128');
  });

  it("changes a function's parameter in its cell, and the old function is gone", async () => {
    const cell = await startCell(page, 'int pick(int) { return 1; }');
    await finishCell(cell);
    await cell.locator('.cm-content').click();
    await page.keyboard.press('Control+A');
    await page.keyboard.insertText('int pick(size_t) { return 2; }');
    await page.keyboard.press('Shift+Enter');
    expect(await (await runCell(page, 'pick(0) * 111')).innerText()).toContain('222');
  });

  it('sees the data as a heat map', async () => {
    const image = (await runCell(page, 'icuda::show(heights, side, side);')).locator('img').first();
    const width = await image.evaluate((element: HTMLImageElement) =>
      element.decode().then(() => element.naturalWidth),
    );
    expect(width).toBeGreaterThanOrEqual(128);
  });

  it('is told of an error that the cell does not check', async () => {
    expect(await errorIn(await runCell(page, 'ramp<<<1, 4096>>>(heights);'))).toMatch(
      /cudaErrorInvalid\w+.*cell 8, line 1/,
    );
  });

  it('completes a name, and asks what it is', async () => {
    const cell = await typeCell(page, '');
    await page.keyboard.type('he');
    await page.keyboard.press('Tab');
    await page.locator('.jp-Completer-item', { hasText: 'heights' }).click();
    expect(await cell.locator('.cm-content').innerText()).toBe('heights');
    await cell.locator('.cm-content').press('Shift+Tab');
    expect(await page.locator('.jp-Tooltip').innerText()).toMatch(/float\* heights = 0x/);
    await page.keyboard.press('Escape');
    await cell.locator('.cm-content').fill('');
  });

  it('answers a prompt', async () => {
    const cell = await startCell(page, 'int n;\nprintf("How many? ");\nscanf("%d", &n);\nn * 2');
    await cell.locator('.jp-Stdin-input').fill('21');
    await page.keyboard.press('Enter');
    expect(await (await finishCell(cell)).innerText()).toMatch(/How many\?[^]*42/);
  });

  it('interrupts a cell and keeps the variables', async () => {
    const cell = await startCell(page, 'puts("spinning"); fflush(stdout);\nfor (volatile bool on = true; on;) {}');
    await cell.locator('.jp-OutputArea', { hasText: 'spinning' }).waitFor();
    await command('notebook:interrupt-kernel');
    expect(await errorIn(await finishCell(cell))).toContain('Interrupted');
    expect(await (await runCell(page, 'n + 1')).innerText()).toContain('22');
  });

  it('restarts, and starts from nothing', async () => {
    await command('notebook:restart-kernel');
    const restarted = page.waitForResponse(/\/restart/);
    await page.locator('.jp-Dialog .jp-mod-accept').click();
    await restarted;
    await kernelIsIdle(page);
    expect(await errorIn(await runCell(page, 'n + 1'))).toMatch(/CompileError.*cell 1, line 1/);
  });

  it('runs a file on the same server from the command line', async () => {
    writeFileSync(join(folder, 'a.cu'), '6 * 7');
    const result = await icuda(['run', 'a.cu', '--server', lab.url], {
      cwd: folder,
      env: { JUPYTER_TOKEN: lab.token },
    });
    expect(result).toMatchObject({ status: 0, stdout: '42\n' });
  });
});
