/** Opens the compressed blocks of the file. */

/** @import { Content } from "./types.js" */

const ARRAYS = { int32: Int32Array, float32: Float32Array, float64: Float64Array };

/** @param {string} base64 */
async function inflated(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * An array's block has all the first bytes, then all the second, and so on.
 * @param {Uint8Array} block
 * @param {keyof typeof ARRAYS | "text" | "json"} type
 */
function unpacked(block, type) {
  if (type === "text") return new TextDecoder("utf-8", { ignoreBOM: true }).decode(block);
  if (type === "json") return JSON.parse(new TextDecoder().decode(block));
  const size = ARRAYS[type].BYTES_PER_ELEMENT;
  const bytes = new Uint8Array(block.length);
  for (let byte = 0, from = 0; byte < size; byte++) {
    for (let to = byte; to < bytes.length; to += size) bytes[to] = block[from++];
  }
  return new ARRAYS[type](bytes.buffer);
}

/** @returns {Promise<Content>} */
export async function loadContent() {
  const scripts = document.querySelectorAll('script[type="application/octet-stream"]');
  const blocks = await Promise.all([...scripts].map((script) => inflated(script.textContent)));
  return JSON.parse(new TextDecoder().decode(blocks.at(-1)), (_, value) =>
    value?.block === undefined ? value : unpacked(blocks[value.block], value.type),
  );
}
