// Prints how long the built page takes over a slice of 2,304 hosts, and its longest stall.

import { paste, settled, start } from "../test/browser.js";
import { LARGEST_SLICE } from "../test/support.js";

const site = await start();
for (let run = 0; run < 5; run++) {
  const page = await site.newPage();
  await page.goto(site.url);
  await settled(page);
  const frames = await page.evaluateHandle(() => {
    const seen = { last: performance.now(), longest: 0 };
    const tick = () => {
      const now = performance.now();
      seen.longest = Math.max(seen.longest, now - seen.last);
      seen.last = now;
      requestAnimationFrame(tick);
    };
    tick();
    return seen;
  });
  const began = performance.now();
  await paste(page, LARGEST_SLICE);
  await settled(page);
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  const longest = await frames.evaluate((seen) => Math.round(seen.longest));
  console.log(`drawn ${seconds} s after the paste; longest gap between frames ${longest} ms`);
  await page.context().close();
}
await site.stop();
