import { useEffect, useRef, useState } from "preact/hooks";
import type { Catalog, Shape } from "slicegate";
import { ask } from "../checking/checker.js";
import { isLoaded } from "../checking/policies.js";
import { count, messageOf } from "../words.js";
import { openNew } from "./workspace.js";

const FIRST = { kind: "JobSet", accelerator: "tpu-v6e-slice", chips: "16", slices: "1" };

/** `slicegate new`, as a form. */
export function NewForm({ close }: { close: () => void }) {
  const [catalog, setCatalog] = useState<Catalog>();
  const [fields, setFields] = useState({ ...FIRST, shape: "0" });
  const [error, setError] = useState("");
  const first = useRef<HTMLSelectElement>(null);
  const fail = (cause: unknown) => setError(messageOf(cause));
  useEffect(() => {
    if (catalog) return;
    setError("");
    void ask("catalog", undefined).then(setCatalog, fail);
  }, [isLoaded.value]);
  useEffect(() => first.current?.focus(), [catalog]);

  const { kind, accelerator } = fields;
  const [chips, slices] = [Number(fields.chips), Number(fields.slices)];
  const offered = catalog?.shapes.filter((shape) => shape.accelerator === accelerator) ?? [];
  const shapes = offered.filter((shape) => shape.chips === chips);
  const field = (name: keyof typeof fields) => ({
    id: `new-${name}`,
    value: fields[name],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => {
      const isSameSize = name === "kind" || name === "slices";
      setFields({ ...fields, shape: isSameSize ? fields.shape : "0", [name]: currentTarget.value });
      setError("");
    },
  });
  const create = async () => {
    const shape = shapes[Number(fields.shape)];
    // With no such shape, the answer names the nearest sizes.
    const size = shape ? { topology: shape.topology, chipsPerPod: shape.chipsPerPod } : { chips };
    openNew((await ask("scaffold", { kind, accelerator, slices, ...size })).yaml);
    close();
  };
  return (
    <form
      id="new"
      aria-label="New workload"
      onSubmit={(event) => {
        event.preventDefault();
        create().catch(fail);
      }}
      onKeyDown={({ key }) => key === "Escape" && close()}
    >
      {catalog && (
        <>
          <div>
            <label for="new-kind">Kind</label>
            <select ref={first} {...field("kind")}>
              {options(catalog.kinds)}
            </select>
          </div>
          <div>
            <label for="new-accelerator">Accelerator</label>
            <select {...field("accelerator")}>
              {options(catalog.shapes.map((shape) => shape.accelerator))}
            </select>
          </div>
          <div>
            <label for="new-chips">Chips in a slice</label>
            <input type="number" min={1} max={1e6} required list="sizes" {...field("chips")} />
            <datalist id="sizes">{options(offered.map((shape) => String(shape.chips)))}</datalist>
          </div>
          <div>
            <label for="new-shape">Topology</label>
            <select disabled={shapes.length === 0} {...field("shape")}>
              {shapes.map((shape, index) => (
                <option key={describe(shape)} value={index}>
                  {describe(shape)}
                </option>
              ))}
              {shapes.length === 0 && <option value="0">none of that size</option>}
            </select>
          </div>
          <div>
            <label for="new-slices">Slices</label>
            <input type="number" min={1} max={1e6} required {...field("slices")} />
          </div>
          <button type="submit" class="primary">
            Create
          </button>
        </>
      )}
      <p role="alert">{error}</p>
    </form>
  );
}

const describe = ({ topology, hosts }: Shape) => `${topology}, ${count(hosts, "host")}`;

function options(values: string[]) {
  return [...new Set(values)].map((value) => (
    <option key={value} value={value}>
      {value}
    </option>
  ));
}
