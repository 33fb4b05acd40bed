// Commands that set up a throwaway Colab machine, and would wreck a lasting one or are not needed here.
// This spares people who press Run All from an accident. It is no sandbox.
import { basename, resolve } from 'node:path';
import { pipelines, type Word } from './pipelines.js';

export const reasons = {
  plugin: 'The magics of nvcc4jupyter are built in, so there is nothing to install or load.',
  cuda: "Not run: this would remove or replace the machine's CUDA. The notebook uses the toolkit that icuda found.",
  gcc: "Not run: this would replace the system's gcc. The notebook uses a compiler that suits its toolkit.",
  folder: "Not run: /content stands for the notebook's own folder here, and this would delete all of it.",
} as const;

export type Reason = keyof typeof reasons;

export interface Screened {
  /** With `:` in the place of each skipped command. */
  script: string;
  skipped: { reason: Reason; command: string }[];
}

const cudaPackage =
  /^[*^.]*(?:cuda|(?:lib)?nvidia(?!-cuda-gdb)|libcudnn|(?:lib)?cu(?:blas|fft|rand|solver|sparse))(?![a-z])/;
const compilerPackage = /^(?:gcc|g\+\+|cpp)(?:-\d[\d.]*)?\*?$/;
const installer = /(?:cuda-(?:repo|keyring|ubuntu)|nvidia-machine-learning-repo|cuda_\d[\d._]*_linux|NVIDIA-Linux-)/;
const repository = /developer\.(?:download\.)?nvidia\.com\/compute\/(?:cuda|machine-learning)\/|\/var\/cuda-repo/;
const toolkitFolder = /^\/usr\/local\/cuda(?:-[\d.]*)?\*?(?:\/(?:\*|bin|lib64|include))?$/;
const systemCompiler = /^\/usr\/(?:local\/(?:cuda[^/]*\/)?)?bin\/(?:gcc|g\+\+|cc|c\+\+)$/;
const plugin = /nvcc4jupyter|^nvcc[_-]?plugin$/i;

/** From the program's name on, without `sudo`, `xargs` and variables before it. */
function bare(words: readonly Word[]): Word[] {
  const isPrefix = (text: string) => /^(?:sudo|env|xargs|yes|nohup|-.*|\d+|\{\}|\w+=.*)$/s.test(text);
  const first = words.findIndex(({ text }) => !isPrefix(text));
  return first < 0 ? [] : words.slice(first);
}

function judge(words: readonly string[], pipeline: string, cwd: string): Reason | undefined {
  const [path = '', ...args] = words;
  const program = basename(path);
  const operands = args.filter((word) => !word.startsWith('-'));
  const some = (pattern: RegExp) => operands.some((word) => pattern.test(word));
  const paths = operands.map((word) => resolve(cwd, word));

  if (/^(?:apt|apt-get|aptitude|dpkg)$/.test(program)) {
    const removes = args.some((word) => /^(?:remove|purge|autoremove|--purge|--remove|-[rP])$/.test(word));
    if (!removes && !args.some((word) => /^(?:install|reinstall|--install|-i)$/.test(word))) return undefined;
    if (some(cudaPackage) || some(installer) || (removes && /cuda|nvidia/.test(pipeline))) return 'cuda';
    return some(compilerPackage) && (removes || some(/^(?:gcc|g\+\+)-\d/)) ? 'gcc' : undefined;
  }
  if (/^(?:wget|curl|apt-key|add-apt-repository)$/.test(program)) return some(repository) ? 'cuda' : undefined;
  if (program === 'update-alternatives' && args.some((word) => /^--(?:install|set|config|remove|auto)/.test(word))) {
    return some(/^(?:gcc|g\+\+|cc|c\+\+)$/) ? 'gcc' : some(/^cuda/) ? 'cuda' : undefined;
  }
  if (/^(?:rm|unlink|ln|mv|cp)$/.test(program)) {
    const changed = /^(?:ln|cp)$/.test(program) ? paths.slice(-1) : paths;
    const replacesToolkit = (one: string) => toolkitFolder.test(one) && (program !== 'cp' || /cuda[^/]*$/.test(one));
    if (changed.some((one) => systemCompiler.test(one))) return 'gcc';
    if (changed.some(replacesToolkit) || (program !== 'rm' && some(installer) && some(/^\/(?:etc|usr)\//)))
      return 'cuda';
    return program === 'rm' && some(/^\/content\/*\*?$/) ? 'folder' : undefined;
  }
  const runsInstaller = installer.test(path) || (/^(?:ba)?sh$/.test(program) && some(installer));
  return runsInstaller || /^(?:cuda-uninstaller|nvidia-uninstall)$/.test(program) ? 'cuda' : undefined;
}

/** The packages that a pip command installs. */
function pipPackages(words: readonly Word[]): Word[] {
  const texts = words.map(({ text }) => basename(text));
  const verb = texts.indexOf('install');
  const isPip = verb > 0 && texts.slice(0, verb).some((text) => /^pip[\d.]*$/.test(text));
  return isPip ? words.slice(verb + 1).filter(({ text }) => !text.startsWith('-')) : [];
}

/** The steps around a purge or an install, which are pointless or harmful without it. */
function isUpkeep([program = '', ...args]: readonly string[]): boolean {
  return (
    /^apt(?:-get)?$/.test(basename(program)) &&
    args.some((word) => /^(?:update|autoremove|autoclean|clean)$/.test(word))
  );
}

/** `amidRecipe` says that another line of the same cell was skipped for this reason. */
export function screen(script: string, cwd: string, amidRecipe?: Reason): Screened {
  const edits: { start: number; end: number; text: string; reason: Reason }[] = [];
  const upkeep: { start: number; end: number }[] = [];
  let folder = cwd;
  for (const { commands, start, end } of pipelines(script)) {
    const programs = commands.map(bare);
    const texts = programs.map((words) => words.map(({ text }) => text));
    const reason = texts.map((words) => judge(words, script.slice(start, end), folder)).find(Boolean);
    const packages = programs.flatMap(pipPackages);
    const plugins = packages.filter(({ text }) => plugin.test(text));
    if (texts[0]?.[0] === 'cd') folder = resolve(folder, texts[0][1] ?? '.');
    if (reason) edits.push({ start, end, text: ':', reason });
    else if (texts.some(isUpkeep)) upkeep.push({ start, end });
    else if (plugins.length < packages.length) edits.push(...plugins.map((word) => ({ ...word, ...dropped })));
    else if (plugins.length > 0) edits.push({ start, end, text: ':', reason: 'plugin' });
  }
  const recipe = amidRecipe ?? edits.find(({ reason }) => reason === 'cuda' || reason === 'gcc')?.reason;
  if (recipe) edits.push(...upkeep.map((span) => ({ ...span, text: ':', reason: recipe })));

  edits.sort((a, b) => a.start - b.start);
  return {
    script: edits.reduceRight((rest, { start, end, text }) => rest.slice(0, start) + text + rest.slice(end), script),
    skipped: edits.map(({ reason, start, end }) => ({ reason, command: script.slice(start, end) })),
  };
}

const dropped = { text: '', reason: 'plugin' } as const;
