// What the tests of the page share.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { paste, settled, start } from "./browser.js";
import { edited, example } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

export const site = await start();
after(site.stop);

export const cluster = example("ray-cluster.yaml");
export const broken = example("broken/wrong-host-count.yaml");

/**
 * A test on a freshly loaded page. It fails on any error in the console, and on any request but
 * those that load the page.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export function onPage(name, body, options) {
  test(name, async (context) => {
    const page = await site.newPage(options);
    context.after(() => page.context().close());
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
    let loading = true;
    page.on("request", (request) => {
      loading ||= request.isNavigationRequest();
    });
    page.on("request", (request) => {
      const url = request.url();
      const isOwn = url.startsWith(site.url) && (loading || url.endsWith("icon.svg"));
      if (!isOwn && !/^(blob|data):/.test(url)) faults.push(`requested ${url}`);
    });
    await page.goto(site.url);
    await settled(page);
    loading = false;
    await body(page);
    assert.deepEqual(faults, []);
  });
}

/** @type {(page: Page, text: string) => Promise<void>} */
export async function check(page, text) {
  await paste(page, text);
  await settled(page);
}

/** @type {(manifest: string, amount: number) => string} */
export const withReplicas = (manifest, amount) =>
  edited(
    manifest,
    ["replicas: 1", `replicas: ${amount}`],
    ["maxReplicas: 1", `maxReplicas: ${amount}`],
  );
/** @param {Page} page */
export const hosts = (page) => page.getByRole("listbox").getByRole("option");
/** @param {Page} page */
export const verdict = (page) =>
  page
    .getByRole("status")
    .innerText()
    .then((text) => text.replace("\n", " "));

/** @param {Page} page */
export const picker = (page) => page.getByLabel("Example or draft");
/** @type {(page: Page, name: string | RegExp) => Promise<void>} */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/**
 * The editor's whole text, of which it draws only a part.
 * @param {Page} page
 */
export async function editorText(page) {
  return page.locator(".cm-content").evaluate((content) => {
    const clipboardData = new DataTransfer();
    const modifier = navigator.platform.startsWith("Mac") ? "metaKey" : "ctrlKey";
    /** @type {HTMLElement} */ (content).focus();
    content.dispatchEvent(new KeyboardEvent("keydown", { key: "a", [modifier]: true }));
    content.dispatchEvent(new ClipboardEvent("copy", { clipboardData, bubbles: true }));
    return clipboardData.getData("text/plain");
  });
}

/** @param {Page} page */
export const picked = (page) => picker(page).locator(":checked").innerText();
/** @type {(page: Page, name: string, buffer: Buffer) => Promise<void>} */
export const openFile = (page, name, buffer) =>
  page.locator("#file").setInputFiles({ name, mimeType: "", buffer });

/** @type {(page: Page, url?: string) => Promise<void>} */
export async function load(page, url) {
  await (url ? page.goto(url) : page.reload());
  await settled(page);
}

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
