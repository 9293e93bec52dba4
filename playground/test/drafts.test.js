// No text is lost to a deletion, to another tab, or on its way to a file.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { paste, settled } from "./browser.js";
import {
  check,
  cluster,
  editorText,
  load,
  onPage,
  openFile,
  picked,
  picker,
  press,
  site,
} from "./page.js";
import { edited } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

/** @type {(name: string) => string} */
const named = (name) => edited(cluster, ["  name: train", `  name: ${name}`]);
const [ONE, TWO, THREE] = [named("one"), named("two"), named("three")];
const EDITED = `${THREE}# edited\n`;

/** @type {(page: Page, start: string) => Promise<string[]>} */
async function listed(page, start) {
  const labels = await picker(page).locator("option").allInnerTexts();
  const own = labels.filter((label) => label.startsWith(`${start}: `));
  return own.map((label) => label.slice(start.length + 2).split(",")[0] ?? "");
}

/** @type {(page: Page, start: string) => Promise<void>} */
async function pick(page, start) {
  await picker(page).selectOption({ label: await picker(page).getByText(start).innerText() });
  await settled(page);
}

/** @type {(page: Page, keys: string) => Promise<void>} */
const type = (page, keys) => page.keyboard.press(`ControlOrMeta+${keys}`);

/**
 * A test that starts with three drafts, and shows the last.
 * @type {(name: string, body: (page: Page) => Promise<void>) => void}
 */
function withDrafts(name, body) {
  onPage(name, async (page) => {
    for (const text of [ONE, TWO, THREE]) {
      await picker(page).selectOption("ray-job.yaml");
      await check(page, text);
    }
    await body(page);
  });
}

/**
 * Gives a second tab on the same draft, which the first then edits.
 * @param {Page} page
 */
async function staleTab(page) {
  const other = await page.context().newPage();
  await load(other, site.url);
  await check(page, EDITED);
  await other.getByRole("alert").getByText("Another tab has changed this draft.").waitFor();
  return other;
}

/** @param {Page} page */
async function downloaded(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  return readFileSync(await download.path());
}

withDrafts("Undo of a deletion brings back another tab's edit", async (page) => {
  const other = await staleTab(page);
  await press(other, "Delete");
  await press(other, "Undo");
  assert.equal(await editorText(other), EDITED);
});

withDrafts("a draft that another tab deleted outlasts a reload, and says so", async (page) => {
  await press(await staleTab(page), "Delete");
  const warning = page.getByRole("alert").getByText("This draft is deleted.");
  await warning.waitFor();
  await load(page);
  await warning.waitFor();
  assert.equal(await editorText(page), EDITED);
  await press(page, "Restore");
  assert.deepEqual(await listed(page, "Draft"), ["three.yaml", "two.yaml", "one.yaml"]);
});

withDrafts("a tab with an older text says so, and leads to the new one", async (page) => {
  const other = await staleTab(page);
  await press(other, "Show the new text");
  assert.equal((await downloaded(other)).toString(), EDITED);
  assert.equal(await other.getByRole("alert").innerText(), "");
});

withDrafts("a double click deletes one draft", async (page) => {
  await page.getByRole("button", { name: "Delete" }).dblclick();
  assert.deepEqual(await listed(page, "Deleted"), ["three.yaml"]);
});

withDrafts("Ctrl+Z undoes deletions one by one, and no other draft's edit", async (page) => {
  for (const _ of [THREE, TWO]) await press(page, "Delete");
  for (const text of [TWO, THREE]) {
    await type(page, "z");
    assert.equal(await editorText(page), text);
  }
  await pick(page, "Draft: one.yaml");
  assert.deepEqual([await editorText(page), await listed(page, "Deleted")], [ONE, []]);
});

withDrafts("a deleted draft can be restored later, until it is erased", async (page) => {
  for (const _ of [THREE, TWO]) await press(page, "Delete");
  await picker(page).selectOption("ray-job.yaml");
  await load(page);
  await pick(page, "Deleted: three.yaml");
  await press(page, "Restore");
  assert.equal(await editorText(page), THREE);
  assert.match(await picked(page), /^Draft: three.yaml/);

  await pick(page, "Deleted: two.yaml");
  const other = await page.context().newPage();
  await load(other, site.url);
  await press(page, "Erase for good");
  assert.doesNotMatch(await page.evaluate(() => Object.values(localStorage).join()), /name: two/);
  await other.getByRole("alert").getByText("Another tab erased this draft").waitFor();
});

onPage("a file is downloaded as it was opened, or the page says what changes", async (page) => {
  const windows = cluster.replaceAll("\n", "\r\n");
  const same = {
    "crlf.yaml": windows,
    "mark.yaml": `\ufeff${cluster}`,
    "both.yaml": `\ufeff${windows}`,
  };
  for (const [name, text] of Object.entries(same)) {
    await openFile(page, name, Buffer.from(text));
    await picker(page).locator(":checked", { hasText: name }).waitFor({ state: "attached" });
    await load(page);
    assert.deepEqual(await downloaded(page), Buffer.from(text), name);
  }
  await check(page, `# more\n${cluster}`);
  assert.equal((await downloaded(page)).toString(), `\ufeff# more\r\n${windows}`);

  for (const [name, bytes, notice] of /** @type {const} */ ([
    [
      "latin1.yaml",
      Buffer.from(`# tête\n${cluster}`, "latin1"),
      "the accents of Latin-1, have become",
    ],
    ["utf16.yaml", Buffer.from(`\ufeff${windows}`, "utf16le"), "writes UTF-8 with CRLF line ends"],
    ["mixed.yaml", Buffer.from(`# one\n${windows}`), "its bytes differ from the file's"],
  ])) {
    await openFile(page, name, bytes);
    await picker(page).locator(":checked", { hasText: name }).waitFor({ state: "attached" });
    await page.locator(".notice").getByText(notice).waitFor();
    await check(page, `${await editorText(page)}# more\n`);
    await downloaded(page);
    await page.locator(".notice").getByText(notice).waitFor();
  }
});

onPage("new drafts get names that tell them apart", async (page) => {
  for (const name of ["train.yaml", "train-2.yaml", "train-3.yaml"]) {
    await press(page, "New");
    await press(page, "Create");
    await picker(page).getByText(`Draft: ${name}`).waitFor({ state: "attached" });
  }
  assert.equal((await listed(page, "Draft")).length, 3);
});

withDrafts("redo works outside the editor, and Undo leaves the focus on the page", async (page) => {
  await check(page, EDITED);
  await picker(page).focus();
  for (const keys of ["z", "Shift+z", "z", "y"]) await type(page, keys);
  assert.equal(await editorText(page), EDITED);
  await press(page, "Delete");
  await press(page, "Undo");
  assert.equal(await page.locator("#example:focus").count(), 1);
});

/**
 * Numbers below `bound`, the same for the same seed.
 * @param {number} seed
 */
function dice(seed) {
  let state = seed;
  return (/** @type {number} */ bound) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return (state >>> 16) % bound;
  };
}

/** @param {Page} page */
const ownOptions = (page) => picker(page).locator("option", { hasText: /^(Draft|Deleted): / });

for (const seed of [1, 2, 3]) {
  withDrafts(
    `edits, deletions, undos and reloads in two tabs lose no text: seed ${seed}`,
    async (first) => {
      const [roll, second] = [dice(seed), await first.context().newPage()];
      await load(second, site.url);
      const written = [ONE, TWO, THREE];
      const pressIfThere = async (/** @type {Page} */ page, /** @type {string} */ name) => {
        if (await page.getByRole("button", { name, exact: true }).count()) await press(page, name);
      };
      const edit = async (/** @type {Page} */ page) => {
        written.push(`# line ${written.length}.\n`);
        await paste(page, `${await editorText(page)}${written.at(-1)}`);
      };
      /** @type {((page: Page) => Promise<unknown>)[]} */
      const steps = [
        edit,
        edit,
        (page) => edit(page).then(() => load(page)),
        (page) => edit(page).then(() => pressIfThere(page, "Delete")),
        (page) => pressIfThere(page, "Delete"),
        (page) => pressIfThere(page, "Undo"),
        (page) => pressIfThere(page, "Restore"),
        async (page) => {
          const before = await editorText(page);
          await type(page, "z");
          // An edit that was undone is not lost while it can be redone.
          if (before.startsWith(await editorText(page))) await type(page, "Shift+z");
        },
        (page) => load(page),
        async (page) => {
          const options = ownOptions(page);
          const id = await options.nth(roll(await options.count())).getAttribute("value");
          await picker(page).selectOption(id ?? "");
        },
      ];
      for (let step = 0; step < 40; step++) {
        const [page, other] = roll(2) ? [first, second] : [second, first];
        await steps[roll(steps.length)]?.(page);
        await settled(page);
        // Nobody changes tabs faster than the browser tells one of the other's writes.
        const stored = await page.evaluate(() => Object.entries(localStorage));
        await other.waitForFunction(
          (all) => all.every(([key, value]) => localStorage[key] === value),
          stored,
        );
      }

      await second.close();
      await load(first);
      let found = "";
      for (const id of await ownOptions(first).evaluateAll((all) =>
        all.map((it) => it.getAttribute("value")),
      )) {
        await picker(first).selectOption(id ?? "");
        found += await editorText(first);
      }
      assert.deepEqual(
        written.filter((text) => !found.includes(text)),
        [],
      );
      assert.ok(written.length > 10);
    },
  );
}
