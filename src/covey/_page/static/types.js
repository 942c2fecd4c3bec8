/**
 * What Python puts into the page. A row is known by its index among those that the page holds,
 * and a place is a position along a side of the figure, counted in rows or columns.
 *
 * @typedef {object} Content
 * @property {string} title
 * @property {string} summary
 * @property {string[]} notes Of means and samples.
 * @property {{distinct: string[], unassigned: string}} palette
 * @property {RowsData} rows
 * @property {FigureData | null} figure
 * @property {ClustersData | null} clusters
 */

/**
 * @typedef {object} StringsData
 * @property {string} text Each string ends in a NUL.
 * @property {Int32Array | null} rows Those that have one, if not all do.
 */

/**
 * @typedef {object} RowsData
 * @property {number} total In the result.
 * @property {Int32Array | null} numbers In the result, if the page holds a sample.
 * @property {StringsData | null} names
 * @property {StringsData | null} texts
 * @property {Field[]} fields
 */

/** @typedef {{colours: string[], low: number, high: number}} Colouring */
/** @typedef {{kind: string, origin: number, labels: string[]}} Format */
/** @typedef {Format & {title: string, values: Float64Array, colouring: Colouring}} Field */
/** @typedef {{title: string, entries: string[][], ramp?: string[]}} Legend Texts and colours. */
/** @typedef {[number, number]} Span From a place, up to but not including another. */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * @typedef {object} Runs Clusters along a side.
 * @property {Int32Array} starts
 * @property {Int32Array} labels By run; -1 is unassigned.
 * @property {Int32Array} sizes By label.
 */

/**
 * @typedef {object} MergesData
 * @property {Int32Array} gaps For each merge, the first leaf of its second child.
 * @property {Float64Array} heights
 * @property {Int32Array | null} starts Each leaf's place, if a leaf is several rows.
 * @property {Int32Array | null} firsts Each leaf's first row, if the order does not give it.
 * @property {number} fewest The fewest clusters of a cut.
 * @property {number} lowest The least height of a cut.
 * @property {number | null} highest The height at which the tree was stopped.
 * @property {number} never Where merges at infinity are drawn.
 */

/**
 * @typedef {object} CellsData
 * @property {Float32Array | Float64Array} values By place, row after row.
 * @property {number} rowStep The rows that a cell stands for.
 * @property {number} columnStep
 * @property {string} label
 * @property {Colouring} colouring
 * @property {{byRow: boolean, origins: Float64Array, units: Float64Array} | null} scaling
 * @property {Format[] | null} formats
 * @property {{codes: Int32Array, labels: string[], colours: string[], legends: Legend[]} | null} categories
 */

/**
 * @typedef {object} ColumnsData
 * @property {number} total
 * @property {StringsData | null} names
 * @property {MergesData | null} merges
 * @property {Runs | null} clusters
 * @property {Field[]} fields
 */

/**
 * @typedef {object} FigureData
 * @property {Int32Array} order The rows, from top to bottom.
 * @property {Int32Array | null} places Theirs, if the page holds a sample.
 * @property {MergesData | null} merges
 * @property {number} count Of the cut that it opens on, if it has no `clusters`.
 * @property {Runs | null} clusters
 * @property {CellsData | null} cells
 * @property {ColumnsData | null} columns
 */

/**
 * @typedef {object} About
 * @property {number} id
 * @property {string} name
 * @property {string[]} keywords
 * @property {{words: string, inside: string, elsewhere: string, effect: number}[]} traits
 * @property {number[]} typical
 * @property {number[] | null} position Among its siblings, from 0 to 1.
 */

/**
 * @typedef {object} ClustersData
 * @property {{sizes: Int32Array, parents: Int32Array | null, listed: About[]}[]} levels
 * @property {Int32Array} leaves Each row's cluster at the last level.
 * @property {number} mapped The most clusters on a map.
 */

/** @typedef {{title: string, detail: string, go: () => void}} Hit One that is no row. */

/**
 * @typedef {object} View
 * @property {string} name
 * @property {HTMLElement} element
 * @property {import("./surface.js").Surface} surface
 * @property {Legend[]} legends
 * @property {string[][]} help What the reader can do, and how.
 * @property {() => string} caption
 * @property {() => void} update
 * @property {(link: URLSearchParams) => void} writeTo
 * @property {(link: URLSearchParams) => void} restore
 * @property {(pattern: RegExp) => Hit[]} find
 * @property {(rows: number[]) => void} mark
 * @property {(row: number) => void} showRow
 * @property {() => void} saveLabels
 */

export {};
