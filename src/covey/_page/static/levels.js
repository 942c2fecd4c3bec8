/** Nested clusters, with the names that the reader gives them. */

/** @import { CsvColumn } from "./csv.js" */
/** @import { About, ClustersData } from "./types.js" */
/** @typedef {{depth: number, id: number}} Cluster At depth 0, the id -1 is the unassigned rows. */

/** @type {Cluster} */
export const ALL_ROWS = { depth: -1, id: 0 };

/** @param {Cluster} cluster */
export function keyOf({ depth, id }) {
  return `${depth}_${id}`;
}

export class Levels {
  /** @param {ClustersData} data @param {number} total Of the rows. */
  constructor({ levels, leaves, mapped }, total) {
    this.levels = levels;
    this.leaves = leaves;
    this.total = total;
    this.mostMapped = mapped;
    this.unassigned = levels[0].sizes.reduce((rest, size) => rest - size, total);
    this.abouts = levels.map(({ listed }) => new Map(listed.map((about) => [about.id, about])));
    /** @type {Map<string, string>} By `keyOf`. */
    this.newNames = new Map();
    /** @type {Map<string, number>} By depth and `phrase`, how many clusters have it. */
    this.uses = new Map();
    for (const cluster of this.listed) {
      const key = `${cluster.depth} ${this.phrase(cluster)}`;
      this.uses.set(key, (this.uses.get(key) ?? 0) + 1);
    }
  }

  get count() {
    return this.levels.length;
  }

  /** @param {Cluster} cluster */
  has({ depth, id }) {
    return this.levels[depth]?.sizes[id] !== undefined || (depth === 0 && id === -1);
  }

  /** @param {Cluster} cluster @returns {About} */
  about({ depth, id }) {
    const none = { id, name: "", keywords: [], traits: [], typical: [], position: null };
    return this.abouts[depth]?.get(id) ?? none;
  }

  /** @param {Cluster} cluster */
  size({ depth, id }) {
    if (depth < 0) return this.total;
    return id < 0 ? this.unassigned : this.levels[depth].sizes[id];
  }

  /** @param {Cluster} cluster */
  words(cluster) {
    const { keywords, traits } = this.about(cluster);
    return keywords.length ? keywords : traits.map((trait) => trait.words);
  }

  /** @param {Cluster} cluster */
  phrase(cluster) {
    const { name, keywords } = this.about(cluster);
    const words = this.words(cluster).slice(0, keywords.length ? 3 : 2);
    return name || words.join(", ");
  }

  /**
   * A phrase that others have too gets the cluster's number.
   * @param {Cluster} cluster
   */
  title(cluster) {
    if (cluster.depth < 0) return "All rows";
    if (cluster.id < 0) return "Unassigned";
    const phrase = this.phrase(cluster);
    const isShared = this.uses.get(`${cluster.depth} ${phrase}`) !== 1;
    const own = !phrase ? `Cluster ${cluster.id}` : isShared ? `${cluster.id}: ${phrase}` : phrase;
    return this.newNames.get(keyOf(cluster)) || own;
  }

  /** @param {Cluster} cluster As Python knows it. */
  number({ depth, id }) {
    return this.count > 1 ? `level ${depth}, cluster ${id}` : `cluster ${id}`;
  }

  /** @param {Cluster} cluster @returns {Cluster} */
  parent({ depth, id }) {
    const parents = this.levels[depth]?.parents;
    return parents ? { depth: depth - 1, id: parents[id] } : ALL_ROWS;
  }

  /**
   * Those that are listed, largest first.
   * @param {Cluster} cluster @returns {Cluster[]}
   */
  children({ depth, id }) {
    const { listed = [], parents, sizes } = this.levels[depth + 1] ?? {};
    const ids = listed
      .map((about) => about.id)
      .filter((child) => !parents || parents[child] === id);
    ids.sort((a, b) => sizes[b] - sizes[a]);
    if (depth < 0 && this.unassigned) ids.push(-1);
    return ids.map((child) => ({ depth: depth + 1, id: child }));
  }

  /** @param {number} row @param {number} depth */
  labelOf(row, depth) {
    let id = this.leaves[row];
    for (let at = this.count - 1; at > depth && id >= 0; at--)
      id = this.levels[at].parents?.[id] ?? -1;
    return id;
  }

  /** @param {number} row @returns {Cluster} */
  leafOf(row) {
    return { depth: this.leaves[row] < 0 ? 0 : this.count - 1, id: this.leaves[row] };
  }

  /** @param {Cluster} cluster */
  members({ depth, id }) {
    const rows = new Int32Array(this.leaves.length);
    let count = 0;
    for (let row = 0; row < rows.length; row++) {
      if (depth < 0 || this.labelOf(row, depth) === id) rows[count++] = row;
    }
    return rows.subarray(0, count);
  }

  /** Each level's labels and names. */
  get labelColumns() {
    return this.levels.flatMap((_, depth) => {
      const title = this.count > 1 ? `level_${depth}` : "cluster";
      /** @type {string[]} */
      const names = [];
      const nameOf = (/** @type {number} */ id) => (names[id + 1] ??= this.title({ depth, id }));
      /** @type {CsvColumn[]} */
      const columns = [
        [title, (row) => this.labelOf(row, depth)],
        [`${title}_name`, (row) => nameOf(this.labelOf(row, depth))],
      ];
      return columns;
    });
  }

  /** Every cluster that is listed, coarsest first. */
  get listed() {
    return this.levels.flatMap(({ listed }, depth) => listed.map(({ id }) => ({ depth, id })));
  }
}
