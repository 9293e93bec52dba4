// An object that is pasted right after another would overwrite its keys, unless `---` parts them.

const SEPARATOR = /^---.*$/m;

const isObject = (text: string) => /^(kind:|\{)/m.test(text);
const isBlank = (text: string) => !/^[ \t]*[^\s#]/m.test(text);

/** What to insert between the texts `above` and `below`. */
export function separated(pasted: string, above: string, below: string): string {
  const [before = "", after = ""] = [above.split(SEPARATOR).at(-1), below.split(SEPARATOR)[0]];
  const parts = pasted.split(SEPARATOR);
  const endLine = (text: string) => (text.endsWith("\n") ? "" : "\n");
  if (!isObject(pasted)) return pasted;
  if (isObject(before) && isBlank(after)) {
    return `${endLine(before)}${isObject(parts[0] ?? "") ? "---\n" : ""}${pasted}`;
  }
  if (isBlank(before) && isObject(after)) {
    return `${pasted}${endLine(pasted)}${isObject(parts.at(-1) ?? "") ? "---\n" : ""}`;
  }
  return pasted;
}
