// Takes a cell's code to a library, or to a CompileError in the cell's own terms.
import { resolve } from 'node:path';
import { compileFailure, type Explaining, sourceFailure, warningNote } from '../diagnose/compile.js';
import { planFragment, programAlone, programInNotebook } from '../language/emit/unit.js';
import { define } from '../language/scope/define.js';
import type { Scope } from '../language/scope/scope.js';
import { cellSource, type CellSource, SourceError } from '../language/syntax/cell.js';
import { plainlyDefinesMain } from '../language/syntax/main.js';
import type { ParsedCell } from '../language/syntax/parse.js';
import { renderNote } from '../render/note.js';
import { userFolders } from '../toolchain/flags.js';
import type { Build, Unit } from '../toolchain/types.js';
import type { CellRequest } from './evaluator.js';
import type { Feature } from './feature.js';
import type { BuiltCell } from './cell-process.js';
import type { CompileOptions } from './notebook.js';
import { parseWithMacros, type Target } from './predefined.js';
import type { Sources } from './sources.js';

/** One cell's compilation. */
export class Compilation {
  private readonly source: CellSource;
  private readonly explaining: Explaining;

  constructor(
    code: string,
    private readonly cell: CellRequest,
    private scope: Scope,
    private readonly target: Target,
    private readonly sources: Sources,
    private readonly features: readonly Feature[],
  ) {
    this.source = cellSource(code);
    sources.add(this.source.file, cell);
    this.explaining = {
      scope,
      source: this.source,
      count: cell.count,
      locate: (lines) => sources.locate(lines, target.cwd),
      countOf: (file) => sources.countOf(file),
    };
  }

  async run({ alone, preludes = [] }: CompileOptions): Promise<BuiltCell> {
    try {
      for (const prelude of preludes) await this.addDefinitions(cellSource(prelude));
      if (alone) return this.accept(await this.build(programAlone(this.source), false));
      if (plainlyDefinesMain(this.source.text)) return await this.program(preludes);
      const parsed = await parseWithMacros(this.source, this.scope, this.target);
      if (parsed.isProgram) return await this.program(preludes);

      const plan = planFragment(this.scope, parsed, this.target.flags);
      this.explaining.plan = plan;
      const lighter = plan.lighterText ? await this.build(plan.lighterText, true) : undefined;
      return { ...this.accept(lighter?.build.ok ? lighter : await this.build(plan.text, true)), plan };
    } catch (error) {
      throw error instanceof SourceError ? sourceFailure(error, this.explaining) : error;
    }
  }

  parse(): Promise<ParsedCell> {
    return parseWithMacros(this.source, this.scope, this.target).catch((error: unknown) => {
      throw error instanceof SourceError ? sourceFailure(error, this.explaining) : error;
    });
  }

  private async addDefinitions(source: CellSource): Promise<void> {
    // A prelude with as many lines as the cell was cut from it, so it takes the cell's new count on each run.
    const spare = this.cell.code.split('\n').length - source.text.split('\n').length;
    if (spare === 0 || (spare > 0 && this.sources.countOf(source.file) === undefined)) {
      this.sources.add(source.file, this.cell);
    }
    this.scope = define(this.scope, await parseWithMacros(source, this.scope, this.target)).scope;
  }

  /** A program sees the notebook's definitions only if it does not compile without them. */
  private async program(preludes: readonly string[]): Promise<BuiltCell> {
    const alone = await this.build(programAlone(this.source), false);
    if (alone.build.ok) return this.accept(alone);
    const { entries, macros, headers } = this.scope.state;
    if (!entries.length && !macros.size && !headers.length && !preludes.length) return this.accept(alone);

    const text = await parseWithMacros(this.source, this.scope, this.target)
      .then((parsed) => programInNotebook(this.scope, parsed))
      .catch((error: unknown) => (error instanceof SourceError ? undefined : Promise.reject(error)));
    return this.accept(text === undefined ? alone : await this.build(text, true));
  }

  private async build(text: string, anyStandardHeader: boolean) {
    const { device, builder, cwd } = this.target;
    const flags = [...this.target.flags, ...this.adaptations(text).flatMap(({ flags }) => flags)];
    const unit = { text, architecture: device.architecture, flags, cwd, anyStandardHeader };
    return { unit, build: await builder.build(unit, this.cell.signal) };
  }

  private adaptations(text: string) {
    const { cwd, flags } = this.target;
    const folders = [cwd, ...userFolders(flags).map((folder) => resolve(cwd, folder))];
    return this.features.flatMap((feature) => feature.adaptSource?.(text, folders) ?? []);
  }

  private accept({ unit, build }: { unit: Unit; build: Build }): BuiltCell {
    if (!build.ok) throw compileFailure(build.messages, this.explaining);
    const data = warningNote(build.messages, this.explaining);
    if (data) this.cell.emit({ kind: 'display', id: `warnings-${this.source.file}`, data });
    const notes = this.adaptations(this.source.text).flatMap(({ notes }) => notes);
    if (notes.length && this.target.config.notes === 'on') {
      this.cell.emit({ kind: 'display', id: `old-code-${this.source.file}`, data: renderNote(notes.join(' ')) });
    }
    return { unit, build, plan: undefined, device: this.target.device };
  }
}
