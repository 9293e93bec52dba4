/** One item of `slicegate shapes -o json`. */
export interface Shape {
  accelerator: string;
  topology: string;
  chips: number;
  hosts: number;
  chipsPerPod: number;
  machineType: string;
}

/** What can be ordered. For each size, the shape that `chips` alone gets comes first. */
export interface Catalog {
  kinds: string[];
  shapes: Shape[];
}

/** The arguments of `slicegate new`. It takes either `chips`, of one slice, or a `topology`. */
export interface Order {
  kind: string;
  accelerator: string;
  chips?: number;
  topology?: string;
  chipsPerPod?: number;
  slices?: number;
  name?: string;
}

export interface Scaffold {
  yaml: string;
  /** Which shape was taken, where there were several. */
  note: string | null;
}
