// When a card worked on what, and when something went wrong with it.
import type { JSX } from "preact";
import { clock, duration, sentence } from "../core/format";
import type { Incident, Spell } from "../core/types";

interface TimelineProps {
  spells: Spell[];
  incidents: Incident[]; // newest first
  from: number;
  to: number;
}

// Tasks that share the card lie in lanes of their own.
function inLanes(spells: Spell[]): Spell[][] {
  const lanes: Spell[][] = [];
  for (const spell of [...spells].sort((a, b) => a.began_at - b.began_at)) {
    const free = lanes.find((lane) => (lane.at(-1)?.ended_at ?? Infinity) <= spell.began_at);
    if (free) free.push(spell);
    else lanes.push([spell]);
  }
  return lanes;
}

export function Timeline({ spells, incidents, from, to }: TimelineProps): JSX.Element {
  const place = (time: number): number => Math.min(100, Math.max(0, (100 * (time - from)) / (to - from)));
  const lanes = inLanes(spells.filter((spell) => (spell.ended_at ?? to) >= from));
  const recent = incidents.filter((incident) => incident.time >= from);
  const latest = recent[0];
  const summary = `Periods of work: ${lanes.flat().length}. Incidents: ${recent.length}.`;
  return (
    <div class="timeline">
      {latest && (
        <p class="small latest">
          <a href="#/history/incidents">{clock(latest.time)}</a>{" "}
          {latest.task_name && <strong>{latest.task_name}: </strong>}
          {sentence(latest.event)} {latest.action && sentence(latest.action)}
        </p>
      )}
      <div class="track" role="img" aria-label={summary}>
        {lanes.map((lane, index) => (
          <div class="lane" key={index}>
            {lane.map(({ task_id, task_name, began_at, ended_at }) => (
              <span
                key={`${task_id} ${began_at}`}
                class={ended_at === null ? "spell now" : "spell"}
                title={`${task_name}, from ${clock(began_at)} for ${duration((ended_at ?? to) - began_at)}`}
                style={{ left: `${place(began_at)}%`, right: `${100 - place(ended_at ?? to)}%` }}
              />
            ))}
          </div>
        ))}
        {recent.map(({ time, event }, index) => (
          <span key={index} class="mark" title={`${clock(time)}: ${event}`} style={{ left: `${place(time)}%` }} />
        ))}
      </div>
      <div class="row spread dim small">
        <span>{duration(to - from)} ago</span>
        <span aria-hidden="true">
          <span class="key">tasks</span>
          <span class="key incident">incidents</span>
        </span>
        <span>now</span>
      </div>
    </div>
  );
}
