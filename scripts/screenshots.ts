// Photographs the notebooks of scripts/scenes/ in real JupyterLab, for docs/images/: `npm run screenshots [FOLDER]`.
// FOLDER holds notebooks that have been run already, perhaps on another machine, and takes their pictures in both themes.
import { cpSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Page } from 'playwright-core';
import { packagePath } from '../src/base/paths.js';
import { icuda } from '../test/support/command.js';
import { kernelIsIdle, startLab } from '../test/system/lab/lab.js';

const width = 1140;
const [given] = process.argv.slice(2);
const themes = given ? (['light', 'dark'] as const) : (['light'] as const);

async function runScenes(into: string): Promise<void> {
  const scenes = readdirSync(packagePath('scripts/scenes')).map((name) => packagePath('scripts/scenes', name));
  console.log((await icuda(['run', ...scenes, '--allow-errors', '--out', `${into}/`])).stdout);
}

async function photograph(page: Page, name: string): Promise<void> {
  await page.setViewportSize({ width, height: 5000 });
  await page.addStyleTag({ content: '.jp-cell-toolbar { display: none !important }' });
  const cells = page.locator('.jp-Notebook .jp-Cell');
  await page.locator('.jp-Notebook .jp-OutputArea-output').first().waitFor();
  await kernelIsIdle(page);
  await page.evaluate('Promise.all([...document.images].map((image) => image.decode().catch(() => {})))');
  const [first, last] = [await cells.first().boundingBox(), await cells.last().boundingBox()];
  if (!first || !last) throw new Error(`${name} has no cells`);
  const bottom = Math.ceil(last.y + last.height);
  await page.setViewportSize({ width, height: bottom + 40 });
  // The README's picture has JupyterLab around it.
  const clip =
    name === 'notebook'
      ? undefined
      : { x: first.x + 16, y: first.y + 2, width: first.width - 18, height: bottom - first.y - 4 };

  for (const colorScheme of themes) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`body[data-jp-theme-light="${colorScheme === 'light'}"]`).waitFor({ state: 'attached' });
    await page.locator('#jupyterlab-splash').waitFor({ state: 'detached' });
    const file = colorScheme === 'light' ? `${name}.png` : `${name}-dark.png`;
    await page.screenshot({ path: join(given ?? packagePath('docs/images'), file), clip, animations: 'disabled' });
  }
}

const folder = mkdtempSync(join(tmpdir(), 'icuda-screenshots-'));
const notebooks = join(folder, 'notebooks');
if (given) cpSync(given, notebooks, { recursive: true });
else await runScenes(notebooks);
const lab = await startLab(folder, { deviceScaleFactor: 1.5 });
try {
  for (const file of readdirSync(notebooks).filter((name) => name.endsWith('.ipynb'))) {
    const name = basename(file, '.ipynb');
    await lab.open(`/workspaces/${name}/tree/${file}`);
    await kernelIsIdle(lab.page);
    await lab.page.locator('.jp-SideBar.jp-mod-left .lm-TabBar-tab.lm-mod-current').click();
    await photograph(lab.page, name);
  }
} finally {
  await lab.stop();
  rmSync(folder, { recursive: true, force: true });
}
