import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Finding, Position } from "slicegate";

const colors = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--key)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--string)" },
  { tag: [tags.comment, tags.separator, tags.meta], color: "var(--muted)" },
  { tag: [tags.labelName, tags.typeName], color: "var(--accent)" },
]);

export class Editor {
  readonly #view: EditorView;

  /** `onChange` is told whether the user typed, as opposed to a call of `replace`. */
  constructor(parent: HTMLElement, text: string, onChange: (typed: boolean) => void) {
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    const theme = new Compartment();
    const themeNow = () => EditorView.darkTheme.of(scheme.matches);
    this.#view = new EditorView({
      parent,
      doc: text,
      extensions: [
        lintGutter(),
        lineNumbers(),
        history(),
        highlightActiveLine(),
        highlightSpecialChars(),
        placeholder("Paste a RayCluster, RayJob or RayService."),
        yaml(),
        syntaxHighlighting(colors),
        theme.of(themeNow()),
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
        EditorView.updateListener.of(({ docChanged, transactions }) => {
          if (docChanged) onChange(!transactions.some((each) => each.isUserEvent("open")));
        }),
      ],
    });
    scheme.addEventListener("change", () => {
      this.#view.dispatch({ effects: theme.reconfigure(themeNow()) });
    });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Undo brings the old text back. */
  replace(text: string): void {
    const changes = { from: 0, to: this.#view.state.doc.length, insert: text };
    this.#view.dispatch({
      changes,
      selection: { anchor: 0 },
      scrollIntoView: true,
      userEvent: "open",
    });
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
