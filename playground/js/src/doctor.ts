import type { Finding } from "./plan.js";

/** One item of `slicegate doctor -o json`. */
export interface Fault {
  /** For `Slicegate.explain`. `check` is the same. */
  code: string;
  check: string;
  /** These four are null where the fault reaches past one of them. */
  namespace: string | null;
  /** The workload's name, if it is a RayCluster. */
  cluster: string | null;
  /** `<kind>/<name>`. */
  workload: string | null;
  slice: string | null;
  pods: string[];
  message: string;
  fix: string;
  /** For a POSIX shell. Empty where no command is known to be safe. */
  command: string;
  /** What the command destroys. Empty if nothing. */
  ends: string;
}

export interface SliceState {
  namespace: string;
  workload: string;
  name: string;
  topology: string | null;
  hosts: number;
  pods: number;
  running: number;
  pools: string[];
  state: "running" | "starting" | "queued" | "suspended" | "finished" | "stuck";
  /** What it waits for; for a stuck slice, the codes of its findings. */
  detail: string;
  /** For a running slice, what that rests on. */
  seen: string;
  /** Those that its pods hold. */
  chips: number;
  /** For how long it has been stuck, where the objects tell. */
  stuckSeconds: number | null;
}

/** A pod that holds chips of a node. */
export interface Holder {
  namespace: string;
  pod: string;
  workload: string;
  slice: string | null;
  chips: number;
}

export interface PoolNode {
  name: string;
  ready: boolean;
  cordoned: boolean;
  chips: number;
  holders: Holder[];
}

export interface Pool {
  name: string;
  accelerator: string | null;
  topology: string | null;
  nodes: PoolNode[];
}

/** What `slicegate doctor -o report` prints, and the last two fields. */
export interface Diagnosis {
  /** In the order in which to mend them. */
  findings: Fault[];
  /** What puts a slice at risk, and does not stop it now. */
  warnings: Fault[];
  slices: SliceState[];
  pools: Pool[];
  /** Held by stuck slices, and held by no pod. `idle` is null unless the nodes and all pods were read. */
  chips: { stuck: number; idle: number | null };
  /** The names of the pools in which no pod holds a chip. */
  idlePools: string[];
  /** What was not checked, and why. */
  notes: string[];
  /** The TPU pods that have not ended and are not terminating. */
  pods: number;
  /** One sentence. */
  summary: string;
  /** The documents that were left out. */
  unreadable: Finding[];
}
