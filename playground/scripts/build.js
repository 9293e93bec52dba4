// Builds the Wasm file, the package in js/dist, and the page in dist.

import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { dumps, examples, playground, repository, target } from "./paths.js";

const WASM_TARGET = "wasm32-unknown-unknown";

/** The download may have 1.5 MiB. So all is built for size, but less so what runs for each pod. */
const PER_POD = [
  "serde_json",
  "slicegate-kit",
  "slicegate-pipeline",
  "slicegate-playground",
  "tpu-pod",
];
/** Cargo.toml gives these a level of their own, which is meant for the modules. */
const PER_WORKLOAD = ["slicegate-rules", "workload-topology"];
const OPTIMIZATION = [
  'profile.policy.opt-level="z"',
  ...PER_WORKLOAD.map((name) => `profile.policy.package.${name}.opt-level="z"`),
  ...PER_POD.map((name) => `profile.policy.package.${name}.opt-level="s"`),
].flatMap((setting) => ["--config", setting]);

/** @type {(program: string, args: string[], variables?: Record<string, string>) => void} */
function run(program, args, variables = {}) {
  try {
    execFileSync(program, args, {
      cwd: repository,
      stdio: "inherit",
      env: { ...process.env, ...variables },
    });
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exit(1);
  }
}

function buildBindings() {
  const folder = join(target, "playground");
  // The flag keeps the builder's home folder out of a file that may be published.
  run(
    "cargo",
    [
      ...["rustc", "--locked", "--package", "slicegate-playground", "--crate-type", "cdylib"],
      ...["--profile", "policy", "--target", WASM_TARGET, "--target-dir", folder],
      ...OPTIMIZATION,
      // wasm-bindgen reads sections that the profile would strip, and then drops the names itself.
      ...["--", "-Cstrip=debuginfo"],
    ],
    { CARGO_ENCODED_RUSTFLAGS: `--remap-path-prefix=${homedir()}=~` },
  );
  run("cargo", [
    ...["run", "--locked", "--quiet", "--manifest-path", join(playground, "bindgen/Cargo.toml")],
    ...["--target-dir", folder, "--"],
    join(folder, WASM_TARGET, "policy/slicegate_playground.wasm"),
    join(playground, "js/generated"),
  ]);
}

async function buildPackage() {
  emptyFolder("js/dist");
  await build({ entryPoints: ["js/src/index.ts"], outdir: "js/dist", bundle: true, format: "esm" });
  copyFileSync("js/generated/slicegate_bg.wasm", "js/dist/slicegate.wasm");
  run(join(playground, "node_modules/.bin/tsc"), ["--project", join(playground, "js")]);
}

async function buildPage() {
  emptyFolder("dist");
  const options = /** @type {const} */ ({ bundle: true, minify: true, format: "esm" });
  const worker = await build({ ...options, entryPoints: ["web/checking/worker.ts"], write: false });
  await build({
    ...options,
    entryPoints: ["web/main.tsx", "web/style.css"],
    outdir: "dist",
    define: {
      // The page does not run job-key or slice-selector, the policies that look at a JobSet's Job.
      EXAMPLES: JSON.stringify({ ...examples(), "jobset-job.yaml": undefined }),
      DUMPS: JSON.stringify(dumps()),
      WORKER_SOURCE: JSON.stringify(worker.outputFiles[0]?.text),
    },
  });
  cpSync("web/static", "dist", { recursive: true });
  copyFileSync("js/dist/slicegate.wasm", "dist/slicegate.wasm");
}

/** @param {string} folder */
function emptyFolder(folder) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
}

if (!process.argv.includes("--skip-rust")) buildBindings();
await buildPackage();
await buildPage();
