// A settings file as text, checked by the client's own reader while it is typed.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, get, request, withQuery } from "../core/api";
import type { Problem } from "../core/types";
import { Action, tell } from "../widgets/actions";
import { Choice, Failure } from "../widgets/parts";
import { Effects, useCheck } from "./check";

interface File {
  path: string;
  text: string;
  revision: string;
}

interface Verdict {
  understood: boolean;
  problems: Problem[];
  effects: string[];
}

// Unsaved text, with the file as it was when the typing began. It survives a visit to another page.
const drafts = new Map<string, { file: File; text: string }>();
window.addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

function skeleton(path: string): string {
  if (path === "cc_config.xml") return "<cc_config>\n    <options>\n    </options>\n</cc_config>\n";
  const root =
    path === "holdfast.xml" ? "holdfast" : path.endsWith("app_config.xml") ? "app_config" : "global_preferences";
  return `<${root}>\n</${root}>\n`;
}

// A text area knows only line feeds.
function shown(file: File): string {
  return file.text.replaceAll("\r\n", "\n") || skeleton(file.path);
}

function Problems({ problems, show }: { problems: Problem[]; show: (line: number) => void }): JSX.Element {
  return (
    <ul class="stack" aria-label="Problems">
      {problems.map(({ line, kind, message }, index) => (
        <li key={index} class={`note ${{ mistake: "bad", advice: "warn", no_effect: "plain" }[kind]}`}>
          {line && (
            <button class="link" onClick={() => show(line)}>
              Line {line}
            </button>
          )}{" "}
          {message}
        </li>
      ))}
    </ul>
  );
}

function Text({ file, reopen }: { file: File; reopen: () => Promise<void> }): JSX.Element {
  const { path } = file;
  const [text, setText] = useState(drafts.get(path)?.text ?? shown(file));
  const area = useRef<HTMLTextAreaElement>(null);
  const { answer: verdict, error, fresh } = useCheck<Verdict>("settings/check", { path, text });
  const lines = text.split("\n");
  const mistakes = verdict?.problems.filter((problem) => problem.kind === "mistake") ?? [];
  const edited = text !== shown(file);

  const type = (typed: string): void => {
    if (typed === shown(file)) drafts.delete(path);
    else drafts.set(path, { file, text: typed });
    setText(typed);
  };
  const discard = async (): Promise<void> => {
    type(shown(file));
    await reopen();
  };
  const save = async (): Promise<void> => {
    await request("PUT", "settings/file", {
      ...file,
      text: file.text.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text,
    });
    drafts.delete(path);
    tell("Saved and applied");
    await reopen();
  };
  const show = (line: number): void => {
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    area.current?.focus();
    area.current?.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  };
  return (
    <div class="editing">
      <div class="editor">
        <div class="gutter" aria-hidden="true">
          {lines.map((_, index) => (
            <div key={index} class={mistakes.some(({ line }) => line === index + 1) ? "wrong" : undefined}>
              {index + 1}
            </div>
          ))}
        </div>
        <textarea
          ref={area}
          aria-label={`Text of ${path}`}
          spellcheck={false}
          wrap="off"
          rows={Math.max(8, lines.length + 1)}
          value={text}
          onInput={(event) => type(event.currentTarget.value)}
        />
      </div>
      <section class="panel stack" aria-live="polite" aria-label="Check">
        <h2>{edited ? "If you save this" : file.text ? "As saved" : "There is no such file yet"}</h2>
        {error && <p class="note bad">{error}</p>}
        {verdict?.problems.length === 0 && <p class="note good">No mistakes.</p>}
        {verdict && verdict.problems.length > 0 && <Problems problems={verdict.problems} show={show} />}
        {edited && verdict?.understood && <Effects {...verdict} />}
        {edited && (
          <div class="row">
            <Action run={discard}>Discard</Action>
            {fresh && verdict?.understood && (
              <Action kind={mistakes.length > 0 ? "danger" : "primary"} run={save}>
                {mistakes.length > 0 ? "Save with mistakes" : "Save"}
              </Action>
            )}
          </div>
        )}
      </section>
    </div>
  );
}

function Opened({ path }: { path: string }): JSX.Element {
  const [file, setFile] = useState(drafts.get(path)?.file);
  const [error, setError] = useState<ApiError>();
  const open = (): Promise<void> =>
    get<File>(withQuery("settings/file", { path })).then(setFile, (failure: unknown) => setError(failure as ApiError));
  useEffect(() => void (file ?? open()), []);
  return file ? <Text key={file.revision} file={file} reopen={open} /> : <Failure error={error} />;
}

export function Editor({
  paths,
  path,
  choose,
}: {
  paths: string[];
  path: string;
  choose: (path: string) => void;
}): JSX.Element {
  return (
    <>
      <div class="row filters">
        <Choice label="File" value={path} set={choose} options={paths.map((each) => [each, each])} />
      </div>
      <Opened key={path} path={path} />
    </>
  );
}
