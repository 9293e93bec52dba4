import type { Finding, Resource } from "slicegate";

export const nameOf = ({ namespace, name }: Resource) =>
  namespace ? `${namespace}/${name}` : name;
export const titleOf = (resource: Resource) => `${resource.kind} ${nameOf(resource)}`;

/** What became of an object, in a word or three. `findings` are its own. */
export function resultOf(resource: Resource, findings: Finding[]): string {
  const { allowed, checked, deniedPods, fits, slices } = resource;
  if (!allowed || deniedPods > 0) return "denied";
  if (findings.some(({ severity }) => severity === "error")) {
    return slices.length > 0 ? "would not start" : "cannot be planned";
  }
  if (!checked) return "not checked";
  return fits === false ? "admitted, but no room" : "admitted";
}
