import type { Diagnosis } from "./doctor.js";
import type { Plan, PlanOptions } from "./plan.js";
import type { Catalog, Order, Scaffold } from "./scaffold.js";

export type * from "./doctor.js";
export type * from "./plan.js";
export type * from "./scaffold.js";

export interface Slicegate {
  /** A fault in the manifest is a finding. Faulty options throw. */
  plan(manifest: string | Uint8Array, options?: PlanOptions): Plan;
  /** A file's text, from UTF-8 or from UTF-16 with its mark. Throws if it is compressed. */
  decode(name: string, bytes: Uint8Array): string;
  /** Like `decode`, but it throws if the file is no text, or if a value in it would be garbled. */
  read(name: string, bytes: Uint8Array): string;
  /** What a finding's code means, with a wrong and a right example, as Markdown. */
  explain(code: string): string;
  /** Whether any of its objects was read from a cluster, so that `doctor` has something to say. */
  isDump(text: string | Uint8Array): boolean;
  /** Why slices do not run. A dump that does not state its own time is judged as of `now`. */
  doctor(dump: string | Uint8Array, now?: Date): Diagnosis;
  catalog(): Catalog;
  /** A right manifest. If there is none, it throws with what to ask for in its place. */
  scaffold(order: Order): Scaffold;
}
