// Reads the line markers in the preprocessor's output: `# 12 "file" flags`.

/** Every file that the preprocessor entered, in any of these outputs. */
export function enteredFiles(...outputs: string[]): string[] {
  const marks = outputs.flatMap((text) => [...text.matchAll(/^# \d+ "((?:[^"\\\n]|\\.)*)" 1\b/gm)]);
  const names = new Set(marks.map(([, quoted = '']) => quoted.replace(/\\(.)/g, '$1')));
  return [...names].filter((name) => !name.startsWith('<'));
}
