// Adding a project or joining an account manager: choose the site, and then sign in to it.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { get, messageOf, post } from "../core/api";
import { sentence } from "../core/format";
import { status } from "../core/live";
import type { ListedProject, ProjectConfig } from "../core/types";
import { Action, Form } from "../widgets/actions";
import { Badge, Empty, Search } from "../widgets/parts";
import { SignIn, type Site } from "./sign_in";

function vendorsOf(project: ListedProject): string[] {
  const linux = project.platforms.filter((platform) => platform.includes("linux")).join(" ");
  const marks = { NVIDIA: /cuda|nvidia/i, AMD: /\[[^\]]*(?:\b|_)(ati|amd)/i, Intel: /intel_gpu/i };
  return Object.entries(marks).flatMap(([vendor, mark]) => (mark.test(linux) ? [vendor] : []));
}

function ProjectList({
  listed,
  choose,
}: {
  listed: ListedProject[];
  choose: (url: string) => Promise<void>;
}): JSX.Element {
  const [search, setSearch] = useState("");
  const matches = listed.filter(({ name, area, summary }) =>
    [name, area, summary].join(" ").toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <>
      <Search label="Search the list" value={search} set={setSearch} />
      <ul class="list">
        {matches.map((project) => (
          <li key={project.url} class="row spread nowrap">
            <div class="grow">
              <div class="row">
                <strong>{project.name}</strong>
                {project.is_account_manager && <Badge tone="plain">Account manager</Badge>}
                {vendorsOf(project).map((vendor) => (
                  <Badge key={vendor} tone="good">
                    {vendor}
                  </Badge>
                ))}
              </div>
              <p class="dim small">{[project.area, project.summary].filter(Boolean).join(" · ")}</p>
            </div>
            <Action label={`Choose ${project.name}`} run={() => choose(project.url)}>
              Choose
            </Action>
          </li>
        ))}
      </ul>
      {matches.length === 0 && <Empty>No project matches.</Empty>}
    </>
  );
}

export function AddProject(): JSX.Element {
  const [site, setSite] = useState<Site | null>(null);
  const [listed, setListed] = useState<ListedProject[] | null>(null);
  const [keyOnly, setKeyOnly] = useState<Site | null>(null);
  if (site) return <SignIn site={site} back={() => setSite(null)} />;

  const choose = async (url: string): Promise<void> => {
    setKeyOnly(null);
    try {
      setSite({ url, config: await post<ProjectConfig>("project_config", { url }) });
    } catch (error) {
      setKeyOnly({ url, config: null }); // a site without accounts pages may still take a key
      throw new Error(sentence(messageOf(error)), { cause: error });
    }
  };
  const fetchList = async (): Promise<void> =>
    setListed((await get<{ projects: ListedProject[] }>("project_list")).projects);
  return (
    <section class="panel stack">
      <h2>Add a project</h2>
      {status.value?.personal && (
        <p class="note warn">
          This client is for your own jobs, and computes on battery and under load too. <code>holdfast attach</code>{" "}
          adds a project to the service, if this computer has one.
        </p>
      )}
      <Form verb="Continue" submit={(field) => choose(field("url").trim())}>
        <label>
          Address of a project or an account manager
          <input name="url" required inputMode="url" autocapitalize="off" placeholder="https://" />
        </label>
      </Form>
      {keyOnly && (
        <div>
          <button onClick={() => setSite(keyOnly)}>Add it with an account key anyway</button>
        </div>
      )}
      <hr />
      {listed ? (
        <ProjectList listed={listed} choose={choose} />
      ) : (
        <div class="row">
          <Action run={fetchList}>Choose from the list</Action>
          <span class="dim small">The client fetches BOINC's public list of projects.</span>
        </div>
      )}
    </section>
  );
}
