// A text in a link's fragment, which browsers send to no server: gzip, then base64url.

import { MAX_TEXT_MIB, TOO_LARGE } from "./texts.js";

const PREFIX = "#text=";
/** The longest address that Chromium opens. */
const MAX_LINK_LENGTH = 2 * 2 ** 20;

export const holdsText = (fragment: string): boolean => fragment.startsWith(PREFIX);

export async function linkTo(text: string): Promise<string> {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const digits = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const link = new URL(PREFIX + digits, location.href).href;
  if (link.length > MAX_LINK_LENGTH) {
    throw new Error("This text is too long for a link. Download it, and send the file.");
  }
  return link;
}

export async function textOf(fragment: string): Promise<string> {
  let size = 0;
  const isTooLarge = () => size > MAX_TEXT_MIB * 2 ** 20;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (isTooLarge()) output.error();
      else output.enqueue(chunk);
    },
  });
  try {
    const base64 = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return await new Response(unpacked.pipeThrough(bounded)).text();
  } catch {
    throw new Error(
      isTooLarge() ? TOO_LARGE : "The link is cut short or damaged. Ask for it again.",
    );
  }
}
