// A notebook as one HTML file that stands alone.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { toHtml } from 'hast-util-to-html';
import { h } from 'hastscript';
import highlighter from 'highlight.js/lib/core';
import cpp from 'highlight.js/lib/languages/cpp';
import { marked } from 'marked';
import { packagePath } from '../base/paths.js';
import { serialize } from '../render/html.js';
import { textOf, type Cell, type MimeBundle, type Notebook, type Output } from './notebook.js';

const anser = createRequire(import.meta.url)('anser') as typeof import('anser');
highlighter.registerLanguage('cpp', cpp);

/** The notebook may be a stranger's, as in marking, so nothing in the page may run. */
const policy = "default-src 'none'; style-src 'unsafe-inline'; img-src * data:; base-uri 'none'; form-action 'none'";

declare module 'hast' {
  interface RootContentMap {
    raw: { type: 'raw'; value: string };
  }
}

/** HTML that is already a string, and is written as it is. It is in a list, or `h` would read it as attributes. */
const raw = (value: string) => [{ type: 'raw', value } as const];

export async function formatPage(notebook: Notebook, title: string): Promise<string> {
  const head = h('head', [
    h('meta', { charset: 'utf-8' }),
    h('meta', { httpEquiv: 'Content-Security-Policy', content: policy }),
    h('meta', { name: 'viewport', content: 'width=device-width, initial-scale=1' }),
    h('title', title),
    h('style', await readFile(packagePath('src/headless/page.css'), 'utf8')),
  ]);
  const body = h('body', ...notebook.cells.map((cell) => [formatCell(cell), '\n']));
  const page = h(null, { type: 'doctype' }, '\n', h('html', { lang: 'en' }, head, '\n', body), '\n');
  const characterReferences = { useNamedReferences: true };
  return toHtml(page, { characterReferences, allowDangerousCharacters: true, allowDangerousHtml: true });
}

function formatCell(cell: Cell) {
  const source = textOf(cell.source);
  if (cell.cell_type === 'markdown') return h('section.markdown', formatMarkdown(source, cell.attachments));
  if (cell.cell_type !== 'code') return h('section', h('pre', source));
  const count = h('span.count', `[${cell.execution_count ?? '\u00a0'}]`);
  const code = h('pre.source', raw(highlighter.highlight(source, { language: 'cpp' }).value));
  return h('section', count, code, cell.outputs?.map(formatOutput));
}

function formatMarkdown(source: string, attachments: Record<string, MimeBundle> = {}) {
  const named = new Map(
    Object.entries(attachments).flatMap(([name, bundle]) => [
      [name, bundle],
      [encodeURI(name), bundle],
    ]),
  );
  const resolve = (link: string, name: string) => imageUrl(named.get(name) ?? {}) ?? link;
  return raw(marked.parse(source, { async: false }).replace(/(?<=src=")attachment:([^"]+)/g, resolve));
}

function formatOutput(output: Output) {
  switch (output.output_type) {
    case 'stream':
      return h('pre.output', { className: output.name }, formatText(output.text));
    case 'error':
      return h('pre.output.error', formatText(output.traceback.join('\n')));
    default:
      return h('div.output', formatBundle(output.data));
  }
}

function formatBundle(data: MimeBundle) {
  if (data['text/html']) return raw(textOf(data['text/html']));
  if (data['text/markdown']) return formatMarkdown(textOf(data['text/markdown']));
  const [text, src] = [textOf(data['text/plain']), imageUrl(data)];
  return src ? raw(serialize(h('img', { src, alt: text }))) : h('pre', formatText(text));
}

function imageUrl(data: MimeBundle): string | undefined {
  const type = Object.keys(data).find((type) => /^image\/[\w+]+$/.test(type));
  if (!type) return undefined;
  const content = textOf(data[type]);
  return `data:${type};base64,${Buffer.from(content, content.includes('<') ? 'utf8' : 'base64').toString('base64')}`;
}

/** Terminal text: colours are kept, and a carriage return starts its line again. */
function formatText(text: string) {
  const lines = text.split('\n').map((line) => line.split('\r').findLast(Boolean) ?? '');
  return raw(anser.ansiToHtml(serialize(lines.join('\n'))));
}
