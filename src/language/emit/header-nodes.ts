// Places the user's headers in a unit: after the definitions that they need, and with those of cells in place of their own.
import { overrides } from '../scope/replacing.js';
import type { Entry, PlacedHeader, Scope } from '../scope/scope.js';
import { spanText } from '../syntax/cell.js';
import type { Code, Definition } from '../syntax/item.js';
import type { UserHeader } from '../syntax/user-header.js';
import { editedHeader } from './header-text.js';
import type { Linkage } from './linkage.js';
import { type Binding, type Node, usingDirectives } from './node.js';
import { Writer } from './writer.js';

/** What the headers need of the unit's graph. */
interface Builder {
  add(rank: number, write: Node['write'], needs?: Node[]): Node;
  declare(entry: Entry): Node;
  link(node: Node, code: Code): Binding[];
}

const firstRank = -1e9;

export class HeaderNodes {
  /** The headers that go at the top of the unit, where the fast build looks for them. */
  readonly leading: readonly PlacedHeader[];
  /** The nodes that stand for something in a header. */
  readonly inside = new Set<Node>();
  private readonly byPath = new Map<string, Node>();
  private readonly overridden = new Map<Definition, Entry>();
  private readonly placed = new Map<Entry, { node: Node; write: Node['write'] }>();
  private readonly headers: { header: PlacedHeader; node: Node; files: UserHeader[]; bindings: Binding[] }[] = [];
  private texts: Map<Definition, string> | undefined;

  /** With `isPlain` every header is included at the top, as it is. */
  constructor(
    private readonly graph: Builder,
    private readonly scope: Scope,
    private readonly linkage: Linkage,
    isPlain: boolean,
  ) {
    const { headers, userHeaders, entries } = scope.state;
    const first = isPlain ? -1 : headers.findIndex(({ name }) => userHeaders.paths.has(name));
    this.leading = first < 0 ? headers : headers.slice(0, first);
    for (const header of headers.slice(this.leading.length)) this.addHeader(header);
    const live = new Set(entries.map(({ definition }) => definition));
    for (const own of this.headers.flatMap(({ files }) => files.flatMap(({ definitions }) => definitions))) {
      const entry = live.has(own) ? undefined : entries.find(({ definition }) => overrides(definition, own));
      if (entry) this.overridden.set(own, entry);
    }
  }

  /** Whether any header's text had to be edited. Known once the unit is written. */
  get areEdited(): boolean {
    return Boolean(this.texts?.size);
  }

  /** The node after which this definition of a header can be used. */
  needsOf({ context }: Definition): Node[] {
    const node = this.byPath.get(context.header ?? '');
    return node ? [node] : [];
  }

  /** Whether this definition of a cell is declared in a header, where the one that it replaces stood. */
  standsInHeader(entry: Entry): boolean {
    return entry.definition.kind !== 'member' && [...this.overridden.values()].includes(entry);
  }

  place(entry: Entry, node: Node): void {
    this.placed.set(entry, { node, write: node.write });
    this.inside.add(node);
    node.write = () => {};
  }

  /** Adds the definitions of cells that the headers need. nvcc compiles all of a header, whatever the cell uses. */
  addRoots(): void {
    const { graph, scope } = this;
    const inCells = (name: string) => scope.named(name).filter(({ definition }) => !definition.context.header);
    const all = scope.state.userHeaders.files.flatMap(({ definitions }) => definitions);
    const declared = new Set(all.flatMap(({ names }) => [...names.keys()]));
    const used = new Set(all.flatMap(({ mentions, qualified }) => [...mentions, ...qualified]));
    for (const entry of scope.state.entries.filter(({ definition }) => !definition.context.header)) {
      const { kind, names, owners } = entry.definition;
      const isUsed = [...names.keys()].some((name) => used.has(name));
      const isCalled =
        kind === 'member' ? owners.some((owner) => declared.has(owner)) : /^function$|-variable$/.test(kind) && isUsed;
      if (isCalled) graph.declare(entry);
    }
    for (const entry of this.overridden.values()) graph.declare(entry);

    for (const { header, node, files, bindings } of this.headers) {
      const isEarlier = (name: string) =>
        !declared.has(name) && (header.variables.has(name) || inCells(name).some(({ order }) => order < header.order));
      for (const definition of files.flatMap(({ definitions }) => definitions)) {
        const [mentions, qualified] = [definition.mentions, definition.qualified].map(
          (names) => new Set([...names].filter(isEarlier)),
        );
        if (mentions && qualified && mentions.size + qualified.size > 0)
          bindings.push(...graph.link(node, { ...definition, tokens: [], mentions, qualified }));
      }
      const opened = scope.state.entries.filter(
        ({ definition: { kind, context }, order }) => kind === 'using' && !context.header && order < header.order,
      );
      node.needs.push(...node.prefers.splice(0), ...(files.length ? opened : []).map((entry) => graph.declare(entry)));
    }
  }

  /** Call once the graph is complete. A header takes over the needs of the definitions that stand in it. */
  finish(): void {
    for (const { node } of this.headers) node.prefers = [];
    for (const [own, entry] of this.overridden) {
      const [host] = this.needsOf(own);
      const node = this.placed.get(entry)?.node;
      if (!host || !node) continue;
      host.needs.push(...[...node.needs, ...node.prefers].filter((other) => !this.inside.has(other)));
      [node.needs, node.prefers] = [[host], []];
    }
  }

  private addHeader(header: PlacedHeader): void {
    const { paths, files: all } = this.scope.state.userHeaders;
    const path = paths.get(header.name);
    const [files, bindings]: [UserHeader[], Binding[]] = [[], []];
    const write = (writer: Writer) => {
      const texts = (this.texts ??= this.editedTexts());
      writer.at(header.span).emit(usingDirectives(bindings));
      writer.header(header, path && texts.size ? editedHeader(path, all, texts) : undefined);
    };
    const node = this.graph.add(
      firstRank + this.headers.length,
      write,
      this.headers.slice(-1).map((last) => last.node),
    );
    const visit = (wanted: string | undefined) => {
      const file = all.find((one) => one.path === wanted && !this.byPath.has(one.path));
      if (!file) return;
      this.byPath.set(file.path, node);
      files.push(file);
      for (const include of file.includes) visit(include.path);
    };
    visit(path);
    this.inside.add(node);
    this.headers.push({ header, node, files, bindings });
  }

  private editedTexts(): Map<Definition, string> {
    const texts = new Map<Definition, string>();
    for (const entry of this.scope.state.entries.filter(({ definition }) => definition.context.header)) {
      const { definition } = entry;
      const edits = this.linkage.whole(entry);
      if (edits.length) texts.set(definition, spanText(definition.span, [...definition.edits, ...edits]));
    }
    for (const [own, entry] of this.overridden) {
      const writer = new Writer();
      this.placed.get(entry)?.write(writer);
      texts.set(own, writer.text);
    }
    return texts;
  }
}
