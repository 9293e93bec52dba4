export interface PlanOptions {
  /** The manifest's name in `Entry.source`. */
  source?: string;
  /** Each policy's settings, by the policy's name. */
  settings?: Record<string, object>;
  /** Objects that exist already, such as a dump: what `slicegate plan --context` takes. */
  context?: string | Uint8Array;
  /** The objects of a dump within the manifest are context too, and are not judged. */
  dumpIsContext?: boolean;
}

/** A line and a column, both from 1. Columns count code points. */
export interface Position {
  line: number;
  column: number;
}

/** What `slicegate fix` would do about a finding. */
export interface Mend {
  /** The fields that it sets, such as `numOfHosts: 4`. Empty if it leaves the text alone. */
  changes: string[];
  /** `from 2 pods with 8 chips in 1 slice to …`, if only `fix --resize` would make it. */
  resize: string | null;
  /** What else changes, such as the number of chips; or why it leaves the text alone. */
  note: string | null;
}

export interface Finding {
  /** For `Slicegate.explain`. A note may have none. */
  code: string | null;
  /** An error denies the object or makes it unreadable. A note explains. */
  severity: "error" | "warning" | "note";
  /** The field of the manifest's object, as a JSON Pointer. */
  path: string;
  problem: string;
  fix: string | null;
  /** Null if `slicegate fix` knows no answer. */
  mend: Mend | null;
  /** Null if it comes from reading or planning. */
  policy: string | null;
  start: Position;
  /** Just past the last character. */
  end: Position;
  /** How many planned objects it holds for; 0 if it is about an object in the manifest. */
  pods: number;
  /** The ID of the object that it is about. Null if that could not be read. */
  resource: number | null;
}

export interface Host {
  /** The pod's ID, for `Plan.object` and `Plan.change`. */
  pod: number;
  /** `<hostname>.<subdomain>`. A slice of one host needs none. */
  hostname: string | null;
  chips: number;
  /** `TPU_WORKER_ID` of each TPU container that has a literal one. */
  workerIds: string[];
}

export interface Slice {
  name: string;
  accelerator: string | null;
  topology: string | null;
  chips: number;
  /** `MEGASCALE_SLICE_ID`, in a multislice group. */
  megascaleId: string | null;
  hosts: Host[];
  /** Its worker IDs are those that GKE is expected to give. No planned pod holds them. */
  expected: boolean;
}

/** An object of the manifest, with what it leads to. */
export interface Resource {
  /** For `Plan.object` and `Plan.change`. */
  id: number;
  kind: string;
  /** Null for a kind that has none. */
  namespace: string | null;
  name: string;
  /** Whether any policy looked at it. */
  checked: boolean;
  allowed: boolean;
  /** Whether a policy edited it. */
  changed: boolean;
  slices: Slice[];
  /** Admitted pods that are in no slice. */
  otherPods: number;
  deniedPods: number;
  /** Whether the cluster has room for its slices. Null if that was not checked. */
  fits: boolean | null;
}

export interface Report {
  findings: Finding[];
  resources: Resource[];
  /** What the context held. Null if there was none. */
  cluster: { objects: number; nodes: number } | null;
}

/** One item of `slicegate plan -o json`. */
export interface Entry {
  source: string;
  kind: string;
  namespace: string;
  name: string;
  allowed: boolean;
  message: string | null;
  warnings: string[];
  /** The policies that looked at it. */
  checkedBy: string[];
  findings: (Pick<Finding, "code" | "severity" | "policy" | "problem" | "fix"> & {
    path: string;
    line: number;
  })[];
  /** After mutation. */
  object: Record<string, unknown>;
}

/** An object as YAML, before and after admission. */
export interface Change {
  before: string;
  after: string;
}

export interface Plan {
  readonly report: Report;
  /** What `slicegate plan -o json` prints: each workload, then its Jobs and pods. */
  entries(): Entry[];
  /** An object or a planned pod after mutation. Throws if nothing has that ID. */
  object(id: number): Record<string, unknown>;
  change(id: number): Change;
  /** The text with one finding mended, by its index in `report.findings`. Throws if it cannot be. */
  mend(finding: number): string;
  /** Gives the memory back at once. Otherwise the garbage collector does. */
  free(): void;
}
