import { serve } from "./server.js";

try {
  const { url } = await serve(process.argv[2] ? Number(process.argv[2]) : undefined);
  console.log(`The playground is at ${url}`);
} catch (error) {
  console.error(
    `The playground cannot be served: ${error instanceof Error ? error.message : error}`,
  );
  process.exit(1);
}
