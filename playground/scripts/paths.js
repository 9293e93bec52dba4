import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const playground = resolve(import.meta.dirname, "..");
export const repository = resolve(playground, "..");
export const target = resolve(repository, process.env.CARGO_TARGET_DIR ?? "target");

/** The manifests below examples/, by their paths in that folder. */
export function examples() {
  const folder = join(repository, "examples");
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => name.endsWith(".yaml")).sort();
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}
