// What users of a release have stored, and what their programs call. Never edit the stored texts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { load } from "slicegate";
import { repository } from "../scripts/paths.js";
import { settled } from "./browser.js";
import { editorText, onPage, picker, site } from "./page.js";

const TEXT = "# ünï 😀\napiVersion: v1\nkind: Namespace\nmetadata: {name: ml}\n";
const LINK =
  "#text=H4sIAAAAAAAAA1NWOLwn7_B6hQ_zZzRwJRZkhqUWFWfm51kplBlyZWfmpVgp-CXmphYXJCancuWmliSmJJYkWilU5yXmplop5ObUcgEAoaN2HEEAAAA";
const STORAGE = {
  "slicegate.draft.1-2": JSON.stringify({ name: "ml.yaml", content: TEXT, editedAt: 1e12 }),
  "slicegate.draft.3-4": '{"name":"mine.yml","content":"# a file\\n","editedAt":2,"isFile":true}',
  "slicegate.shown": "1-2",
};

onPage("a stored link opens", async (page) => {
  await page.goto("about:blank");
  await page.goto(site.url + LINK);
  await page.locator(".cm-content").getByText("kind: Namespace").waitFor();
  assert.equal(await editorText(page), TEXT);
});

onPage("stored drafts open, the last one shown first", async (page) => {
  await page.evaluate((stored) => {
    sessionStorage.clear();
    localStorage.clear();
    for (const [key, value] of Object.entries(stored)) localStorage.setItem(key, value);
  }, STORAGE);
  await page.reload();
  await settled(page);
  assert.equal(await editorText(page), TEXT);
  const label = await picker(page).getByText("mine.yml").innerText();
  await picker(page).selectOption({ label });
  assert.equal(await editorText(page), "# a file\n");
});

const slicegate = await load();
/** @param {string} name */
const given = (name) => readFileSync(join(repository, "wasm-tests/tests/release/given", name));

/** @type {(value: object | null | undefined, names: string) => void} */
function assertHas(value, names) {
  const lost = names.split(" ").filter((name) => !(name in (value ?? {})));
  assert.deepEqual(lost, []);
}

test("a plan of the package has the same calls and fields", () => {
  const options = { source: "a.yaml", settings: { "tpu-pod": { lookup: "fence" } } };
  const plan = slicegate.plan(given("examples/ray-cluster.yaml"), options);
  const [resource] = plan.report.resources;
  assertHas(resource, "id kind namespace name checked allowed changed slices otherPods deniedPods");
  const slice = resource?.slices[0];
  assertHas(slice, "name accelerator topology chips megascaleId hosts expected");
  const { pod = -1, hostname, chips, workerIds } = slice?.hosts[1] ?? {};
  assert.deepEqual([hostname, chips, workerIds], ["tpu-0-1.train-headless", 4, ["1"]]);
  assert.equal(plan.object(pod).kind, "Pod");
  assertHas(plan.change(pod), "before after");
  assert.deepEqual(
    plan.entries().map(({ source, kind }) => `${source} ${kind}`),
    ["a.yaml RayCluster", ...Array(4).fill("a.yaml Pod")],
  );
  plan.free();
});

test("a finding of the package has the same fields, and its mend", () => {
  const text = slicegate.read("a.yaml", given("examples/broken/misspelled-topology.yaml"));
  const plan = slicegate.plan(text);
  const [finding] = plan.report.findings;
  assertHas(finding, "code severity problem fix mend policy start end pods resource");
  assertHas(finding?.mend, "changes note");
  assertHas(finding?.start, "line column");
  assert.equal(finding?.code, "topology-spelling");
  assert.equal(plan.mend(0), text.replace("topology: 4X4", "topology: 4x4"));
  assert.match(slicegate.explain("topology-spelling"), /topology/);
});

test("the package reads a stored dump", () => {
  const dump = slicegate.decode("dump.json", given("dump.json"));
  assert.equal(slicegate.isDump(dump), true);
  const report = slicegate.doctor(dump);
  assertHas(report, "findings slices pools notes pods summary unreadable");
  const [finding] = report.findings;
  assertHas(finding, "code check namespace cluster workload slice pods message fix command ends");
  assert.equal(finding?.code, "pool-taken");
  assertHas(report.slices[0], "namespace workload name topology hosts pods running pools state");
  assertHas(report.pools[0]?.nodes[0], "name ready cordoned chips holders");
});

test("the package's catalog and scaffold take the same orders", () => {
  const { kinds, shapes } = slicegate.catalog();
  assertHas(shapes[0], "accelerator topology chips hosts chipsPerPod machineType");
  for (const kind of ["JobSet", "Job", "LeaderWorkerSet", "RayCluster", "RayJob"]) {
    assert.ok(kinds.includes(kind), kind);
  }
  const order = { kind: "jobset", accelerator: "tpu7x", chips: 16, slices: 2, name: "fit" };
  const [resource] = slicegate.plan(slicegate.scaffold(order).yaml).report.resources;
  assert.deepEqual([resource?.name, resource?.slices.map(({ chips }) => chips)], ["fit", [16, 16]]);
});
