import { join } from "node:path";
import { context } from "esbuild";
import { playground } from "./paths.js";

/**
 * Serves the built page on loopback. Without a port, it takes the first free one from 8000.
 * @param {number} [port]
 */
export async function serve(port) {
  const server = await context({});
  const bound = await server.serve({ servedir: join(playground, "dist"), host: "127.0.0.1", port });
  return { url: `http://127.0.0.1:${bound.port}/`, stop: () => server.dispose() };
}
