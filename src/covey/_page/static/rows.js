/** The rows that the page holds: their names, texts and annotations, in lists and in files. */

import { saveCsv } from "./csv.js";
import { element, pagedList, userText } from "./dom.js";
import { countBelow, decoded, grouped, written } from "./numbers.js";
import { Strings } from "./strings.js";

/** @import { CsvColumn } from "./csv.js" */
/** @import { RowsData } from "./types.js" */

const [LETTERS_IN_LIST, VALUES_IN_LIST, MOST_CELLS] = [300, 4, 2000];

/**
 * Its start; or the part around a match, which is marked.
 * @param {string} text @param {RegExp} [pattern]
 */
function excerpt(text, pattern) {
  const match = pattern?.exec(text);
  if (!match) return [text.slice(0, LETTERS_IN_LIST)];
  const [start, end] = [match.index < 80 ? 0 : match.index - 40, match.index + match[0].length];
  const before = (start ? "…" : "") + text.slice(start, match.index);
  return [before, element("mark", {}, match[0]), text.slice(end, end + LETTERS_IN_LIST)];
}

export class Rows {
  /** @type {CsvColumn[]} Those of the heat map, if its cells are the rows' own. */
  cellColumns = [];

  /** @param {RowsData} data */
  constructor({ total, numbers, names, texts, fields }) {
    this.total = total;
    this.numbers = numbers;
    this.count = numbers?.length ?? total;
    this.names = names && new Strings(names, this.count);
    this.texts = texts && new Strings(texts, this.count);
    this.fields = fields;
  }

  /** @param {number} row */
  number(row) {
    return this.numbers?.[row] ?? row;
  }

  /** @param {number} row */
  name(row) {
    return this.names?.get(row) ?? `Row ${this.number(row)}`;
  }

  /** @param {number} row @returns {string[][]} Titles and values. */
  annotations(row) {
    return this.fields.map((field) => [field.title, written(field.values[row], field)]);
  }

  /** @param {number} row @param {number} most */
  cells(row, most) {
    return this.cellColumns.slice(0, most).map(([name, of]) => [name, written(of(row) ?? null)]);
  }

  /** Whether a search would miss some rows. */
  get areSampled() {
    return Boolean(this.numbers || this.names?.rows || this.texts?.rows);
  }

  /**
   * Whole matches come first. Rows with no names are found by their numbers.
   * @param {string} query @param {RegExp} pattern
   */
  find(query, pattern) {
    const found = [this.names, this.texts].flatMap((strings) => strings?.find(pattern) ?? []);
    const number = this.names ? Number.NaN : Number(/^(?:row )?(\d+)$/i.exec(query)?.[1]);
    const row = this.numbers ? countBelow(this.numbers, number) : number;
    const numbered = row < this.count && this.number(row) === number ? [row] : [];
    const annotated = this.fields.map(({ labels, values }) => {
      const isHit = labels.map((label) => pattern.test(label));
      return isHit.includes(true) ? [...values.keys()].filter((at) => isHit[values[at]]) : [];
    });
    const isSeen = new Uint8Array(this.count);
    return numbered
      .concat(
        ...found.map(({ whole }) => whole),
        ...found.map(({ partly }) => partly),
        ...annotated,
      )
      .filter((hit) => !isSeen[hit] && ++isSeen[hit]);
  }

  /** @param {number} row @param {(row: number) => void} onPick @param {RegExp} [pattern] */
  item(row, onPick, pattern) {
    const [name, text] = [excerpt(this.name(row), pattern), this.texts?.get(row)];
    const pairs = [...this.annotations(row), ...this.cells(row, text ? 0 : VALUES_IN_LIST)];
    const details = pairs.slice(0, VALUES_IN_LIST).map((pair) => pair.join(" ").slice(0, 80));
    const isNamed = Boolean(this.names) || !text;
    return element(
      "button",
      { type: "button", className: "item", onclick: () => onPick(row) },
      isNamed && userText("name", ...name),
      text && userText("text", ...excerpt(text, pattern)),
      details.length > 0 && userText("detail", details.join(" · ")),
    );
  }

  /**
   * Of a sample of the texts or names, it has the rows that have them.
   * @param {Int32Array} members @param {number} size Their number in the result.
   * @param {(row: number) => void} onPick
   */
  list(members, size, onPick) {
    const kept = (this.texts ?? this.names)?.rows;
    const isKept = new Uint8Array(kept ? this.count : 0);
    for (const row of kept ?? []) isKept[row] = 1;
    const listed = kept ? members.filter((row) => isKept[row]) : members;
    const sample = `A sample of ${grouped(listed.length)} of its ${grouped(size)} rows.`;
    return element(
      "div",
      {},
      listed.length < size && element("p", { className: "note" }, sample),
      pagedList("Rows", listed.length, (at) => this.item(listed[at], onPick)),
    );
  }

  /**
   * All that the page has of one row.
   * @param {number} row
   */
  details(row) {
    const text = this.texts?.get(row);
    const pairs = [...this.annotations(row), ...this.cells(row, MOST_CELLS)];
    const pairAt = (/** @type {number} */ at) =>
      element("div", { className: "pair" }, ...pairs[at].map((part) => userText("", part)));
    return element(
      "div",
      {},
      text && element("p", { className: "whole", dir: "auto" }, text),
      pagedList("Values", pairs.length, pairAt),
    );
  }

  /** @param {string} name @param {CsvColumn[]} columns @param {Int32Array} [members] */
  save(name, columns, members = new Int32Array(this.count).map((_, row) => row)) {
    /** @type {CsvColumn[]} */
    const first = [["row", (row) => this.number(row)]];
    if (this.names) first.push(["name", (row) => this.names?.get(row)]);
    saveCsv(this.numbers ? `${name}-sample` : name, [...first, ...columns], members);
  }

  /**
   * With their texts, annotations and cells after their labels.
   * @param {string} name @param {CsvColumn[]} labels @param {Int32Array} members
   */
  saveWhole(name, labels, members) {
    /** @type {CsvColumn[]} */
    const columns = this.texts ? [["text", (row) => this.texts?.get(row)]] : [];
    for (const field of this.fields) {
      columns.push([field.title || "annotation", (row) => decoded(field.values[row], field)]);
    }
    this.save(name, labels.concat(columns, this.cellColumns), members);
  }
}
