import {
  defaultKeymap,
  history,
  historyKeymap,
  indentWithTab,
  isolateHistory,
  redo,
  undo,
  undoDepth,
} from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState } from "@codemirror/state";
import {
  closeHoverTooltips,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
  tooltips,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Finding, Position } from "slicegate";
import { separated } from "./paste.js";

const colors = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--key)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--string)" },
  { tag: [tags.comment, tags.separator, tags.meta], color: "var(--muted)" },
  { tag: [tags.labelName, tags.typeName], color: "var(--accent)" },
]);

const scheme = matchMedia("(prefers-color-scheme: dark)");
const theme = new Compartment();
const themeNow = () => EditorView.darkTheme.of(scheme.matches);

/** Any other key ends it sooner. */
const TAB_LEAVES_MS = 3_600_000;

export class Editor {
  readonly #view = new EditorView();
  readonly #onEdit: () => void;

  constructor(onEdit: () => void) {
    this.#onEdit = onEdit;
    scheme.addEventListener("change", () => this.#followScheme());
    // CodeMirror frees Tab only after an Escape that closed no tooltip, panel or selection.
    this.dom.addEventListener("keydown", ({ key }) => {
      if (key !== "Escape") return;
      this.#view.setTabFocusMode(TAB_LEAVES_MS);
      this.#view.dispatch({ effects: closeHoverTooltips });
    });
    this.dom.addEventListener("pointerdown", () => this.#view.setTabFocusMode(false));
  }

  get dom(): HTMLElement {
    return this.#view.dom;
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** The text with its selection and undo history, for `show`. */
  get state(): EditorState {
    return this.#view.state;
  }

  /** Shows another text. `earlier` is used if it still has that text. */
  show(text: string, earlier?: EditorState): void {
    const state = earlier?.doc.toString() === text ? earlier : this.#stateOf(text);
    this.#view.setState(state);
    this.#view.scrollDOM.scrollTo(0, 0);
    this.#followScheme();
  }

  get canUndo(): boolean {
    return undoDepth(this.#view.state) > 0;
  }

  undo(): void {
    undo(this.#view);
  }

  redo(): void {
    redo(this.#view);
  }

  focus(): void {
    this.#view.focus();
  }

  /** Edits only the stretch that differs, and scrolls to it. Undo takes it back. */
  change(next: string): void {
    const { text } = this;
    const most = Math.min(text.length, next.length);
    let [from, tail] = [0, 0];
    while (from < most && text[from] === next[from]) from++;
    while (from + tail < most && text.at(-tail - 1) === next.at(-tail - 1)) tail++;
    const end = next.length - tail;
    this.#view.dispatch({
      changes: { from, to: text.length - tail, insert: next.slice(from, end) },
      selection: { anchor: from, head: end },
      annotations: isolateHistory.of("full"),
    });
    // Not `scrollIntoView`, which would also move a phone's page away from the results.
    const { scrollDOM } = this.#view;
    scrollDOM.scrollTop = this.#view.lineBlockAt(from).top - scrollDOM.clientHeight / 2;
  }

  mark(findings: Finding[]): void {
    const diagnostics = findings.map(
      ({ severity, problem, fix, start, end }): Diagnostic => ({
        from: this.#offset(start),
        to: this.#offset(end),
        severity: severity === "note" ? "info" : severity,
        message: fix ? `${problem} ${fix}` : problem,
      }),
    );
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  reveal({ start, end }: Finding): void {
    const selection = { anchor: this.#offset(start), head: this.#offset(end) };
    const effects = EditorView.scrollIntoView(selection.anchor, { y: "center" });
    this.#view.dispatch({ selection, effects });
    this.#view.focus();
  }

  #followScheme(): void {
    this.#view.dispatch({ effects: theme.reconfigure(themeNow()) });
  }

  #stateOf(doc: string): EditorState {
    const extensions = [
      lintGutter(),
      lineNumbers(),
      history(),
      highlightActiveLine(),
      highlightSpecialChars(),
      placeholder("Paste a workload's manifest."),
      yaml(),
      syntaxHighlighting(colors),
      theme.of(themeNow()),
      // Outside the editor, a tooltip would cover the toolbar and the verdict.
      tooltips({ tooltipSpace: ({ scrollDOM }) => scrollDOM.getBoundingClientRect() }),
      EditorView.focusChangeEffect.of((_, focused) => (focused ? null : closeHoverTooltips)),
      keymap.of([
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
        ...lintKeymap,
        indentWithTab,
      ]),
      EditorView.contentAttributes.of({ "aria-label": "Manifest", tabindex: "0" }),
      // The page opens dropped files. The editor would insert them at the pointer.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      EditorView.clipboardInputFilter.of((pasted, { doc, selection: { main } }) =>
        separated(pasted, doc.sliceString(0, main.from), doc.sliceString(main.to)),
      ),
      EditorView.updateListener.of(({ docChanged }) => docChanged && this.#onEdit()),
    ];
    return EditorState.create({ doc, extensions });
  }

  /** Columns count code points, and the editor counts UTF-16 units. */
  #offset({ line, column }: Position): number {
    const { doc } = this.#view.state;
    const { from, text } = doc.line(Math.min(line, doc.lines));
    let units = 0;
    for (let seen = 1; seen < column && units < text.length; seen++) {
      units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
    }
    return from + units;
  }
}
