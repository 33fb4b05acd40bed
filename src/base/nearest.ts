import { distance } from 'fastest-levenshtein';

/** The candidate that `word` is most likely a slip for, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const limit = Math.max(2, Math.floor(word.length / 3));
  const scored = [...candidates].map((text) => ({ text, apart: distance(word.toLowerCase(), text.toLowerCase()) }));
  return scored.filter(({ apart }) => apart <= limit).sort((a, b) => a.apart - b.apart)[0]?.text;
}

/** A sentence to append to an error's, with its leading space. Empty if no candidate is close. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const guess = nearest(word, candidates);
  return guess ? ` Did you mean ${guess}?` : '';
}
