/** Beside the map: what one cluster holds. */

import { clusterColour } from "./colours.js";
import { button, clusterItem, element, heading, pagedList, swatch, userText } from "./dom.js";
import { counted, percent } from "./numbers.js";

/** @import { ClustersView } from "./clusters_view.js" */
/** @import { Child } from "./dom.js" */
/** @import { Cluster } from "./levels.js" */
/** @import { About } from "./types.js" */

/** @param {string} title @param {Child[]} children */
function section(title, ...children) {
  return element("section", { ariaLabel: title }, element("h3", {}, title), ...children);
}

/** @param {About["traits"]} traits */
function traitTable(traits) {
  /** @param {"th" | "td"} tag @param {string[]} texts */
  const line = (tag, ...texts) =>
    element("tr", {}, ...texts.map((text) => element(tag, {}, userText("", text))));
  const lines = traits.map(({ words, inside, elsewhere }) => line("td", words, inside, elsewhere));
  return element("table", {}, line("th", "", "here", "elsewhere"), ...lines);
}

/**
 * The heading gives way to a field while the reader types.
 * @param {ClustersView} view @param {Cluster} cluster
 */
function headingWithRename(view, cluster) {
  const { levels } = view;
  const name = levels.title(cluster);
  const colour = cluster.depth >= 0 && swatch(clusterColour(cluster.id));
  const title = heading(colour, userText("name", name));
  const field = element("input", { ariaLabel: "New name", dir: "auto", value: name });
  const first = field.value; // which has no line breaks
  function finish() {
    field.onblur = null;
    if (field.value !== first) view.rename(cluster, field.value.trim());
    title.querySelector(".name")?.replaceChildren(levels.title(cluster));
    field.replaceWith(title);
  }
  field.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    if (event.key === "Escape") field.value = first;
    event.preventDefault();
    finish();
    view.update();
    view.panel.querySelector("h2")?.focus();
  };
  const rename = button("Rename", () => {
    field.onblur = finish;
    title.replaceWith(field);
    field.focus();
    field.select();
  });
  return { title, rename };
}

/** @param {ClustersView} view @param {Cluster[]} children */
function childList(view, children) {
  const { levels, cluster } = view;
  return pagedList("Clusters", children.length, (at) => {
    const child = children[at];
    const { typical } = levels.about(child);
    const [title, words] = [levels.title(child), levels.words(child)];
    const examples = view.rows.names ? typical.slice(0, 3).map((row) => view.rows.name(row)) : [];
    const unsaid = words.filter((word) => !title.includes(word));
    const detail = (unsaid.length ? unsaid : examples).join(", ");
    const about = { colour: clusterColour(child.id), title, size: levels.size(child), detail };
    const item = clusterItem(about, levels.size(cluster), () => view.open(child));
    item.onpointerenter = item.onfocus = () => view.light(child);
    item.onpointerleave = item.onblur = () => view.light(null);
    return item;
  });
}

/** @param {ClustersView} view @returns {Child[]} */
export function clusterParts(view) {
  const { levels, rows, cluster, row } = view;
  const [size, children] = [levels.size(cluster), levels.children(cluster)];
  const { keywords, traits, typical } = levels.about(cluster);
  const { title, rename } = headingWithRename(view, cluster);
  const [isAll, isCluster] = [cluster.depth < 0, cluster.depth >= 0 && cluster.id >= 0];
  const facts = [
    counted(size, "row"),
    !isAll && `${percent(size / levels.total)} of all`,
    isCluster && levels.number(cluster),
  ];
  const members = levels.members(cluster);
  const onPick = (/** @type {number} */ picked) => view.open(cluster, picked);
  return [
    !isAll && button("← Up", () => view.open(levels.parent(cluster)), { className: "quiet" }),
    title,
    element("p", { className: "note" }, facts.filter(Boolean).join(" · ")),
    element(
      "div",
      { className: "buttons" },
      isCluster && rename,
      button("Download rows", () => view.saveRows(members)),
      isAll && button("Download clusters", () => view.saveClusters()),
    ),
    row !== null &&
      element(
        "section",
        { className: "card", ariaLabel: "Chosen row" },
        element("h3", { dir: "auto" }, rows.name(row)),
        rows.details(row),
      ),
    keywords.length > 0 &&
      section(
        "Keywords",
        element("p", { className: "words" }, ...keywords.map((word) => userText("", word))),
      ),
    traits.length > 0 && section("What sets it apart", traitTable(traits)),
    typical.length > 0 &&
      section(
        "Typical rows",
        pagedList("Typical", typical.length, (at) => rows.item(typical[at], onPick)),
      ),
    children.length > 0 &&
      section(isAll ? "Clusters" : "Clusters within it", childList(view, children)),
    (!isAll || !children.length) &&
      size > 0 &&
      section("Its rows", rows.list(members, size, onPick)),
  ];
}
