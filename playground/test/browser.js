import { chromium } from "playwright-core";
import { serve } from "../scripts/server.js";
import { chromiumPath, PATIENCE_MS } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

/** Serves the built page, and starts Chromium. */
export async function start() {
  const executablePath = chromiumPath();
  const server = await serve();
  const args = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath, args }).catch(async (error) => {
    await server.stop();
    throw error;
  });
  return {
    url: server.url,
    /** @param {import("playwright-core").BrowserContextOptions} [options] */
    async newPage(options) {
      const viewport = { width: 1280, height: 800 };
      const context = await browser.newContext({ viewport, ...options });
      context.setDefaultTimeout(PATIENCE_MS);
      return context.newPage();
    },
    async stop() {
      await browser.close();
      await server.stop();
    },
  };
}

/**
 * Waits until the results are those of the editor's text.
 * @param {Page} page
 */
export async function settled(page) {
  await page.locator("#results[aria-busy=false]").waitFor();
}

/**
 * Replaces the editor's text through a paste event.
 * @type {(page: Page, text: string) => Promise<void>}
 */
export async function paste(page, text) {
  await editorOf(page).press("ControlOrMeta+a");
  await insert(page, text);
}

/** @param {Page} page */
const editorOf = (page) => page.getByRole("textbox", { name: "Manifest" });

/**
 * Pastes at the cursor.
 * @type {(page: Page, text: string) => Promise<void>}
 */
export async function insert(page, text) {
  await editorOf(page).evaluate((element, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
}
