// Parses a cell, after bringing the scope up to date with all that has changed outside it.
import { headersAfter } from '../language/scope/define.js';
import { recordOf, stepsOf, withOtherBranches } from '../language/scope/revise.js';
import type { CellRecord, Conditionals, Scope } from '../language/scope/scope.js';
import { type CellSource, type SourceWarning, wholeOf } from '../language/syntax/cell.js';
import { type Macros, withChanges } from '../language/syntax/macros.js';
import { type ParsedCell, parseCell } from '../language/syntax/parse.js';
import { preprocess } from '../language/syntax/preprocess.js';
import { decideBranches, type Preprocess, withBranches } from './conditionals.js';
import type { Settings } from './notebook.js';
import { withCurrentHeaders, withoutLostHeaders } from './user-headers.js';

export class CellReader {
  /** What has changed since the last cell, for the user. */
  readonly notes: string[] = [];
  readonly warnings: SourceWarning[] = [];

  constructor(
    public scope: Scope,
    private readonly settings: Pick<Settings, 'cwd' | 'flags'>,
    private readonly preprocess: Preprocess,
  ) {}

  /** Parses in the scope as it is. */
  async parse(source: CellSource): Promise<ParsedCell> {
    return (await this.parseWithOutcome(source)).result;
  }

  /** Updates `scope` for this code, which is then ready to be defined there. */
  async read(source: CellSource, run: Pick<CellRecord, 'id' | 'count'>): Promise<ParsedCell> {
    const found = withoutLostHeaders(this.scope, this.settings);
    this.notes.push(...found.notes);
    this.scope = found.scope;
    const { result: own } = await withBranches(source, this.scope, this.preprocess, (branches) =>
      preprocess(wholeOf(source), this.scope, branches),
    );
    for (const record of this.scope.state.records) {
      if (record.source.file !== source.file) await this.revise(record, withChanges(this.scope.macros, own.macros));
    }
    const changes = new Map([...this.scope.state.withdrawn.macros, ...own.macros]);
    const current = await withCurrentHeaders(
      this.scope,
      headersAfter(this.scope, own, changes),
      this.settings,
      this.preprocess,
    );
    this.warnings.push(...current.warnings);
    this.scope = current.scope;

    const { result: cell, outcome } = await this.parseWithOutcome(source);
    const { headers, macros, records, entries } = this.scope.state;
    const conditionals = outcome === undefined ? undefined : { headers, macros, outcome, steps: stepsOf(cell) };
    if (run.id === undefined && !conditionals) return cell;
    // Without ids, an edited cell's older text shows by having none of its definitions left.
    const isSuperseded = ({ id, source: { file }, definitions }: CellRecord) =>
      id === undefined &&
      (file === source.file ||
        (definitions.length > 0 && !entries.some(({ definition }) => definition.span.cell.file === file)));
    this.scope = this.scope.with({
      records: [
        ...records.filter((one) => !isSuperseded(one)),
        recordOf(cell, { id: run.id, count: run.count, conditionals }),
      ],
    });
    return cell;
  }

  private parseWithOutcome(source: CellSource) {
    return withBranches(source, this.scope, this.preprocess, (branches) => parseCell(source, this.scope, branches));
  }

  /** Asks again how an earlier cell's `#if`s go, under the present flags, headers and `latest` macros. */
  private async revise(record: CellRecord, latest: Macros): Promise<void> {
    const { conditionals, source } = record;
    if (!conditionals) return;
    const isOwn = (name: string) =>
      latest.get(name)?.span.cell.file === source.file || record.macros.get(name)?.isDefault;
    const own = [...record.macros.keys()];
    const macros = withChanges(latest, new Map(own.filter(isOwn).map((name) => [name, conditionals.macros.get(name)])));
    const overridden = own.filter((name) => record.macros.get(name) && latest.has(name) && !isOwn(name));
    const headers = conditionals.headers.filter(({ name }) =>
      this.scope.state.headers.some((one) => one.name === name),
    );

    const { branches, outcome, error } = await decideBranches(source, { headers, macros }, this.preprocess, overridden);
    if (outcome === conditionals.outcome || error) return;
    const now: Conditionals = { ...conditionals, outcome };
    const revised = withOtherBranches(
      this.scope,
      record,
      parseCell(source, this.scope.with({ macros }), branches),
      now,
    );
    this.notes.push(`An #if of cell ${record.count} now goes another way, and its definitions have changed with it.`);
    this.warnings.push(...revised.warnings);
    this.scope = revised.scope;
  }
}
