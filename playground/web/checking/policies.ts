import { signal } from "@preact/signals";

export class LoadError extends Error {}

export const isLoaded = signal(false);

let loading: Promise<WebAssembly.Module> | undefined;

/** Loaded once, but again after a failure. */
export function policies(): Promise<WebAssembly.Module> {
  loading ??= download()
    .then(WebAssembly.compile)
    .then((module) => {
      isLoaded.value = true;
      return module;
    })
    .catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
  return loading;
}

async function download(): Promise<ArrayBuffer> {
  const cutOff = (): never => {
    throw new LoadError("The policies did not load, because the network or the server is down.");
  };
  const response = await fetch("slicegate.wasm").catch(cutOff);
  if (!response.ok) throw new LoadError(`slicegate.wasm did not load: status ${response.status}.`);
  return response.arrayBuffer().catch(cutOff);
}
