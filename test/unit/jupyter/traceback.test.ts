import { stripVTControlCharacters } from 'node:util';
import { expect, it } from 'vitest';
import { styled } from '../../../src/jupyter/traceback.js';

it('sets the headline in bold, and breaks a long one between words', () => {
  expect(styled(['Race: short', 'detail'])).toEqual(['\x1b[1mRace: short\x1b[0m', 'detail']);
  const headline = `Race: cell 2, line 1: ${'word '.repeat(29)}end`;
  const lines = styled([headline]).map(stripVTControlCharacters);
  expect(lines.map(({ length }) => length)).toEqual([21, 99, 48]);
  expect(lines.join(' ')).toBe(headline);
});
