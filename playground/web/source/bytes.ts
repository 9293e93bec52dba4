// The editor holds text, and a file holds bytes. Download gives back the same ones, or says why not.

export interface FileForm {
  /** A byte-order mark. */
  hasMark: boolean;
  lineEnd: string;
  /** What Download cannot give back. */
  caveat?: string;
}

const UTF_8_MARK = [0xef, 0xbb, 0xbf];
const GARBLED = "Bytes that are not UTF-8, such as the accents of Latin-1, have become \ufffd.";

export function bytesOf(text: string, form?: FileForm): Uint8Array<ArrayBuffer> {
  const lines = text.replaceAll("\n", form?.lineEnd ?? "\n");
  return new TextEncoder().encode(form?.hasMark ? `\ufeff${lines}` : lines);
}

/** `text` is what the file's `bytes` were read as. */
export function formOf(bytes: Uint8Array, text: string): FileForm {
  const form = {
    hasMark: UTF_8_MARK.every((byte, index) => bytes[index] === byte),
    lineEnd: bytes.includes(13) ? "\r\n" : "\n",
  };
  const again = bytesOf(text, form);
  if (again.length === bytes.length && again.every((byte, at) => byte === bytes[at])) return form;
  const ends = form.lineEnd === "\n" ? "LF" : "CRLF";
  const caveat = `Download writes UTF-8 with ${ends} line ends, so its bytes differ from the file's.`;
  return { ...form, caveat: text.includes("\ufffd") ? `${GARBLED} ${caveat}` : caveat };
}

/** Of several files that became one text. */
export function joinedForm(text: string): FileForm {
  return { hasMark: false, lineEnd: "\n", caveat: text.includes("\ufffd") ? GARBLED : undefined };
}
