import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const playground = resolve(import.meta.dirname, "..");
export const repository = resolve(playground, "..");
export const target = resolve(repository, process.env.CARGO_TARGET_DIR ?? "target");

/**
 * The YAML files below a folder, by their paths in it.
 * @param {string} folder
 */
export function yamlFiles(folder) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => name.endsWith(".yaml")).sort();
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

export const examples = () => yamlFiles(join(repository, "examples"));
export const dumps = () => yamlFiles(join(playground, "examples"));
