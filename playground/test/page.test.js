// The built page in Chromium.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import axe from "axe-core";
import { examples, playground } from "../scripts/paths.js";
import { paste, settled } from "./browser.js";
import {
  broken,
  check,
  cluster,
  hosts,
  onPage,
  press,
  site,
  verdict,
  withReplicas,
} from "./page.js";
import {
  cases,
  edited,
  example,
  LARGEST_SLICE,
  PATIENCE_MS,
  runSlicegate,
  slicegateJson,
} from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

onPage("paste a broken cluster, see the message, mend it and see 4 hosts", async (page) => {
  await check(page, broken);
  assert.equal(await verdict(page), "Denied 1 error to mend");
  assert.match(
    await page.locator("#findings").innerText(),
    /numOfHosts is 2, but group "tpu" needs 4/,
  );
  assert.equal(await hosts(page).count(), 0);
  const line = broken.split("\n").indexOf("      numOfHosts: 2") + 1;
  await page.getByRole("button", { name: `Line ${line}` }).click();
  const marked = page.locator(".cm-line", { has: page.locator(".cm-lintRange-error") });
  assert.equal((await marked.innerText()).trim(), "numOfHosts: 2");

  for (const key of ["End", "Backspace", "4"]) await page.keyboard.press(key);
  await page.getByRole("status").getByText("Admitted").waitFor();
  assert.equal(await verdict(page), "Admitted 1 slice · 4 hosts · 16 chips");
  assert.deepEqual(await hosts(page).locator("b").allInnerTexts(), ["0", "1", "2", "3"]);
  assert.equal(await page.locator(".chips i").count(), 16);
  assert.equal(await page.locator(".finding, .cm-lintRange").count(), 0);
});

onPage("a click on a host shows that pod's diff", async (page) => {
  await hosts(page).nth(6).click();
  await page.getByRole("heading", { name: "Host 2 of slice tpu-1" }).waitFor();
  const added = (await page.locator(".diff ins").allTextContents()).join("\n");
  assert.match(added, /name: TPU_WORKER_ID\n +value: "2"/);
  assert.match(added, /hostname: tpu-1-2/);
  assert.doesNotMatch(await page.locator(".diff").innerText(), /kind: Pod/);
  await page
    .getByRole("button", { name: /unchanged lines/ })
    .first()
    .click();
  assert.match(await page.locator(".diff").innerText(), /kind: Pod/);
});

onPage("every example shows the pods that the binary plans", async (page) => {
  for (const [name, text] of Object.entries(examples())) {
    if (name === "jobset-job.yaml") continue;
    await page.getByLabel("Example").selectOption(name);
    await settled(page);
    const planned = slicegateJson(["plan"], text);
    assert.match(
      await verdict(page),
      name.startsWith("broken/") ? /^Denied/ : /^(\d+ a|A)dmitted/,
      name,
    );
    assert.equal(
      await hosts(page).count(),
      planned.filter(({ kind }) => kind === "Pod").length,
      name,
    );
  }
});

onPage("every text shows the findings and the slices that the binary gives", async (page) => {
  for (const [name, text] of Object.entries({ ...examples(), ...cases() })) {
    await check(page, text);
    const isDump = (await page.locator(".views").count()) > 0;
    const { stdout } = runSlicegate([isDump ? "doctor" : "run", "-o", "json", "-"], text);
    /** @type {{message: string, findings?: {problem: string}[]}[]} */
    const entries = JSON.parse(stdout);
    const shown = await page.locator("#findings").textContent();
    for (const { message, findings = [{ problem: message }] } of entries) {
      for (const { problem } of findings)
        assert.ok(shown?.includes(problem), `${name}: ${problem}`);
    }
    if (isDump) continue;
    const planned = runSlicegate(["plan", "-"], text).stdout.matchAll(/^slice (\S+): (\d+) host/gm);
    const drawn = await page
      .locator(".slice")
      .evaluateAll((slices) =>
        slices.map((slice) => [
          slice.querySelector("strong")?.textContent,
          String(slice.querySelectorAll(".host").length),
        ]),
      );
    assert.deepEqual(
      drawn,
      [...planned].map(([, ...facts]) => facts),
      name,
    );
  }
});

onPage("the keyboard reaches the findings and the hosts", async (page) => {
  await check(page, broken);
  await page.keyboard.press("F8");
  assert.match(await page.locator(".cm-tooltip-lint").innerText(), /Set numOfHosts: 4/);

  await check(page, cluster);
  for (const key of ["Escape", "Tab", "ArrowRight"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: "Host 1 of slice tpu-0" }).waitFor();
  await page.keyboard.press("End");
  await page.getByRole("heading", { name: "Host 3 of slice tpu-0" }).waitFor();
  assert.match(await page.locator(":focus[aria-selected=true]").innerText(), /worker 3/);
});

onPage(
  "files are dropped or picked, in any encoding, and undo brings the text back",
  async (page) => {
    const utf16 = [...Buffer.from(`\ufeff${broken.replaceAll("\n", "\r\n")}`, "utf16le")];
    const dataTransfer = await page.evaluateHandle((bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "ray.yaml"));
      return transfer;
    }, utf16);
    await page.locator(".cm-content").dispatchEvent("drop", { dataTransfer });
    await page.getByRole("status").getByText("Denied").waitFor();
    assert.equal(await page.locator(".resource").count(), 1);
    await page.locator(".cm-content").press("ControlOrMeta+z");
    await page.getByRole("status").getByText("2 slices").waitFor();

    const file = { name: "ray.yaml.gz", mimeType: "application/gzip", buffer: gzipSync(cluster) };
    await page.locator("#file").setInputFiles(file);
    await page.getByRole("alert").getByText("ray.yaml.gz: The file is compressed.").waitFor();
    const plain = { name: "ray.yaml", mimeType: "text/yaml", buffer: Buffer.from(cluster) };
    await page.locator("#file").setInputFiles([plain, plain, plain]);
    await page.getByRole("status").getByText("3 slices · 12 hosts").waitFor();
  },
);

onPage("a manifest's text stays text", async (page) => {
  const markup = "<img src=x onerror=alert(1)>";
  const images = page.locator("main img:not(.cm-widgetBuffer)");
  await check(page, edited(cluster, ["tpu-v6e-slice", markup], ["name: train", `name: ${markup}`]));
  assert.ok((await page.locator("#findings").innerText()).includes(markup));
  assert.ok((await page.locator(".resource h2").innerText()).includes(markup));
  await page.keyboard.press("F8");
  await page.locator(".cm-tooltip-lint").waitFor();
  assert.equal(await images.count(), 0);

  // A closed tag is denied as a placeholder, and then no slice is drawn.
  const unclosed = markup.slice(0, -1);
  await check(page, edited(cluster, ["tpu-v6e-slice", unclosed]));
  assert.ok((await page.locator("figcaption").innerText()).includes(unclosed));
  while (await page.locator(".fold").count()) await page.locator(".fold").first().click();
  assert.ok((await page.locator(".diff").innerText()).includes(unclosed));
  assert.equal(await images.count(), 0);
});

onPage("a finding is marked at its place after wide characters", async (page) => {
  await check(page, '{apiVersion: v1, kind: Pod, note: "😀😀", metadata: {name: 1234}}');
  assert.equal(await verdict(page), "Cannot be read 1 error to mend");
  assert.match(await page.locator(".cm-lintRange-error").last().innerText(), /1234$/);
});

onPage("what no policy looked at is not called admitted", async (page) => {
  await check(page, edited(broken, ["kind: RayCluster", "kind: Deployment"]));
  assert.match(await verdict(page), /^Not checked No policy has a rule/);
  await check(page, "# nothing");
  assert.match(await verdict(page), /^Nothing to check/);
});

onPage("a slice of 2,304 hosts is drawn, and can be explored", async (page) => {
  await check(page, LARGEST_SLICE);
  assert.match(await verdict(page), /^Admitted 1 slice · 2,304 hosts · 9,216 chips/);
  assert.equal(await page.locator(".host").count(), 2304);
  await page.locator(".host").first().press("End");
  await page.locator("#change").getByText("Host 2303 of slice tpu-0").waitFor();
  await page.locator(".diff .link").first().click();
  assert.match(await page.locator(".diff").innerText(), /tpu-0-2302\.train-headless/);
});

onPage("the page answers while a huge plan runs, and an edit ends that plan", async (page) => {
  const [worker] = page.workers();
  assert.ok(worker);
  const ended = worker.waitForEvent("close", { timeout: PATIENCE_MS });
  await paste(page, withReplicas(LARGEST_SLICE, 60));
  // A timer that was set after the page's own fires once the plan has begun.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 200)));
  assert.equal(await page.locator("#results").getAttribute("aria-busy"), "true");
  await check(page, cluster);
  await ended;
  assert.equal(await hosts(page).count(), 4);
});

onPage("many slices come a page at a time", async (page) => {
  await check(page, withReplicas(cluster, 40));
  assert.equal(await page.locator(".slice").count(), 32);
  await page.getByRole("button", { name: "Show more (8 left)" }).click();
  assert.equal(await page.locator(".slice").count(), 40);
});

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  for (const width of [360, 1280]) {
    const body = async (/** @type {Page} */ page) => {
      await page.evaluate(axe.source);
      const warned = edited(cluster, ["tpu-v6e-slice", "tpu-v9-slice"]);
      await press(page, "New");
      for (const manifest of [
        cluster,
        `${broken}---\n${warned}`,
        example("half-taken-pool.yaml"),
      ]) {
        await check(page, manifest);
        if (manifest !== cluster) {
          await page.getByRole("button", { name: "Explain" }).first().click();
          await page.locator(".explanation").waitFor();
        }
        const violations = await page.evaluate("axe.run().then((result) => result.violations)");
        assert.equal(JSON.stringify(violations), "[]");
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
      }
      const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(Number(background.match(/\d+/)) < 128, colorScheme === "dark");
    };
    const options = { colorScheme, viewport: { width, height: 800 } };
    onPage(`at ${width} pixels in ${colorScheme}, it fits and axe finds nothing`, body, options);
  }
}

test("when the policies do not load, the page says so, and an edit tries again", async () => {
  const page = await site.newPage();
  await page.route("**/slicegate.wasm", (route) => route.fulfill({ status: 404 }));
  await page.goto(site.url);
  await settled(page);
  assert.equal(await verdict(page), "Not checked slicegate.wasm did not load: status 404.");

  await page.unroute("**/slicegate.wasm");
  await page.selectOption("#example", { index: 2 });
  await settled(page);
  assert.doesNotMatch(await verdict(page), /^Not checked/);
});

test("the download is at most 1.5 MiB compressed", (context) => {
  const folder = join(playground, "dist");
  const sizes = readdirSync(folder).map(
    (name) => gzipSync(readFileSync(join(folder, name))).length,
  );
  const total = sizes.reduce((sum, size) => sum + size);
  context.diagnostic(`${Math.round(total / 1024)} KiB with gzip`);
  assert.ok(total <= 1.5 * 2 ** 20, `${total} bytes`);
});
