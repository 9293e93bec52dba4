// The user keeps their place in the results, and the verdict says no more than was checked.

import assert from "node:assert/strict";
import { test } from "node:test";
import { settled } from "./browser.js";
import {
  broken,
  check,
  cluster,
  hosts,
  onPage,
  openFile,
  PHONE,
  press,
  site,
  verdict,
  withReplicas,
} from "./page.js";
import { edited, example } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

const multislice = example("multislice.yaml");
/** @type {(namespace: string) => string} */
const clusterIn = (namespace) =>
  edited(cluster, ["  name: train", `  name: train\n  namespace: ${namespace}`]);
/** @type {(page: Page, name: string) => Promise<void>} */
const diffOf = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();

onPage("a host stays chosen among namesakes, whatever comes before it", async (page) => {
  const [first, second] = [clusterIn("red"), clusterIn("blue")];
  await check(page, `${first}---\n${second}`);
  assert.deepEqual(await page.locator(".resource h2").allInnerTexts(), [
    "RayCluster red/train",
    "RayCluster blue/train",
  ]);
  await hosts(page).nth(6).click();
  await diffOf(page, "Host 2 of slice tpu-0 in RayCluster blue/train");

  const marked = edited(second, ["groupName: tpu", "groupName: tpx"]);
  await check(page, `${first}---\n${marked}`);
  await diffOf(page, "Host 2 of slice tpx-0 in RayCluster blue/train");
  for (const before of ["a: b: c\n", `${multislice}---\n${first}`]) {
    await check(page, `${before}---\n${second}`);
    await diffOf(page, "Host 2 of slice tpu-0 in RayCluster blue/train");
    assert.equal(
      await page.locator(".resource").last().getByRole("option", { selected: true }).count(),
      1,
    );
  }
  // While its own workload cannot be read, no other stands in for it.
  await check(page, `${first}---\na: b: c\n`);
  assert.equal(await page.locator("#change").count(), 0);
});

onPage("the choice, the paging and unfolded lines outlast half-typed text", async (page) => {
  await check(page, withReplicas(cluster, 70));
  await press(page, "Show more (38 left)");
  await hosts(page).nth(7).click();
  await diffOf(page, "Host 3 of slice tpu-1 in RayCluster default/train");
  await page.locator(".fold").first().click();
  await page.locator("#results").evaluate(async (results) => {
    results.scrollTop = 300;
    await new Promise((resolve) => results.addEventListener("scrollend", resolve));
  });

  const named = (/** @type {string} */ name) =>
    edited(withReplicas(cluster, 66), ["groupName: tpu", `groupName: ${name}`]);
  for (const text of [withReplicas(cluster, 1), named('"'), named(""), named("v6")]) {
    await check(page, text);
  }
  await diffOf(page, "Host 3 of slice v6-1 in RayCluster default/train");
  assert.equal(await page.locator(".slice").count(), 64);
  await page.locator(".diff").getByText("kind: Pod").waitFor();
  assert.equal(await page.locator("#results").evaluate(({ scrollTop }) => scrollTop), 300);
});

onPage("a click and the focus outlast a check", async (page) => {
  const tile = hosts(page).nth(5);
  await tile.hover();
  await page.mouse.down();
  await check(page, `${multislice}# one\n`);
  await page.mouse.up();
  await diffOf(page, "Host 1 of slice tpu-1 in RayCluster default/pretrain");

  // This timer is due before the page's own, so the check cannot have ended.
  const wasBusy = await hosts(page)
    .nth(2)
    .evaluate(async (/** @type {HTMLElement} */ host) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", "# two\n");
      document
        .querySelector(".cm-content")
        ?.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
      await new Promise((resolve) => setTimeout(resolve));
      host.click();
      return document.getElementById("results")?.ariaBusy;
    });
  assert.equal(wasBusy, "true");
  await settled(page);
  await diffOf(page, "Host 2 of slice tpu-0 in RayCluster default/pretrain");
  assert.match(await page.locator(":focus[aria-selected=true]").innerText(), /tpu-0-2/);
});

onPage("the headline counts what was not checked", async (page) => {
  const other = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n";
  await check(page, `${cluster}---\n${other}`);
  assert.equal(await verdict(page), "1 admitted, 1 not checked 1 slice · 4 hosts · 16 chips");
  assert.notEqual(await page.locator("#verdict").getAttribute("data-state"), "admitted");
  await check(page, `${broken}---\n${other}`);
  assert.equal(await verdict(page), "Denied 1 error to mend · 1 not checked");
});

for (const [device, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  const body = async (/** @type {Page} */ page) => {
    const many = ["a", "b", "c", "d", "e"].map(clusterIn).join("---\n");
    await check(page, many);
    await hosts(page).last().click();
    await page.locator(".diff ins").last().scrollIntoViewIfNeeded();
    const scrollers = await page
      .locator("#results *")
      .evaluateAll(
        (all) => all.filter((each) => /auto|scroll/.test(getComputedStyle(each).overflowY)).length,
      );
    assert.equal(scrollers, 0);
    const isInView = () =>
      page.getByRole("status").evaluate((status) => {
        const { x, y } = status.getBoundingClientRect();
        return status.contains(document.elementFromPoint(x + 5, y + 5));
      });
    assert.ok(await isInView());
    await check(page, `${broken}---\n${many}`);
    await hosts(page).last().scrollIntoViewIfNeeded();
    assert.match(await verdict(page), /^Denied/);
    assert.ok(await isInView());
    await press(page, "Findings");
    const box = await page.locator(".finding").first().boundingBox();
    assert.ok(box && box.y > 0 && box.y < 200, `the finding is at ${box?.y}`);
  };
  onPage(`on a ${device}, the verdict stays in view and no box hides results`, body, options);
}

onPage("a long hostname shows its end", async (page) => {
  await check(page, edited(multislice, ["groupName: tpu", "groupName: tpu-v6e-workergroup"]));
  const seen = await page.locator(".host code").evaluateAll((names) =>
    names.map((name) => {
      const text = /** @type {Text} */ (name.firstChild?.firstChild);
      const { left, right } = name.getBoundingClientRect();
      const isSeen = (/** @type {number} */ at) => {
        const range = new Range();
        range.setStart(text, at);
        range.setEnd(text, at + 1);
        const box = range.getBoundingClientRect();
        return box.left >= left && box.right <= right + 1;
      };
      return [...text.data].filter((_, at) => isSeen(at)).join("");
    }),
  );
  assert.equal(new Set(seen).size, 8);
  assert.match(seen[6] ?? "", /^[^t].*group-1-2$/);
});

onPage("a plan that is too large says so", async (page) => {
  await check(page, withReplicas(cluster, 100_000));
  assert.match(await verdict(page), /^Cannot be planned .*400000 pods, past its limit of 150000/);
  assert.match(await page.locator(".resource .heading").innerText(), /cannot be planned$/);
});

onPage("among several objects, a finding names its own, and a heading its result", async (page) => {
  await check(page, `${clusterIn("red")}---\n${broken}`);
  assert.match(
    await page.locator(".finding-head").innerText(),
    /RayCluster default\/train · host-count/,
  );
  assert.deepEqual(await page.locator(".resource .heading > span").allInnerTexts(), [
    "admitted",
    "denied",
  ]);
});

onPage(
  "on a phone, a mend's Undo is in view, and keeps the focus in the results",
  async (page) => {
    await check(page, `${edited(broken, ["numOfHosts: 2", "numOfHosts: 3"])}---\n${multislice}`);
    await press(page, "Findings");
    await page.getByRole("button", { name: /numOfHosts: 4/ }).tap();
    const isInView = await page.getByRole("button", { name: "Undo" }).evaluate((button) => {
      const { x, y } = button.getBoundingClientRect();
      return document.elementFromPoint(x + 5, y + 5) === button;
    });
    assert.ok(isInView);
    await press(page, "Undo");
    await page.getByRole("status").getByText("Denied").waitFor();
    assert.equal(await page.locator("#results:focus").count(), 1);
  },
  PHONE,
);

onPage("Close gives the focus back to what opened the diff", async (page) => {
  await press(page, "Close");
  assert.equal(await page.locator(".host:focus").count(), 1);
  await check(page, example("katib-trial.yaml"));
  await press(page, "Show changes");
  await press(page, "Close");
  assert.equal(await page.locator(":focus").innerText(), "Show changes");
});

test("once the policies have loaded, nothing says that they did not", async (context) => {
  const page = await site.newPage();
  context.after(() => page.context().close());
  await page.route("**/slicegate.wasm", (route) => route.abort("internetdisconnected"));
  await page.goto(site.url);
  await press(page, "New");
  await openFile(page, "a.yaml", Buffer.from(cluster));
  await page.getByText("did not load").nth(2).waitFor();
  await page.unroute("**/slicegate.wasm");
  await press(page, "Try again");
  await page.getByRole("button", { name: "Create" }).waitFor();
  await page.getByRole("status").getByText("Admitted").waitFor();
  assert.equal(await page.getByText("did not load").count(), 0);
});

test("a cut network is named, and a button tries again", async (context) => {
  const page = await site.newPage();
  context.after(() => page.context().close());
  await page.route("**/slicegate.wasm", (route) => route.abort("internetdisconnected"));
  await page.goto(site.url);
  await settled(page);
  assert.match(await verdict(page), /^Not checked The policies did not load, because the network/);
  await page.unroute("**/slicegate.wasm");
  await press(page, "Try again");
  await page.getByRole("status").getByText("Admitted").waitFor();

  await page.route("**/main.js", (route) => route.abort("internetdisconnected"));
  await page.reload();
  assert.match(await page.locator("main").innerText(), /network failed.*Reload the page/);
});
