/** Paints blocks of colour, pixel by pixel. */

import { clamp } from "./numbers.js";

/** @import { Scale } from "./scale.js" */
/** @import { Context } from "./surface.js" */
/** @import { Box } from "./types.js" */

/**
 * The edges of the blocks along a side, as places and as the canvas's own pixels.
 * @param {Scale | null} scale With none, it is one block.
 * @param {number} length @param {number} ratio
 */
function blocksAlong(scale, length, ratio) {
  const places = scale?.edges(1) ?? [0, 1];
  const pixels = places.map((place) =>
    clamp(scale ? Math.round(scale.pixel(place) * ratio) : place * length, 0, length),
  );
  return { places, pixels };
}

/**
 * @param {Context} context @param {Box} box
 * @param {Scale | null} down @param {Scale | null} across
 * @param {(top: number, bottom: number, left: number, right: number) => number} pixelAt
 *   For a block between these places; 0 is the `paper`.
 * @param {number} paper
 */
export function paintGrid(context, box, down, across, pixelAt, paper) {
  const ratio = context.getTransform().a;
  const [width, height] = [Math.round(box.width * ratio), Math.round(box.height * ratio)];
  if (width < 1 || height < 1) return;
  const [rows, columns] = [blocksAlong(down, height, ratio), blocksAlong(across, width, ratio)];
  const image = context.createImageData(width, height);
  const pixels = new Int32Array(image.data.buffer);
  for (let i = 0; i + 1 < rows.places.length; i++) {
    const line = rows.pixels[i] * width;
    for (let j = 0; j + 1 < columns.places.length; j++) {
      const pixel =
        pixelAt(rows.places[i], rows.places[i + 1], columns.places[j], columns.places[j + 1]) ||
        paper;
      for (let x = columns.pixels[j]; x < columns.pixels[j + 1]; x++) pixels[line + x] = pixel;
    }
    for (let y = rows.pixels[i] + 1; y < rows.pixels[i + 1]; y++) {
      pixels.copyWithin(y * width, line, line + width);
    }
  }
  context.putImageData(image, Math.round(box.x * ratio), Math.round(box.y * ratio));
}
