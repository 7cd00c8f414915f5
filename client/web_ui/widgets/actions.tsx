// Commands: asking first, saying how they went, and forms that wait for their answer.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../core/api";
import { Cell, useCell } from "../core/cell";
import { sentence } from "../core/format";

interface Question {
  title: string;
  text: string;
  verb: string;
}

const toast = new Cell<{ text: string; failed: boolean } | null>(null);
const asking = new Cell<(Question & { answer: (yes: boolean) => void }) | null>(null);

export function tell(text: string, failed = false): void {
  const shown = { text: sentence(text), failed };
  toast.set(shown);
  if (!failed) window.setTimeout(() => toast.value === shown && toast.set(null), 4000);
}

interface ActionProps {
  run: () => Promise<unknown>;
  ask?: Question;
  kind?: "primary" | "danger";
  label?: string;
  children: ComponentChildren;
}

export function Action({ run, ask, kind, label, children }: ActionProps): JSX.Element {
  const click = async (): Promise<void> => {
    if (ask && !(await new Promise<boolean>((answer) => asking.set({ ...ask, answer })))) return;
    await run().catch((error: unknown) => tell(messageOf(error), true));
  };
  return (
    <button type="button" class={kind} aria-label={label} onClick={() => void click()}>
      {children}
    </button>
  );
}

interface FormProps {
  submit: (field: (name: string) => string) => Promise<unknown>;
  verb: string;
  children?: ComponentChildren;
}

export function Form({ submit, verb, children }: FormProps): JSX.Element {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const send = (form: HTMLFormElement): void => {
    if (busy) return;
    const data = new FormData(form);
    setBusy(true);
    setError("");
    submit((name) => (data.get(name) as string | null) ?? "")
      .catch((failure: unknown) => setError(sentence(messageOf(failure))))
      .finally(() => setBusy(false));
  };
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        send(event.currentTarget);
      }}
    >
      {children}
      {error && (
        <p class="note bad" role="alert">
          {error}
        </p>
      )}
      <div>
        <button class="primary" aria-busy={busy}>
          {busy ? "Waiting for an answer…" : verb}
        </button>
      </div>
    </form>
  );
}

function Dialog({ question }: { question: NonNullable<typeof asking.value> }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const closed = (): void => {
    question.answer(dialog.current?.returnValue === "yes");
    asking.set(null);
  };
  return (
    <dialog ref={dialog} aria-labelledby="question" onClose={closed}>
      <div class="stack">
        <h2 id="question">{question.title}</h2>
        <p>{question.text}</p>
        <div class="row end">
          <button onClick={() => dialog.current?.close()}>Cancel</button>
          <button class="danger" onClick={() => dialog.current?.close("yes")}>
            {question.verb}
          </button>
        </div>
      </div>
    </dialog>
  );
}

export function Overlays(): JSX.Element {
  const shown = useCell(toast);
  const question = useCell(asking);
  return (
    <>
      <div class="toasts" role="status">
        {shown && (
          <div class={`note row ${shown.failed ? "bad" : "good"}`}>
            <span>{shown.text}</span>
            <button onClick={() => toast.set(null)}>Dismiss</button>
          </div>
        )}
      </div>
      {question && <Dialog question={question} />}
    </>
  );
}
