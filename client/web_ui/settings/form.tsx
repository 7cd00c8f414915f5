// Settings as a form. Only what the user changes is written, each value in its place in its file.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { post } from "../core/api";
import type { Setting } from "../core/types";
import { Action, tell } from "../widgets/actions";
import { Effects, useCheck } from "./check";
import { type Group, labelOf } from "./groups";

type Entry = string | boolean;
type Change = Group["scope"] & { name: string; value: Entry | null };

function entryOf({ value }: Setting): Entry {
  return typeof value === "boolean" ? value : String(value ?? "");
}

function Field({
  setting,
  entry,
  enter,
}: {
  setting: Setting;
  entry: Entry;
  enter: (entry: Entry) => void;
}): JSX.Element {
  return (
    <label class={entry === entryOf(setting) ? "field" : "field edited"}>
      <span>
        {labelOf(setting)} <code class="dim">{setting.name}</code>
      </span>
      {typeof entry === "boolean" ? (
        <input type="checkbox" checked={entry} onChange={(event) => enter(event.currentTarget.checked)} />
      ) : (
        <input
          class={setting.type}
          inputMode={setting.type === "text" ? "text" : "decimal"}
          value={entry}
          onInput={(event) => enter(event.currentTarget.value)}
        />
      )}
    </label>
  );
}

export function SettingsForm({ groups }: { groups: Group[] }): JSX.Element {
  const [entries, setEntries] = useState<Record<string, Entry>>({});
  const keyOf = (group: Group, setting: Setting): string => JSON.stringify([group.scope, setting.name]);
  // An emptied field takes the setting out of its file.
  const changes = groups.flatMap((group) =>
    group.settings.flatMap((setting): Change[] => {
      const entry = entries[keyOf(group, setting)];
      if (entry === undefined || entry === entryOf(setting)) return [];
      return [{ ...group.scope, name: setting.name, value: entry === "" ? null : entry }];
    }),
  );
  const check = useCheck<{ effects: string[] }>("settings", changes.length > 0 ? { changes, dry_run: true } : null);
  const save = async (): Promise<void> => {
    await post("settings", { changes });
    setEntries({});
    tell("Saved and applied");
  };
  return (
    <>
      <div class="groups">
        {groups.map((group) => (
          <section key={group.title + JSON.stringify(group.scope)} class="panel" aria-label={group.title}>
            <h2>{group.title}</h2>
            {group.settings.map((setting) => {
              const key = keyOf(group, setting);
              return (
                <Field
                  key={key}
                  setting={setting}
                  entry={entries[key] ?? entryOf(setting)}
                  enter={(entry) => setEntries((old) => ({ ...old, [key]: entry }))}
                />
              );
            })}
          </section>
        ))}
      </div>
      {changes.length > 0 && (
        <div class="panel row spread savebar">
          <div class="grow" aria-live="polite">
            {check.error && <p class="alarm">{check.error}</p>}
            {check.answer && <Effects {...check.answer} />}
          </div>
          <div class="row">
            <button onClick={() => setEntries({})}>Discard</button>
            <Action kind="primary" run={save}>
              Save
            </Action>
          </div>
        </div>
      )}
    </>
  );
}
