// Takes the README's picture of the built page.

import { join } from "node:path";
import { paste, settled, start } from "../test/browser.js";
import { edited, example } from "../test/support.js";
import { repository } from "./paths.js";

const site = await start();
const page = await site.newPage({ viewport: { width: 1360, height: 800 }, deviceScaleFactor: 1.5 });
await page.goto(site.url);
await settled(page);
const [right, wrong] = [example("jobset.yaml"), example("broken/too-few-pods.yaml")];
await paste(page, `${edited(wrong, ["name: train", "name: finetune"])}---\n${right}`);
await settled(page);
await page.getByRole("button", { name: /^Line/ }).click();
await page.screenshot({ path: join(repository, "docs/images/playground.png") });
await site.stop();
