interface Place {
  namespace: string | null;
  /** `<kind>/<name>`. */
  workload: string | null;
  slice: string | null;
}

/** `JobSet ml/train, slice train-w-0`, or as much of it as is known and tells something. */
export function nameOf({ namespace, workload, slice }: Place): string {
  if (workload === null) return namespace === null ? "" : `namespace ${namespace}`;
  const name = workload.replace("/", () => (namespace === null ? " " : ` ${namespace}/`));
  return slice === null || workload.endsWith(`/${slice}`) ? name : `${name}, slice ${slice}`;
}
