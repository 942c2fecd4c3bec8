/** Files for the reader to keep. */

import { announce, element } from "./dom.js";
import { counted } from "./numbers.js";

/** @typedef {[string, (row: number) => string | number | null | undefined]} CsvColumn */

const CELLS_AT_ONCE = 100_000;

/** @param {string} ending @param {Blob} blob */
export function download(ending, blob) {
  const stem = document.title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${stem.slice(0, 60) || "covey"}-${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Text is always quoted, as some programs split at semicolons. An apostrophe goes before any that
 * a spreadsheet would take for a formula. A lone sign or a negative number is none.
 * @param {string | number | null | undefined} value
 */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const isHarmless = /^([+-]|-\d+(\.\d+)?)$/.test(value);
  const guard = !isHarmless && /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value) ? "'" : "";
  return `"${guard}${value.replaceAll('"', '""')}"`;
}

/**
 * It pauses between parts, so that the page stays alive.
 * @param {string} name @param {CsvColumn[]} columns @param {ArrayLike<number>} rows
 */
export async function saveCsv(name, columns, rows) {
  // The mark tells Excel that this is UTF-8.
  const parts = [new Blob([`\ufeff${columns.map(([title]) => csvCell(title)).join()}\r\n`])];
  const step = Math.ceil(CELLS_AT_ONCE / columns.length);
  for (let first = 0; first < rows.length; first += step) {
    const lines = [];
    for (let at = first; at < Math.min(first + step, rows.length); at++) {
      lines.push(`${columns.map(([, cellOf]) => csvCell(cellOf(rows[at]))).join()}\r\n`);
    }
    parts.push(new Blob([lines.join("")]));
    announce(`Writing ${counted(rows.length, "row")}…`);
    await new Promise((resume) => setTimeout(resume));
  }
  download(`${name}.csv`, new Blob(parts, { type: "text/csv" }));
  announce(`Downloaded ${counted(rows.length, "row")}.`);
}
