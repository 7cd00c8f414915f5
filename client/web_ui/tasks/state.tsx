// A task's state in a word, and the commands for one task or many.
import type { JSX } from "preact";
import { post } from "../core/api";
import { capital, count } from "../core/format";
import type { Task } from "../core/types";
import { Action, tell } from "../widgets/actions";
import { Badge, type Tone } from "../widgets/parts";

function stateOf(task: Task): [Tone, string] {
  if (task.activity === "running") return ["good", "Running"];
  if (task.outcome && !task.outcome.succeeded) return ["bad", "No result"];
  if (task.suspended && !task.outcome) return ["warn", "Suspended"];
  if (task.activity !== "waiting") return ["plain", capital(task.activity)];
  return ["plain", task.stage === "computing" ? "Waiting" : capital(task.stage)];
}

export function TaskState({ task }: { task: Task }): JSX.Element {
  const [tone, word] = stateOf(task);
  return <Badge tone={tone}>{word}</Badge>;
}

interface Subjects {
  ids: number[];
  suspended?: boolean; // unknown for a selection
  aborted?: () => void;
}

export function TaskCommands({ ids, suspended, aborted }: Subjects): JSX.Element {
  const run = async (command: string, done: string): Promise<void> => {
    const reply = await post<{ changed: number; passed_over: number }>("tasks", { command, ids });
    const rest = reply.passed_over > 0 ? `; ${reply.passed_over} had already ended` : "";
    tell(`${done} ${count(reply.changed, "task")}${rest}`);
  };
  const resume = <Action run={() => run("resume", "Resumed")}>Resume</Action>;
  const ask = {
    title: `Abort ${count(ids.length, "task")}?`,
    text: "Work done so far is thrown away, and the project is told. This cannot be undone.",
    verb: "Abort",
  };
  return (
    <>
      {suspended ? resume : <Action run={() => run("suspend", "Suspended")}>Suspend</Action>}
      {suspended === undefined && resume}
      <Action kind="danger" ask={ask} run={() => run("abort", "Aborted").then(aborted)}>
        Abort
      </Action>
    </>
  );
}
