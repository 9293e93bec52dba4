// Starting a workload, mending it, and finding out why one is stuck.

import assert from "node:assert/strict";
import { settled } from "./browser.js";
import {
  broken,
  check,
  cluster,
  editorText,
  hosts,
  onPage,
  picker,
  press,
  verdict,
} from "./page.js";
import { edited, example, runSlicegate } from "./support.js";

// Two hosts would be a whole slice of 2x4, so only this count has one answer.
const threeHosts = edited(broken, ["numOfHosts: 2", "numOfHosts: 3"]);
const dump = example("half-taken-pool.yaml");

onPage("each kind starts from an accelerator and a number of chips, and is drawn", async (page) => {
  for (const kind of ["JobSet", "Job", "LeaderWorkerSet", "RayCluster", "RayJob"]) {
    await press(page, "New");
    await page.getByLabel("Kind").selectOption(kind);
    await page.getByLabel("Accelerator").selectOption("tpu7x");
    await page.getByLabel("Chips in a slice").fill("32");
    await page.getByLabel("Chips in a slice").press("Enter");
    await page.getByRole("heading", { name: `${kind} default/train`, exact: true }).waitFor();
    assert.match(await verdict(page), /dmitted.* 1 slice · 8 hosts · 32 chips$/, kind);
    assert.deepEqual(await hosts(page).locator("b").allInnerTexts(), [..."01234567"], kind);
    const { stdout } = runSlicegate(["new", kind, "--accelerator", "tpu7x", "--chips", "32"]);
    assert.equal(await editorText(page), stdout);
  }
});

onPage("a size that does not exist gets the nearest, and a layout can be chosen", async (page) => {
  await press(page, "New");
  await page.getByLabel("Chips in a slice").fill("12");
  await press(page, "Create");
  await page.getByRole("alert").getByText("The nearest sizes are 8 and 16.").waitFor();
  await page.getByLabel("Chips in a slice").fill("8");
  await page.getByLabel("Topology").selectOption({ label: "2x4, 2 hosts" });
  await page.getByLabel("Slices", { exact: true }).fill("3");
  await press(page, "Create");
  await page.getByRole("status").getByText("3 slices · 6 hosts · 24 chips").waitFor();
  assert.match(await page.locator("figcaption").first().innerText(), /IDs expected from GKE/);
  await hosts(page).nth(3).click();
  await page.getByRole("heading", { name: /^Host 1 of slice .*-1 in JobSet/ }).waitFor();
  await page.locator(".fold").first().click();
  assert.match(await page.locator(".diff").innerText(), /hostname: train-workers-1-1$/m);
});

onPage("a finding is explained, and a button mends it", async (page) => {
  await check(page, threeHosts);
  await press(page, "Explain");
  const explanation = await page.locator(".explanation").innerText();
  const [summary] = runSlicegate(["explain", "host-count"]).stdout.match(/^[A-Z].*\.$/m) ?? [];
  assert.ok(summary && explanation.includes(summary), summary);
  assert.match(explanation, /Wrong:.*numOfHosts: 2.*Right:.*numOfHosts: 4/s);

  const totals = "from 3 pods with 12 chips in 1 slice to 4 pods with 16 chips in 1 slice";
  assert.equal(
    await page.locator(".resize").innerText(),
    `The button resizes the workload ${totals}.`,
  );
  await press(page, "Resize: set numOfHosts: 4");
  await page.getByRole("status").getByText("Admitted").waitFor();
  assert.match(await page.locator(".notice").innerText(), /16 chips/);
  await press(page, "Undo");
  await page.getByRole("status").getByText("Denied").waitFor();
  assert.equal(await editorText(page), threeHosts);
  await press(page, "Resize: set numOfHosts: 4");
  await page.getByRole("status").getByText("Admitted").waitFor();
  assert.equal(await editorText(page), edited(broken, ["numOfHosts: 2", "numOfHosts: 4"]));
});

onPage("a mend that keeps the size says no more, and none drops a sweep's work", async (page) => {
  await check(page, example("broken/misspelled-topology.yaml"));
  await page.getByRole("button", { name: /^Set .*4x4$/ }).waitFor();
  assert.equal(await page.locator(".resize").count(), 0);
  const { stdout: job } = runSlicegate(["new", "job", "--accelerator=tpu-v6e-slice", "--chips=16"]);
  await check(page, edited(job, ["completions: 4", "completions: 100"]));
  assert.match(await page.locator("#findings").innerText(), /completions/);
  assert.equal(await page.getByRole("button", { name: /completions/ }).count(), 0);
});

onPage("where fix would leave the text alone, there is its reason and no button", async (page) => {
  await check(page, edited(broken, ["numOfHosts: 2", "numOfHosts: &n 3\n      priority: *n"]));
  assert.match(await page.locator("#findings").innerText(), /An alias shares the value/);
  assert.equal(await page.getByRole("button", { name: /^(Resize: s|S)et / }).count(), 0);
});

onPage("a dump gets doctor's findings, and a picture of who holds each node", async (page) => {
  await picker(page).selectOption("half-taken-pool.yaml");
  await settled(page);
  const [fault] = JSON.parse(runSlicegate(["doctor", "-o", "json"], dump).stdout);
  assert.match(await verdict(page), /^Doctor 1 fault in/);
  assert.ok((await page.locator("#findings").innerText()).includes(fault.message));
  const pool = page.getByRole("figure").filter({ hasText: "pool-b" });
  const holders = await pool.locator(".legend span").allInnerTexts();
  assert.match(holders.join("\n"), /^Job ml\/finetune.*: 2 nodes\nPod research\/notebook-1/);
  await pool.getByRole("option").first().press("End");
  await pool.getByText("b-3 · 4 chips · pod research/notebook-2").waitFor();

  await check(page, `${dump}---\n${cluster}`);
  await press(page, "Plan");
  await page.getByRole("heading", { name: "RayCluster default/train", exact: true }).waitFor();
  await press(page, "Doctor");
  await check(page, `${dump}---\na: b: c\n`);
  assert.match(await verdict(page), /^Cannot be read 1 document of the dump/);
});

onPage("doctor's warnings, and what each slice holds and rests on, are shown", async (page) => {
  const risky = dump.replaceAll("tpu-v6e-slice", "tpu-v9-slice");
  await check(page, risky);
  /** @type {import("slicegate").Diagnosis} */
  const { warnings, slices } = JSON.parse(runSlicegate(["doctor", "-o", "report"], risky).stdout);
  const shown = await page.locator(".finding.warning > p:first-of-type").allTextContents();
  assert.deepEqual(
    shown,
    warnings.map(({ message }) => message),
  );
  assert.notEqual(shown.length, 0);
  const seen = slices.find(({ name }) => name === "pretrain")?.seen;
  const row = await page.locator(".states li", { hasText: "pretrain" }).innerText();
  assert.ok(seen && row.includes(`holds 16 chips · ${seen}`), row);
  assert.match(await verdict(page), /Held by stuck slices: 8 chips/);
});

onPage("a dump's text stays text", async (page) => {
  const markup = "<img src=x onerror=alert(1)>";
  await check(page, dump.replaceAll(/: (pool-b|notebook-1)/g, `: "${markup}"`));
  assert.ok((await page.locator("#findings").innerText()).includes(markup));
  assert.ok((await page.locator("figcaption").allInnerTexts()).join().includes(markup));
  assert.equal(await page.locator("#results img").count(), 0);
});
