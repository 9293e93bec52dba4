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

/** The arguments of `slicegate new`. The size is `chips`, of one slice, a `topology`, or in the name. */
export interface Order {
  kind: string;
  accelerator: string;
  chips?: number;
  topology?: string;
  chipsPerPod?: number;
  slices?: number;
  name?: string;
  namespace?: string;
  queue?: string;
  reservation?: string;
  spot?: boolean;
  image?: string;
  command?: string[];
  port?: number;
}

export interface Scaffold {
  yaml: string;
  /** Which shape was taken, where there were several. */
  note: string | null;
}
