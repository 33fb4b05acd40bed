// Reads the words after a magic's name.
import { usageError } from '../base/failure.js';
import type { Flag, MagicInfo } from './magic-info.js';
import type { Arguments } from './magic.js';
import { nearest } from '../base/nearest.js';
import { splitWords } from '../base/shell-words.js';

export function flagUsage({ name, short, value }: Flag): string {
  return `${short ? `-${short}, ` : ''}--${name}${value ? ` ${value}` : ''}`;
}

export function usageOf({ name, flags = [], operands }: Pick<MagicInfo, 'name' | 'flags' | 'operands'>): string {
  const options = flags.map((flag) => `[--${flag.name}${flag.value ? ` ${flag.value}` : ''}]`);
  return [name, ...options, operands].filter(Boolean).join(' ');
}

/** A flag's value may begin with a dash, and `--` ends the flags. */
export function parseArguments(line: string, magic: Pick<MagicInfo, 'name' | 'flags' | 'operands'>): Arguments {
  const { flags = [] } = magic;
  const given = new Map<string, string[]>();
  const operands: string[] = [];
  const words = splitWords(line);
  const misuse = (sentence: string) => usageError(sentence, `Usage: ${usageOf(magic)}`);

  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, long, attached, short, rest] = /^--([^=]+)(?:=(.*))?$|^-([A-Za-z])(.+)?$/s.exec(word) ?? [];
    if (!long && !short) {
      operands.push(...(word === '--' ? words.splice(0) : [word]));
      continue;
    }
    const flag = flags.find((candidate) => (long ? candidate.name === long : candidate.short === short));
    if (!flag) {
      const guess = nearest(
        word.replace(/^-+|=.*/gs, ''),
        flags.map(({ name }) => name),
      );
      throw misuse(`${magic.name} has no flag ${word}.${guess ? ` Did you mean --${guess}?` : ''}`);
    }
    if (!flag.value && attached !== undefined) throw misuse(`--${flag.name} takes no value.`);
    if (!flag.value && rest) words.unshift(`-${rest}`);
    const value = flag.value ? (attached ?? rest?.replace(/^=/, '') ?? words.shift()) : '';
    if (value === undefined) throw misuse(`--${flag.name} needs a value: ${flag.value}.`);
    given.set(flag.name, [...(given.get(flag.name) ?? []), value]);
  }
  return {
    has: (name) => given.has(name),
    value: (name) => given.get(name)?.at(-1),
    values: (name) => given.get(name) ?? [],
    operands,
  };
}
