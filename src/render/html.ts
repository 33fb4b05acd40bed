// JupyterLab strips <style>, classes and var() from untrusted output, so styles are inline, text colour is left
// to the theme, and tints are translucent.
import { toHtml, type Options } from 'hast-util-to-html';
import { h, type Child } from 'hastscript';
import type { Bundle } from './bundle.js';

/** A tree from hastscript's `h` or `s`, or several. Strings in it are text, never markup. */
export type Markup = Child;

const references: Record<string, string> = { '<': '&lt;', '>': '&gt;', $: '&#36;' };
const encode = (text: string) => text.replace(/[<>$]/g, (character) => references[character] ?? character);

/**
 * Markup as a string. hast-util-to-html encodes only what an HTML parser requires, so the rest is encoded afterwards:
 * `$`, which opens mathematics in Jupyter, and every angle bracket that does not delimit a tag (XML forbids `]]>`).
 */
export function serialize(markup: Markup, options?: Options): string {
  const minimal = { characterReferences: { useNamedReferences: true }, allowDangerousCharacters: true };
  return toHtml(h(null, markup), { ...minimal, ...options }).replace(
    /<([^">]*(?:"[^"]*"[^">]*)*)>|[>$]/g,
    (match, tag?: string) => (tag === undefined ? encode(match) : `<${encode(tag)}>`),
  );
}

/** An output in plain text and in HTML. Empty and absent `lines` are left out. */
export function bundleOf(lines: readonly (string | undefined)[], ...html: Markup[]): Bundle & { 'text/html': string } {
  return { 'text/plain': lines.filter(Boolean).join('\n'), 'text/html': serialize(h(null, ...html)) };
}

export const tint = {
  neutral: 'rgba(128,128,128,0.12)',
  rule: 'rgba(128,128,128,0.35)',
  good: 'rgba(46,160,67,0.22)',
  warning: 'rgba(230,160,0,0.22)',
  bad: 'rgba(229,57,53,0.22)',
  accent: 'rgba(33,150,243,0.22)',
} as const;

export type Tint = keyof typeof tint;

export const paragraph = (...content: Markup[]) => h('div', { style: 'margin:3px 0' }, ...content);

/** Small print, such as the line under a table. Nothing for an empty text. */
export const caption = (text: string) => text && h('div', { style: 'font-size:85%;opacity:0.75;margin:3px 0' }, text);
