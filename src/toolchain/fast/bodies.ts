// nvcc's front ends spend most of their time on the standard library's function bodies, which only the host compiler
// needs. A lean slice leaves them out.
import { splitMembers } from './declarations.js';
import { type Shape, shapeOf } from './shape.js';
import type { Span, Tokens } from './tokens.js';

/** The body that replaces an omitted one. If it were empty, nvcc would take a constructor to have no effect. */
const placeholderBody = '{__asm__("");}';

export const deviceAttribute = /^(device|global|constant|managed|shared)$/;

/** The bodies in a declaration that no constant, type or device function can depend on. */
export function hostOnlyBodies(tokens: Tokens, span: Span, shape: Shape): Span[] {
  if (shape.body === undefined) return [];
  if (shape.kind !== 'function') {
    return splitMembers(tokens, shape.body).flatMap((member) =>
      hostOnlyBodies(tokens, member, shapeOf(tokens, member)),
    );
  }
  const head = tokens.words.slice(span.from, shape.body);
  const deducesType = head.lastIndexOf('auto') > head.lastIndexOf('->');
  const isNeeded =
    deducesType ||
    head.some((word) => /^(constexpr|consteval|try)$/.test(word)) ||
    tokens.hasAttribute(span.from, shape.body, deviceAttribute) ||
    shape.name?.parts[0] === 'operator new';
  const body = { from: shape.body, to: tokens.after(shape.body) };
  return isNeeded || body.to === body.from + 2 ? [] : [body];
}

/** The parts of a span that lie outside the bodies. */
export function around({ from, to }: Span, bodies: readonly Span[]): Span[] {
  const starts = [from, ...bodies.map((body) => body.to)];
  return starts.map((start, index) => ({ from: start, to: bodies[index]?.from ?? to }));
}

/** A declaration's text with the bodies replaced. Their directives and line breaks stay, so that nothing moves. */
export function withoutBodies(tokens: Tokens, span: Span, bodies: readonly Span[]): string {
  let text = '';
  let offset = tokens.start(span.from);
  for (const body of bodies) {
    text += tokens.text.slice(offset, tokens.start(body.from)) + placeholderBody;
    offset = tokens.end(body.to - 1);
    const lines = tokens.text.slice(tokens.start(body.from), offset).split('\n').slice(1);
    text += lines.map((line) => (/^(# \d|#pragma GCC diagnostic)/.test(line) ? `\n${line}` : '\n')).join('');
  }
  return text + tokens.text.slice(offset, tokens.end(span.to - 1));
}
