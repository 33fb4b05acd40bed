// A notebook as one HTML file that stands alone.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import highlighter from 'highlight.js/lib/core';
import cpp from 'highlight.js/lib/languages/cpp';
import { marked } from 'marked';
import { packagePath } from '../base/paths.js';
import { escapeHtml } from '../render/html.js';
import { textOf, type Cell, type MimeBundle, type Notebook, type Output } from './notebook.js';

const anser = createRequire(import.meta.url)('anser') as typeof import('anser');
highlighter.registerLanguage('cpp', cpp);

/** The notebook may be a stranger's, as in marking, so nothing in the page may run. */
const policy = "default-src 'none'; style-src 'unsafe-inline'; img-src * data:; base-uri 'none'; form-action 'none'";

export async function formatPage(notebook: Notebook, title: string): Promise<string> {
  const style = await readFile(packagePath('src/headless/page.css'), 'utf8');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
<style>${style}</style>
</head>
<body>
${notebook.cells.map(formatCell).join('\n')}
</body>
</html>
`;
}

function formatCell(cell: Cell): string {
  const source = textOf(cell.source);
  if (cell.cell_type === 'markdown')
    return `<section class="markdown">${formatMarkdown(source, cell.attachments)}</section>`;
  if (cell.cell_type !== 'code') return `<section><pre>${escapeHtml(source)}</pre></section>`;
  const code = highlighter.highlight(source, { language: 'cpp' }).value;
  const outputs = (cell.outputs ?? []).map(formatOutput).join('\n');
  return `<section><span class="count">[${cell.execution_count ?? '&nbsp;'}]</span><pre class="source">${code}</pre>${outputs}</section>`;
}

function formatMarkdown(source: string, attachments: Record<string, MimeBundle> = {}): string {
  const named = new Map(
    Object.entries(attachments).flatMap(([name, bundle]) => [
      [name, bundle],
      [encodeURI(name), bundle],
    ]),
  );
  return marked
    .parse(source, { async: false })
    .replace(/(?<=src=")attachment:([^"]+)/g, (link, name: string) => imageUrl(named.get(name) ?? {}) ?? link);
}

function formatOutput(output: Output): string {
  switch (output.output_type) {
    case 'stream':
      return `<pre class="output ${escapeHtml(output.name)}">${formatText(output.text)}</pre>`;
    case 'error':
      return `<pre class="output error">${formatText(output.traceback.join('\n'))}</pre>`;
    default:
      return `<div class="output">${formatBundle(output.data)}</div>`;
  }
}

function formatBundle(data: MimeBundle): string {
  if (data['text/html']) return textOf(data['text/html']);
  if (data['text/markdown']) return formatMarkdown(textOf(data['text/markdown']));
  const [text, image] = [textOf(data['text/plain']), imageUrl(data)];
  return image ? `<img src="${image}" alt="${escapeHtml(text)}">` : `<pre>${formatText(text)}</pre>`;
}

function imageUrl(data: MimeBundle): string | undefined {
  const type = Object.keys(data).find((type) => /^image\/[\w+]+$/.test(type));
  if (!type) return undefined;
  const content = textOf(data[type]);
  return `data:${type};base64,${Buffer.from(content, content.includes('<') ? 'utf8' : 'base64').toString('base64')}`;
}

/** Terminal text: colours are kept, and a carriage return starts its line again. */
function formatText(text: string): string {
  const lines = text.split('\n').map((line) => line.split('\r').findLast(Boolean) ?? '');
  return anser.ansiToHtml(escapeHtml(lines.join('\n')));
}
