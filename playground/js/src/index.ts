import instantiate, * as rust from "../generated/slicegate.js";
import type { Plan, PlanOptions, Slicegate } from "./types.js";

export type * from "./types.js";

/** Loads the policies, from `slicegate.wasm` beside this file unless they are given. */
export async function load(wasm?: WebAssembly.Module | BufferSource | URL): Promise<Slicegate> {
  const source = wasm ?? new URL("slicegate.wasm", import.meta.url);
  const isFile = source instanceof URL && source.protocol === "file:";
  // Node cannot fetch a file. An import of node:fs would trouble browsers' bundlers.
  const module = isFile ? process.getBuiltinModule("node:fs").readFileSync(source) : source;
  await instantiate({ module_or_path: module });
  return {
    plan,
    decode: rust.decode,
    read: rust.read,
    explain: rust.explain,
    isDump: (text) => rust.is_dump(bytesOf(text)),
    doctor: (dump, now = new Date()) =>
      JSON.parse(rust.doctor(bytesOf(dump), now.getTime() / 1000)),
    catalog: () => JSON.parse(rust.catalog()),
    scaffold: (order) => JSON.parse(rust.scaffold(JSON.stringify(order))),
  };
}

function bytesOf(manifest: string | Uint8Array): Uint8Array {
  const bytes = typeof manifest === "string" ? new TextEncoder().encode(manifest) : manifest;
  if (!(bytes instanceof Uint8Array)) {
    throw new TypeError("The manifest must be YAML or JSON, as a string or a Uint8Array.");
  }
  return bytes;
}

function plan(manifest: string | Uint8Array, { context, ...options }: PlanOptions = {}): Plan {
  const cluster = context === undefined ? undefined : bytesOf(context);
  const session = new rust.Session(bytesOf(manifest), cluster, JSON.stringify(options));
  return {
    report: JSON.parse(session.report()),
    entries: () => session.entries().map((entry) => JSON.parse(entry)),
    object: (id) => JSON.parse(session.object(id)),
    change: (id) => JSON.parse(session.change(id)),
    mend: (finding) => session.mend(finding),
    free: () => session.free(),
  };
}
