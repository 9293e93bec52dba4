import type { Call, Operations, Reply } from "./worker.js";

/** The bundled worker.ts. Held as text, so that starting one makes no request. */
declare const WORKER_SOURCE: string;

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

/** One worker that runs the policies. */
export class Planner {
  readonly #worker = new Worker(workerUrl, { type: "module" });
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #nextId = 0;

  constructor(policies: WebAssembly.Module) {
    this.#worker.postMessage(policies);
    this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => this.#settle(data);
    this.#worker.onerror = (event) => {
      const error = event.message || "The worker did not start.";
      for (const id of this.#waiting.keys()) this.#settle({ id, error });
    };
  }

  get busy(): boolean {
    return this.#waiting.size > 0;
  }

  call<Name extends keyof Operations>(name: Name, input: Parameters<Operations[Name]>[0]) {
    const id = this.#nextId++;
    this.#worker.postMessage({ id, name, input } satisfies Call);
    return new Promise<unknown>((resolve, reject) => {
      this.#waiting.set(id, (reply) =>
        "error" in reply ? reject(new Error(reply.error)) : resolve(reply.output),
      );
    }) as ReturnType<Operations[Name]>;
  }

  /** Ends the work at once. Calls that wait for it never return. */
  stop(): void {
    this.#worker.terminate();
    this.#worker.onmessage = null;
  }

  #settle(reply: Reply): void {
    this.#waiting.get(reply.id)?.(reply);
    this.#waiting.delete(reply.id);
  }
}
