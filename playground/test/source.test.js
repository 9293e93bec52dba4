// The user's text is never lost or garbled.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { repository } from "../scripts/paths.js";
import { paste, settled } from "./browser.js";
import {
  broken,
  check,
  cluster,
  editorText,
  load,
  onPage,
  openFile,
  PHONE,
  picked,
  picker,
  press,
  site,
} from "./page.js";
import { edited, example, runSlicegate } from "./support.js";

const mine = `# mine, ünï 😀\n${cluster}`;
/** @type {(text: string | Buffer) => string} */
const linkTo = (text) => `${site.url}#text=${gzipSync(text).toString("base64url")}`;

onPage("the text survives a reload at once, and is downloaded as it is", async (page) => {
  await paste(page, mine);
  await load(page);
  assert.equal(await editorText(page), mine);
  assert.match(await picked(page), /^Draft: train.yaml/);

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  assert.equal(download.suggestedFilename(), "train.yaml");
  assert.equal(readFileSync(await download.path(), "utf8"), mine);
});

onPage(
  "after an example or a file, a button and Ctrl+Z lead back",
  async (page) => {
    await check(page, mine);
    for (const name of ["ray-job.yaml", "tpu7x.yaml"]) await picker(page).selectOption(name);
    assert.equal(await editorText(page), example("tpu7x.yaml"));
    await page.getByRole("button", { name: "Back to your text" }).tap();
    assert.equal(await editorText(page), mine);

    await openFile(page, "theirs.yaml", Buffer.from(broken));
    await page.getByRole("status").getByText("Denied").waitFor();
    await picker(page).press("ControlOrMeta+z");
    assert.equal(await editorText(page), mine);
    // Its own history came back with it.
    await picker(page).press("ControlOrMeta+z");
    assert.equal(await editorText(page), example("multislice.yaml"));
    assert.equal(await picker(page).getByText("Draft: theirs.yaml").count(), 1);
  },
  PHONE,
);

onPage("a link holds the text in its fragment, and leaves saved work alone", async (page) => {
  await check(page, broken);
  await press(page, "Share");
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  assert.ok(link.startsWith(`${site.url}#text=`));
  await check(page, mine);

  const other = await page.context().newPage();
  await load(other, link);
  await other.getByRole("status").getByText("Denied").waitFor();
  assert.equal(await editorText(other), broken);
  await press(other, "Back to your text");
  assert.equal(await editorText(other), mine);

  // In a tab that is open already, and edited there.
  await page.goto(link);
  await page.getByRole("status").getByText("Denied").waitFor();
  await check(page, `# more\n${broken}`);
  await load(page);
  assert.equal(await editorText(page), `# more\n${broken}`);
  await picker(page).selectOption({ index: 1 });
  assert.equal(await editorText(page), mine);
});

onPage("a damaged or oversized link is refused, and the text stays", async (page) => {
  await check(page, mine);
  await page.goto(linkTo(broken).slice(0, -9));
  await page.getByRole("alert").getByText("The link is cut short or damaged.").waitFor();
  await page.goto(linkTo(Buffer.alloc(17 * 2 ** 20, "a")));
  await page.getByRole("alert").getByText("at most 16 MiB").waitFor();
  assert.equal(await editorText(page), mine);
});

onPage("two tabs that edit one draft keep both versions", async (page) => {
  await check(page, mine);
  const other = await page.context().newPage();
  await load(other, site.url);
  await check(other, "# second tab");
  await picker(page).focus();
  await page.waitForFunction(() => Object.values(localStorage).join().includes("second tab"));
  await check(page, "# first tab");
  await load(other);
  await load(page);
  assert.deepEqual(
    [await editorText(page), await editorText(other)],
    ["# first tab", "# second tab"],
  );
});

onPage("when storage is full the page says so, and the tab keeps the text", async (page) => {
  await page.evaluate(() => {
    for (let size = 2 ** 22; size > 8; size /= 2) {
      try {
        localStorage.setItem(`filler-${size}`, "x".repeat(size));
      } catch {}
    }
  });
  await check(page, mine);
  await page.getByRole("alert").getByText("a reload would lose this text").waitFor();
  await picker(page).selectOption("ray-job.yaml");
  await press(page, "Back to your text");
  assert.equal(await editorText(page), mine);
});

onPage("after Back, the picker names the text that is shown", async (page) => {
  await picker(page).selectOption("ray-job.yaml");
  await page.goto(`${site.url}icon.svg`);
  await page.goBack();
  await settled(page);
  assert.equal(await picked(page), "ray-job.yaml");
  assert.equal(await editorText(page), example("ray-job.yaml"));
});

onPage("Esc then Tab leaves the editor, whatever Esc closed", async (page) => {
  await check(page, broken);
  for (const opener of ["F8", "ControlOrMeta+a", "ControlOrMeta+f", "ControlOrMeta+Shift+M"]) {
    await page.locator(".cm-content").press(opener);
    for (const key of ["Escape", "Tab"]) await page.keyboard.press(key);
    assert.equal(await page.locator("#editor :focus").count(), 0, opener);
    assert.equal(await editorText(page), broken, opener);
  }
  for (const key of ["Escape", "ControlOrMeta+Home", "Tab"]) await page.keyboard.press(key);
  assert.equal(await editorText(page), `  ${broken}`);
});

onPage("a finding's tooltip stays in the editor, and goes with Esc or the focus", async (page) => {
  const tooltip = page.locator(".cm-tooltip-hover");
  const leavers = [() => page.keyboard.press("Escape"), () => picker(page).focus()];
  for (const leave of leavers) {
    // From the end of a long text, F8 scrolls the finding to the editor's first row.
    await check(page, `${broken}${"#\n".repeat(100)}`);
    await page.keyboard.press("F8");
    await tooltip.waitFor();
    await page.waitForFunction(() => {
      const [editor, tip] = document.querySelectorAll(".cm-scroller, .cm-tooltip-hover");
      return editor && tip && tip.getBoundingClientRect().top >= editor.getBoundingClientRect().top;
    });
    await leave();
    await tooltip.waitFor({ state: "detached" });
  }
});

onPage(
  "a file that is no text gets the command line's message, and the text stays",
  async (page) => {
    await check(page, mine);
    const files = {
      "latin1.yaml": Buffer.from(edited(cluster, ["name: ray-head", "name: tête"]), "latin1"),
      "picture.png": readFileSync(join(repository, "docs/images/playground.png")),
    };
    for (const [name, bytes] of Object.entries(files)) {
      await openFile(page, name, bytes);
      const alert = page.getByRole("alert").getByText(name);
      const [, problem] = /^error.*?: (.*)/.exec(runSlicegate(["run", "-"], bytes).stderr) ?? [];
      assert.ok(problem && (await alert.innerText()).includes(problem), problem);
      assert.equal(await editorText(page), mine);
    }
    // A fault that can be mended in the editor is no reason to refuse a file.
    await openFile(page, "typo.yaml", Buffer.from("a: b: c\n"));
    await page.getByRole("status").getByText("Cannot be read").waitFor();
  },
);
