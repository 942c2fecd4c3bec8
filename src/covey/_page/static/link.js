/** The view in the page's address, from the # on. Anyone may have edited that. */

/** A notebook's frame has no address of its own. */
export const HAS_ADDRESS = location.protocol !== "about:";

/**
 * The finite numbers under a key; or none if any is something else.
 * @param {URLSearchParams} link @param {string} key
 */
export function numbersIn(link, key) {
  const numbers = link.get(key)?.split("_").map(Number.parseFloat) ?? [];
  return numbers.every(Number.isFinite) ? numbers : [];
}

/** @param {URLSearchParams} link @param {string} key @param {number[]} numbers */
export function setNumbers(link, key, numbers) {
  if (numbers.length) link.set(key, numbers.join("_"));
}

export function readLink() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {URLSearchParams} link @param {boolean} isStep Whether "Back" should undo it. */
export function writeLink(link, isStep) {
  if (HAS_ADDRESS && `${link}` !== `${readLink()}`) {
    history[isStep ? "pushState" : "replaceState"](null, "", `#${link}`);
  }
}
