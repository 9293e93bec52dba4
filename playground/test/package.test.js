// The package in Node, against the real binary.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { load } from "slicegate";
import { dumps, examples, repository } from "../scripts/paths.js";
import { cases, edited, example, runSlicegate, slicegateJson } from "./support.js";

const slicegate = await load();
const cluster = example("ray-cluster.yaml");
const WORKER = "            - name: ray-worker\n";
const OWN_VARIABLE = "              env: [{name: TPU_NAME, value: mine}]\n";

const manifests = {
  ...examples(),
  ...cases(),
  "a warning": edited(cluster, ["tpu-v6e-slice", "tpu-v9-slice"]),
  "a variable of the user's": edited(cluster, [WORKER, WORKER + OWN_VARIABLE]),
  "a namespace": edited(cluster, ["  name: train", "  name: train\n  namespace: ml"]),
  "no TPUs": edited(cluster, ["google.com/tpu: 4", "example.com/disk: 4"]),
  "a misspelled field": edited(cluster, ["replicas: 1", "replica: 1"]),
  "several objects": Object.values(examples()).join("---\n"),
};

for (const [name, manifest] of Object.entries(manifests)) {
  test(`agrees with plan and run: ${name}`, () => {
    const ran = slicegateJson(["run"], manifest);
    const plan = slicegate.plan(manifest, { source: ran[0]?.source });
    assert.deepEqual(plan.entries(), slicegateJson(["plan"], manifest));
    assert.deepEqual(
      plan.report.resources.map(({ id, allowed }) => ({ allowed, object: plan.object(id) })),
      ran.map(({ allowed, object }) => ({ allowed, object })),
    );
    assert.notEqual(ran.length, 0);
  });
}

for (const [name, dump] of Object.entries({ ...dumps(), ...cases() })) {
  if (!slicegate.isDump(dump)) continue;
  test(`agrees with doctor: ${name}`, () => {
    const { summary, unreadable, ...report } = slicegate.doctor(dump);
    assert.deepEqual(report, JSON.parse(runSlicegate(["doctor", "-o", "report"], dump).stdout));
    assert.equal(runSlicegate(["doctor"], dump).stdout.trim().split("\n").at(-1), summary);
    assert.deepEqual(unreadable, []);
  });
}

test("agrees with plan on a dump and a workload", () => {
  const text = `${example("half-taken-pool.yaml")}---\n${cluster}`;
  const expected = slicegateJson(["plan"], text);
  const plan = slicegate.plan(text, { source: expected[0]?.source, dumpIsContext: true });
  assert.deepEqual(plan.entries(), expected);
  assert.deepEqual(
    plan.report.resources.map(({ fits }) => fits),
    [false],
  );
});

test("agrees with shapes and new", () => {
  const { kinds, shapes } = slicegate.catalog();
  assert.deepEqual(shapes, JSON.parse(runSlicegate(["shapes", "-o", "json"]).stdout));
  assert.equal(kinds.length, 6);
  for (const kind of kinds) {
    const { stdout } = runSlicegate(["new", kind, "--accelerator", "tpu7x", "--chips", "4"]);
    assert.equal(slicegate.scaffold({ kind, accelerator: "tpu7x", chips: 4 }).yaml, stdout);
  }
  const extras = { queue: "q", spot: true, image: "a", namespace: "ml", command: ["run", "it"] };
  const { stdout } = runSlicegate(
    "new job --accelerator v6e-16 --queue q --spot --image a -n ml -- run it".split(" "),
  );
  assert.equal(slicegate.scaffold({ kind: "job", accelerator: "v6e-16", ...extras }).yaml, stdout);
  const order = { kind: "job", accelerator: "tpu7x" };
  assert.throws(() => slicegate.scaffold(order), /either chips or a topology/);
  assert.throws(() => slicegate.scaffold({ ...order, kind: "pod", chips: 4 }), /no kind "pod"/);
});

test("a mend changes its own object, behind one that cannot be read", () => {
  const broken = example("broken/misspelled-topology.yaml");
  const before = `a: b: c\n---\n${broken}---\n`;
  const plan = slicegate.plan(before + broken);
  const index = plan.report.findings.findLastIndex(({ mend }) => mend);
  assert.equal(plan.mend(index), before + edited(broken, ["topology: 4X4", "topology: 4x4"]));
  assert.throws(() => plan.mend(0), /Finding 0 has no mend/);
  assert.throws(() => slicegate.explain("host-cont"), /Did you mean host-count\?/);
});

test("every built-in policy is linked", () => {
  const folder = join(repository, "policies");
  const names = readdirSync(folder).filter((name) =>
    existsSync(join(folder, name, "metadata.yml")),
  );
  const planning = () => slicegate.plan(cluster, { settings: { unknown: {} } });
  assert.throws(planning, { message: new RegExp(`none of ${names.sort().join(", ")}\\.$`) });
});

test("settings work as the binary's do", (context) => {
  const settings = { "job-key": { forceOnDemand: true } };
  const folder = mkdtempSync(join(tmpdir(), "slicegate-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "settings.json");
  writeFileSync(file, JSON.stringify(settings));
  const job = example("jobset-job.yaml");
  const [expected] = slicegateJson(["run", "--settings", file], job);
  assert.deepEqual(slicegate.plan(job, { settings }).object(0), expected?.object);
  assert.notDeepEqual(slicegate.plan(job).object(0), expected?.object);
});

test("a host leads to its own pod, behind any other object", () => {
  const plan = slicegate.plan(`${cluster}---\n${example("multislice.yaml")}`);
  const host = plan.report.resources[1]?.slices[1]?.hosts[2];
  assert.ok(host);
  assert.deepEqual(host.workerIds, ["2"]);
  const { before, after } = plan.change(host.pod);
  assert.match(after, /hostname: tpu-1-2\n/);
  assert.doesNotMatch(before, /TPU_WORKER_ID/);
  assert.throws(() => plan.change(14), /Nothing has the ID 14/);
});

test("a finding has its policy, its fix and its place", () => {
  const manifest = example("broken/wrong-host-count.yaml");
  const [finding, ...others] = slicegate.plan(manifest).report.findings;
  assert.deepEqual([finding?.severity, finding?.policy, others], ["error", "ray-topology", []]);
  assert.match(finding?.fix ?? "", /Set numOfHosts: 4/);
  assert.match(manifest.split("\n")[(finding?.start.line ?? 0) - 1] ?? "", /numOfHosts: 2/);
});

test("a broken document is a finding, and the next is still planned", () => {
  const { findings, resources } = slicegate.plan(`a: b\nkind: c: d\n---\n${cluster}`).report;
  assert.deepEqual(
    findings.map(({ severity, start }) => [severity, start.line]),
    [["error", 2]],
  );
  assert.equal(resources[0]?.slices[0]?.hosts.length, 4);
});

test("nesting near and past the limit does not overflow the stack", () => {
  /** @param {number} depth */
  const nested = (depth) => `${cluster}x: ${"[".repeat(depth)}${"]".repeat(depth)}`;
  assert.match(slicegate.plan(nested(120)).change(0).after, /"?kind"?: ?"?RayCluster/);
  assert.match(slicegate.plan(nested(100_000)).report.findings[0]?.problem ?? "", /128/);
});

test("bytes are decoded, and what is no text is refused", () => {
  const windows = Buffer.from(`\ufeff${cluster.replaceAll("\n", "\r\n")}`, "utf16le");
  assert.deepEqual(slicegate.plan(windows).entries(), slicegate.plan(cluster).entries());
  assert.equal(slicegate.decode("a.yaml", windows), cluster);
  assert.throws(() => slicegate.decode("a.gz", gzipSync(cluster)), /a.gz: The file is compressed/);
  // @ts-expect-error: an object is not a manifest's text.
  assert.throws(() => slicegate.plan({ kind: "RayCluster" }), /as a string or a Uint8Array/);
});

test("faulty options throw with the cause", () => {
  /** @param {object} options */
  const planning = (options) => () => slicegate.plan(cluster, options);
  assert.throws(planning({ setings: {} }), /unknown field `setings`/);
  assert.throws(planning({ settings: { tpu: {} } }), /"tpu", which is none of job-key/);
  assert.throws(planning({ settings: { "tpu-pod": { a: 1 } } }), /of tpu-pod are not valid/);
});
