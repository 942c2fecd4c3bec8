/** The view as a picture that stands alone. */

import { themeColours } from "./colours.js";
import { download } from "./csv.js";
import { element } from "./dom.js";
import { drawLegends } from "./legends.js";
import { fitted, fontOf, prepared } from "./surface.js";

/** @import { Content, View } from "./types.js" */

const [PICTURE_RATIO, PICTURE_MARGIN, PICTURE_HEAD, NOTE_LINE] = [2, 20, 72, 18];

/** @param {Content} content @param {View} view */
export function savePicture({ title, summary, notes }, view) {
  const figure = view.surface.draw(element("canvas", {}), PICTURE_RATIO);
  const [width, height] = [figure.width / PICTURE_RATIO, figure.height / PICTURE_RATIO];
  const legends = element("canvas", {});
  const legendsTop = PICTURE_HEAD + height + 8;
  const bottom = legendsTop + drawLegends(legends, view.legends, width, PICTURE_RATIO);
  const picture = element("canvas", {});
  const whole = bottom + NOTE_LINE * notes.length + PICTURE_MARGIN;
  const context = prepared(picture, width + 2 * PICTURE_MARGIN, whole, PICTURE_RATIO);
  context.translate(PICTURE_MARGIN, 0);
  context.drawImage(figure, 0, PICTURE_HEAD, width, height);
  context.drawImage(legends, 0, legendsTop, width, legends.height / PICTURE_RATIO);
  const { ink, faint } = themeColours();
  [context.font, context.fillStyle] = [fontOf(18, 600), ink];
  context.fillText(fitted(context, title, width), 0, 28);
  [context.font, context.fillStyle] = [fontOf(12), faint];
  context.fillText(fitted(context, `${summary} · ${view.caption()}`, width), 0, 50);
  for (const [at, note] of notes.entries()) {
    context.fillText(note, 0, bottom + NOTE_LINE * (at + 0.7), width);
  }
  picture.toBlob((blob) => blob && download("picture.png", blob));
}
