// Takes the README's picture of the built page.

import { join } from "node:path";
import { settled, start } from "../test/browser.js";
import { repository } from "./paths.js";

const site = await start();
const page = await site.newPage({ viewport: { width: 1360, height: 800 }, deviceScaleFactor: 1.5 });
await page.goto(site.url);
await settled(page);
await page.locator(".host").nth(6).click();
await page.getByRole("heading", { name: "Host 2 of slice tpu-1" }).waitFor();
await page.screenshot({ path: join(repository, "docs/images/playground.png") });
await site.stop();
