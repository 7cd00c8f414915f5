// All tasks. The client sorts and filters, and only the rows near the view are fetched and drawn.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { get, messageOf, withQuery } from "../core/api";
import { capital, count, duration, moment, whole } from "../core/format";
import { devices } from "../core/live";
import { useQuery } from "../core/query";
import type { Project, Task } from "../core/types";
import { tell } from "../widgets/actions";
import { Choice, Empty, Failure, Heading, Meter, Search, SortHeader, type Sorting } from "../widgets/parts";
import { TaskCommands, TaskState } from "./state";

const rowHeight = 48; // as in tables.css
const step = 20; // rows scrolled between two requests

const states: [string, string][] = [
  ["", "Any state"],
  ["running", "Running"],
  ["downloading", "Downloading"],
  ["computing", "Running or waiting"],
  ["uploading", "Uploading"],
  ["reporting", "Reporting"],
];

function Row({
  task,
  index,
  chosen,
  toggle,
}: {
  task: Task;
  index: number;
  chosen: boolean;
  toggle: () => void;
}): JSX.Element {
  const cards = devices.value?.devices.filter((device) => task.device_ids.includes(device.id)) ?? [];
  const detail = task.outcome?.message ?? task.reason?.text ?? cards.map((card) => card.label).join(", ");
  return (
    <tr aria-rowindex={index + 2} class={chosen ? "chosen" : undefined}>
      <td>
        <input type="checkbox" aria-label={`Select ${task.name}`} checked={chosen} onChange={toggle} />
      </td>
      <td>
        <a class="clip" href={`#/tasks/${task.id}`}>
          {task.name}
        </a>
        <div class="dim small clip" title={detail}>
          {capital(detail)}
        </div>
      </td>
      <td class="wide">
        <div class="clip">{task.project_name}</div>
        <div class="dim small clip">{task.application?.label}</div>
      </td>
      <td>
        <TaskState task={task} />
      </td>
      <td class="progress">
        <Meter fraction={task.fraction_done} label={`Progress of ${task.name}`} />
      </td>
      <td class="wide number">{duration(task.elapsed_seconds)}</td>
      <td class="wide number">{task.outcome ? "–" : duration(task.remaining_seconds)}</td>
      <td class="wide number">{moment(task.deadline)}</td>
    </tr>
  );
}

function Head({
  all,
  some,
  toggle,
  ...sorting
}: Sorting & { all: boolean; some: boolean; toggle: () => void }): JSX.Element {
  return (
    <thead>
      <tr aria-rowindex={1}>
        <td class="check">
          <input
            type="checkbox"
            aria-label="Select all that match"
            checked={all}
            indeterminate={some && !all}
            onChange={toggle}
          />
        </td>
        <SortHeader by="name" name="Task" {...sorting} />
        <SortHeader by="project" name="Project" look="wide project" {...sorting} />
        <SortHeader by="state" name="State" look="state" {...sorting} />
        <SortHeader by="progress" name="Progress" look="progress" {...sorting} />
        <SortHeader by="elapsed" name="Elapsed" look="wide number span" {...sorting} />
        <SortHeader by="remaining" name="Left" look="wide number span" {...sorting} />
        <SortHeader by="deadline" name="Deadline" look="wide number date" {...sorting} />
      </tr>
    </thead>
  );
}

function Spacer({ rows }: { rows: number }): JSX.Element | null {
  return rows > 0 ? <tr class="spacer" aria-hidden="true" style={{ height: `${rows * rowHeight}px` }} /> : null;
}

interface TableProps {
  filter: Record<string, string>;
  chosen: Set<number>;
  choose: (ids: Set<number>) => void;
}

function Table({ filter, chosen, choose }: TableProps): JSX.Element {
  const [sort, setSort] = useState("state");
  const [wanted, want] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const limit = Math.ceil(window.innerHeight / rowHeight) + 3 * step;
  const { data, path, error } = useQuery<{ tasks: Task[]; total: number }>(
    withQuery("tasks", { ...filter, sort, offset: wanted, limit }),
    true,
  );
  useLayoutEffect(() => scroller.current?.scrollTo(0, 0), [JSON.stringify(filter), sort]);

  const { tasks, total } = data ?? { tasks: [], total: 0 };
  const offset = Math.min(total, Number(new URLSearchParams(path?.split("?")[1]).get("offset")));
  const toggle = (id: number): void =>
    choose(new Set(chosen.has(id) ? [...chosen].filter((other) => other !== id) : [...chosen, id]));
  const toggleAll = (): void => {
    if (chosen.size > 0) return choose(new Set());
    get<{ ids: number[] }>(withQuery("task_ids", filter)).then(
      ({ ids }) => choose(new Set(ids)),
      (failure: unknown) => tell(messageOf(failure), true),
    );
  };
  return (
    <>
      <Failure error={error} />
      <div
        class="panel flush scroller"
        ref={scroller}
        onScroll={(event) => want(Math.max(0, Math.floor(event.currentTarget.scrollTop / rowHeight / step) - 1) * step)}
      >
        <table class="tasks" aria-label="Tasks" aria-rowcount={total + 1}>
          <Head
            all={total > 0 && chosen.size >= total}
            some={chosen.size > 0}
            toggle={toggleAll}
            sort={sort}
            setSort={setSort}
          />
          <tbody>
            <Spacer rows={offset} />
            {tasks.map((task, index) => (
              <Row
                key={task.id}
                task={task}
                index={offset + index}
                chosen={chosen.has(task.id)}
                toggle={() => toggle(task.id)}
              />
            ))}
            <Spacer rows={total - offset - tasks.length} />
          </tbody>
        </table>
        {data && total === 0 && (
          <Empty>
            {Object.values(filter).some(Boolean) ? "No task matches." : "There are no tasks. The overview says why."}
          </Empty>
        )}
      </div>
      <p class="dim small">{data && count(total, "task")}</p>
    </>
  );
}

export function Tasks(): JSX.Element {
  const [search, setSearch] = useState("");
  const [state, setState] = useState("");
  const [project, setProject] = useState("");
  const [chosen, choose] = useState(new Set<number>());
  const projects = useQuery<{ projects: Project[] }>("projects").data?.projects ?? [];
  // A command must not reach tasks that a new filter has hidden.
  const filtering =
    (set: (value: string) => void) =>
    (value: string): void => {
      set(value);
      choose(new Set());
    };
  const filter = { search, project_id: project, [state === "running" ? "activity" : "stage"]: state };
  const options = projects.map(({ id, name }): [string, string] => [String(id), name]);
  return (
    <>
      <Heading title="Tasks">
        {chosen.size > 0 && (
          <>
            <span class="dim">{whole(chosen.size)} selected</span>
            <TaskCommands ids={[...chosen]} aborted={() => choose(new Set())} />
          </>
        )}
      </Heading>
      <div class="row filters">
        <Search label="Search tasks" value={search} set={filtering(setSearch)} />
        <Choice label="State" value={state} set={filtering(setState)} options={states} />
        <Choice
          label="Project"
          value={project}
          set={filtering(setProject)}
          options={[["", "Any project"], ...options]}
        />
      </div>
      <Table filter={filter} chosen={chosen} choose={choose} />
    </>
  );
}
