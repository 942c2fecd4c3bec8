/** Many names or texts as one string, which is quick to open and to search. */

import { countBelow } from "./numbers.js";

/** @import { StringsData } from "./types.js" */

export class Strings {
  /** @param {StringsData} data @param {number} count Of the rows. */
  constructor({ text, rows }, count) {
    this.text = text;
    this.rows = rows;
    this.count = rows?.length ?? count;
    this.starts = new Int32Array(this.count + 1);
    for (let i = 0; i < this.count; i++)
      this.starts[i + 1] = text.indexOf("\0", this.starts[i]) + 1;
  }

  /** @param {number} row */
  get(row) {
    const at = this.rows ? countBelow(this.rows, row) : row;
    if (this.rows && this.rows[at] !== row) return undefined;
    return this.text.slice(this.starts[at], this.starts[at + 1] - 1);
  }

  /**
   * The rows that match: those that are the pattern and no more, and the others.
   * @param {RegExp} pattern
   */
  find(pattern) {
    const search = new RegExp(pattern, `g${pattern.flags}`);
    const found = { whole: /** @type {number[]} */ ([]), partly: /** @type {number[]} */ ([]) };
    for (let at = 0, match = search.exec(this.text); match; match = search.exec(this.text)) {
      while (this.starts[at + 1] <= match.index) at++;
      const isWhole = match[0].length === this.starts[at + 1] - this.starts[at] - 1;
      found[isWhole ? "whole" : "partly"].push(this.rows?.[at] ?? at);
      search.lastIndex = this.starts[at + 1];
    }
    return found;
  }
}
