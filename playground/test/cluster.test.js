// A dump beside the editor, or in it, gives the answer of `slicegate plan --context DUMP`.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { dumps } from "../scripts/paths.js";
import { insert, settled } from "./browser.js";
import {
  check,
  editorText,
  load,
  onPage,
  openFile,
  PHONE,
  picker,
  press,
  verdict,
} from "./page.js";
import { cases, edited, example, runSlicegate, slicegateJson } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

const folder = mkdtempSync(join(tmpdir(), "slicegate-"));
after(() => rmSync(folder, { recursive: true }));

const SHAPE = {
  "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice",
  "cloud.google.com/gke-tpu-topology": "4x4",
};
const containers = [{ name: "main", image: "a", resources: { limits: { "google.com/tpu": 4 } } }];
const workload = runSlicegate([
  "new",
  "jobset",
  "--accelerator=tpu-v6e-slice",
  "--chips=16",
]).stdout;

/** @type {(name: string, pool?: string, more?: object) => object} */
const node = (name, pool, more) => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: { name, uid: name, labels: { ...SHAPE, "cloud.google.com/gke-nodepool": pool } },
  status: { allocatable: { "google.com/tpu": 4 } },
  ...more,
});
/** @type {(name: string, size?: number) => object[]} */
const pool = (name, size = 4) =>
  Array.from({ length: size }, (_, at) => node(`${name}-${at}`, name));
/** @type {(name: string, nodeName: string, labels?: object) => object} */
const pod = (name, nodeName, labels) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, uid: name, labels },
  spec: { nodeName, nodeSelector: SHAPE, containers },
  status: { phase: "Running" },
});
/** @type {(...objects: object[]) => string} */
const dumpOf = (...objects) => objects.map((each) => `${JSON.stringify(each)}\n`).join("---\n");

/** @type {(page: Page, dump: string) => Promise<void>} */
async function drop(page, dump) {
  const name = `dump-${await page.locator("#cluster option").count()}.yaml`;
  await openFile(page, name, Buffer.from(dump));
  await page.locator("#cluster :checked", { hasText: name }).waitFor({ state: "attached" });
  await settled(page);
}

/**
 * The page must show what the command line finds, and no other workload.
 * @type {(page: Page, dump: string, text: string, name?: string) => Promise<void>}
 */
async function assertAsCommandLine(page, dump, text, name) {
  const file = join(folder, "dump.yaml");
  writeFileSync(file, dump);
  const entries = slicegateJson(["plan", "--context", file], text);
  const workloads = entries.filter(({ kind }) => kind === "JobSet");
  const headings = await page.locator(".resource:has(.slice) h2").allInnerTexts();
  assert.deepEqual(
    headings,
    workloads.map((it) => `JobSet ${it.namespace}/${it.name}`),
    name,
  );
  /** @param {string} severities */
  const shown = (severities) =>
    page.locator(`.finding:is(${severities}) > p:first-of-type`).allTextContents();
  const problems = entries.flatMap(({ findings }) => findings.map(({ problem }) => problem));
  assert.deepEqual((await shown(".error, .warning")).sort(), problems.sort(), name);
  const { stdout } = runSlicegate(["plan", "--context", file, "-"], text);
  assert.deepEqual(
    await shown(".note"),
    stdout.match(/The cluster has room for (?!only).*\./g) ?? [],
    name,
  );
}

/**
 * With the dump in its own place, then above the workload in the editor, then below it.
 * @type {(name: string, dump: string, expected: RegExp, text?: string) => void}
 */
function fitting(name, dump, expected, text = workload) {
  onPage(name, async (page) => {
    await drop(page, dump);
    assert.equal(await editorText(page), "");
    for (const written of [text, `${dump}---\n${text}`, `${text}---\n${dump}`]) {
      await check(page, written);
      await press(page, "Plan");
      await settled(page);
      assert.match(await verdict(page), expected);
      await assertAsCommandLine(page, dump, text);
    }
  });
}

const NO_ROOM = /^Admitted, but no room 1 slice · 4 hosts · 16 chips · 1 warning$/;
const ROOM = /^Admitted The cluster has room · 1 slice · 4 hosts · 16 chips$/;
// A Ray worker without its group is denied.
const wrongLabels = {
  "ray.io/is-ray-node": "yes",
  "ray.io/node-type": "worker",
  "ray.io/cluster": "old",
};
const wrongPods = [0, 1, 2, 3].map((at) => pod(`old-${at}`, `a-${at}`, wrongLabels));
const wrongJob = {
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name: "old", uid: "old" },
  spec: {
    parallelism: 3,
    completions: 3,
    completionMode: "Indexed",
    template: {
      spec: { nodeSelector: { ...SHAPE, "cloud.google.com/gke-tpu-topology": "4X4" }, containers },
    },
  },
};

onPage("the wrong objects of these dumps would be denied if they were new", async (page) => {
  for (const object of [{ ...wrongPods[0], status: undefined }, wrongJob]) {
    await check(page, dumpOf(object));
    assert.match(await verdict(page), /^Denied/);
  }
});

fitting(
  "a pool is full, though its pods would be denied",
  dumpOf(...pool("a"), ...wrongPods),
  NO_ROOM,
);
fitting("a dump's own workloads are not planned", example("half-taken-pool.yaml"), NO_ROOM);
fitting("an old, wrong Job denies nothing", dumpOf(wrongJob, ...pool("a")), ROOM);
fitting(
  "among 64 nodes and 40 pods, the answer comes first",
  dumpOf(
    ...[..."abcdefghijklmnop"].flatMap((name) => pool(name)),
    ...Array.from({ length: 40 }, (_, at) => pod(`p${at}`, `${"abcdefghij"[at >> 2]}-${at % 4}`)),
  ),
  ROOM,
);
fitting(
  "without nodes, fit is not checked",
  dumpOf(pod("p", "a-0")),
  /Fit was not checked, as the cluster has no nodes/,
);
fitting(
  "two new workloads are not both promised one pool",
  dumpOf(...pool("a")),
  /^Admitted, but no room 2 slices .* 1 warning$/,
  `${workload}---\n${edited(workload, ["name: train", "name: second"])}`,
);

onPage("every dump gives the plan that the command line gives", async (page) => {
  await check(page, workload);
  for (const [name, dump] of Object.entries({ ...dumps(), ...cases() })) {
    await page.locator("#dump").setInputFiles({ name, mimeType: "", buffer: Buffer.from(dump) });
    await page
      .locator("#cluster :checked", { hasText: name.replace(/.*\//, "") })
      .waitFor({ state: "attached" });
    await press(page, "Plan");
    await settled(page);
    await assertAsCommandLine(page, dump, workload, name);
  }
});

onPage("a workload that is pasted next to a dump does not overwrite it", async (page) => {
  const dump = example("half-taken-pool.yaml");
  for (const [place, expected] of /** @type {const} */ ([
    ["End", `${dump}---\n${workload}`],
    ["Home", `${workload}---\n${dump}`],
  ])) {
    await check(page, dump);
    await page.keyboard.press(`ControlOrMeta+${place}`);
    await insert(page, workload);
    await press(page, "Plan");
    await settled(page);
    assert.match(await verdict(page), NO_ROOM);
    assert.equal(await editorText(page), expected);
  }
});

onPage(
  "the cluster and the view outlast a reload, and the editor keeps its draft",
  async (page) => {
    await check(page, workload);
    await drop(page, dumpOf(...pool("a")));
    await load(page);
    assert.match(await verdict(page), /^Doctor/);
    assert.equal(await editorText(page), workload);
    await check(page, `${workload}# edited\n`);
    assert.match(await verdict(page), ROOM);

    await press(page, "Edit");
    await check(page, dumpOf(...pool("a", 3)));
    await press(page, "Plan");
    await load(page);
    assert.match(await verdict(page), /^Nothing to plan/);
    await picker(page).selectOption({
      label: await picker(page).getByText("Draft: train").innerText(),
    });
    await settled(page);
    assert.match(await verdict(page), NO_ROOM);
    await page.getByLabel("Cluster", { exact: true }).selectOption("None");
    await settled(page);
    assert.equal(await verdict(page), "Admitted 1 slice · 4 hosts · 16 chips");
  },
);

onPage(
  "a dump in the editor moves to its place, and a broken one gives no answer",
  async (page) => {
    await check(page, `${dumpOf(...pool("a"))}---\na: b: c\n`);
    await press(page, "Use it as the cluster");
    await page.getByText("Line 9 of the dump").waitFor();
    await check(page, workload);
    assert.match(await verdict(page), /^Not checked The cluster cannot be read\. cluster:9:/);
  },
);

for (const [device, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  const body = async (/** @type {Page} */ page) => {
    const dump = dumpOf(...pool("a", 16), ...pool("b", 16), pod("mine", "a-2"));
    const withoutFirst = dump.slice(dump.indexOf("---\n") + 4);
    const detail = page.getByText("a-2 · 4 chips · pod default/mine");
    await check(page, dump);
    await page
      .getByRole("option", { name: /a-2/ })
      .evaluate((tile) => tile.scrollIntoView({ block: "center" }));
    await page.getByRole("option", { name: /a-2/ }).click();
    const isSeen = await detail.evaluate((text) => {
      const { x, y } = text.getBoundingClientRect();
      return document.elementFromPoint(x + 5, y + 5) === text;
    });
    assert.ok(isSeen);
    for (const text of [dump.replaceAll('"a-0"', '"a-99"'), withoutFirst]) {
      await check(page, text);
      assert.match(await page.getByRole("option", { selected: true }).last().innerText(), /a-2$/);
      await detail.waitFor();
    }
  };
  onPage(`on a ${device}, the chosen node stays chosen, with its pods in view`, body, options);
}

onPage("a node shows all that is the matter with it, and a card has a title", async (page) => {
  const down = {
    spec: { unschedulable: true },
    status: {
      allocatable: { "google.com/tpu": 4 },
      conditions: [{ type: "Ready", status: "False" }],
    },
  };
  const nodes = [
    node("bare", "a", { status: { allocatable: { cpu: 1 } } }),
    node("down", "a", down),
    node("two", "a"),
    node("stray"),
  ];
  await check(page, dumpOf(...nodes, pod("p", "two"), pod("q", "two"), pod("r", "down")));
  const tiles = await page.locator(".pool .host").allInnerTexts();
  assert.deepEqual(
    tiles.map((text) => text.trim().replaceAll(/\s+/g, " ")),
    ["free stray", "no chips bare", "1 r not ready, cordoned down", "2 3 shared two"],
  );
  assert.equal(await page.locator(".host.free").count(), 1);
  assert.deepEqual(await page.locator("figcaption strong").allInnerTexts(), [
    "Nodes without a pool",
    "a",
  ]);
});
