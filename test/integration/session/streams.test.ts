import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openNotebook } from '../../support/notebook.js';

const { run, attempt, folder, session } = openNotebook(afterAll);

test('scanf, cin, getchar and fgets take turns at the same input', async () => {
  const code = `int a, b; char line[9]; scanf("%d", &a); std::cin >> b; getchar(); int c = getchar(); fgets(line, 9, stdin);
    printf("%d %d %c %s", a, b, c, line);`;
  expect((await attempt(code, { input: ['1 2', 'xyz', 'unread'] })).stdout).toBe('1 2 x yz\n');
});

test("one cell's leftovers and end of file do not reach the next", async () => {
  const code = 'std::string word; std::cout << bool(std::cin >> word) << word;';
  expect((await attempt(code, { input: ['first second'] })).stdout).toBe('1first');
  expect((await attempt(code)).stdout).toBe('0');
  expect((await attempt(code, { input: ['third'] })).stdout).toBe('1third');
});

test('a program reads with unsynchronised streams, or from a file put in place of stdin', async () => {
  const program = (start: string) =>
    `#include <cstdio>\n#include <iostream>\nint main() { ${start}; int n; std::cin >> n; std::cout << 2 * n; }`;
  writeFileSync(join(folder, 'in.txt'), '8');
  expect((await attempt(program('std::ios::sync_with_stdio(false)'), { input: ['21'] })).stdout).toBe('42');
  expect((await run(program('freopen("in.txt", "r", stdin)'))).stdout).toBe('16');
});

test('a prompt is shown before input is asked for', async () => {
  const input = ['late'];
  const { error } = await attempt('printf("name? "); getchar();', { input, interruptAt: /name\? / });
  expect(error?.ename).toBe('Interrupted');

  const seen: string[] = [];
  await session.execute({
    code: 'printf("name? "); getchar();',
    count: 99,
    signal: new AbortController().signal,
    emit: (event) => void (event.kind === 'stream' && seen.push(event.text)),
    input: async () => String(seen.push('asked')),
  });
  expect(seen).toEqual(['name? ', 'asked']);
});

test('text, displays and the value keep their order', async () => {
  const { events } = await run('printf("a"); icuda::html("b"); std::cout << "c"; 4');
  expect(events.map((event) => ('text' in event ? event.text : event.kind))).toEqual(['a', 'display', 'c', 'result']);
});

test('a character split across writes arrives whole, and binary output does no harm', async () => {
  const { stdout, stderr } = await run(`for (char c : std::string("é€")) { putchar(c); fflush(stdout); usleep(5000); }
    fwrite("\\xff\\0\\xe2", 1, 3, stderr);`);
  expect(stdout).toBe('é€');
  expect(stderr).toBe('\ufffd\0\ufffd');
});

test('what was printed before a crash is shown', async () => {
  const { stdout, error } = await attempt('puts("last words"); *(volatile int *)8 = 1;');
  expect([stdout, error?.ename]).toEqual(['last words\n', 'SIGSEGV']);
});
