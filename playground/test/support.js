import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { dumps, examples, target, yamlFiles } from "../scripts/paths.js";

/** How long anything may take. Only a failing test waits this long. */
export const PATIENCE_MS = 120_000;

/** @param {string} name */
export function example(name) {
  const text = examples()[name] ?? dumps()[name];
  if (text === undefined) throw new Error(`There is no example ${name}.`);
  return text;
}

/**
 * The text with some parts replaced, which it must have.
 * @type {(text: string, ...edits: [string, string][]) => string}
 */
export function edited(text, ...edits) {
  return edits.reduce((result, [from, to]) => {
    if (!result.includes(from)) throw new Error(`The manifest lacks ${from}.`);
    return result.replace(from, () => to);
  }, text);
}

/** One tpu7x slice of 9,216 chips. */
export const LARGEST_SLICE = edited(
  example("ray-cluster.yaml"),
  ["numOfHosts: 4", "numOfHosts: 2304"],
  ["tpu-v6e-slice", "tpu7x"],
  ["topology: 4x4", "topology: 16x24x24"],
);

/**
 * Runs the real binary.
 * @type {(args: string[], input?: string | Buffer) => {stdout: string, stderr: string}}
 */
export function runSlicegate(args, input) {
  const binary = process.env.SLICEGATE_BIN ?? join(target, "debug/slicegate");
  const options = { input, encoding: /** @type {const} */ ("utf8"), maxBuffer: 2 ** 28 };
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const { error, stdout, stderr } = spawnSync(binary, args, options);
    if (error) throw new Error(`${binary} did not run: ${error}`);
    // A machine that stalls may pass a policy's time limit, which the package does not have.
    if (`${stdout}${stderr}`.includes("time limit") && Date.now() < deadline) continue;
    return { stdout, stderr };
  }
}

/**
 * Runs the real binary on a manifest, and parses what it prints.
 * @type {(args: string[], manifest: string) => import("slicegate").Entry[]}
 */
export function slicegateJson(args, manifest) {
  const { stdout, stderr } = runSlicegate([...args, "-o", "json", "-"], manifest);
  if (!stdout) throw new Error(`slicegate gave no result: ${stderr}`);
  return JSON.parse(stdout);
}

/** The files of the folder in SLICEGATE_CASES, which are compared like the examples. */
export function cases() {
  const folder = process.env.SLICEGATE_CASES;
  return folder ? yamlFiles(folder) : {};
}

export function chromiumPath() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? paths.find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH. Install it, or set CHROMIUM to its path.");
  return found;
}
