let loading: Promise<WebAssembly.Module> | undefined;

/** Loaded once, but again after a failure. */
export function policies(): Promise<WebAssembly.Module> {
  loading ??= download()
    .then(WebAssembly.compile)
    .catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
  return loading;
}

async function download(): Promise<ArrayBuffer> {
  const cutOff = (): never => {
    throw new Error("The policies did not load, because the network or the server is down.");
  };
  const response = await fetch("slicegate.wasm").catch(cutOff);
  if (!response.ok) throw new Error(`slicegate.wasm did not load: status ${response.status}.`);
  return response.arrayBuffer().catch(cutOff);
}
