// What a client without a project shows in place of the overview.
import type { ComponentChildren, JSX } from "preact";
import { bytes } from "../core/format";
import type { Devices, Status } from "../core/types";
import { AddProject } from "../projects/add";
import { Heading } from "../widgets/parts";
import { Why } from "./remedy";

export function FirstRun({
  client,
  found,
  children,
}: {
  client: Status;
  found: Devices;
  children: ComponentChildren;
}): JSX.Element {
  const none = client.finding_devices ? "Looking for cards…" : "No card was found, so only the processor will compute.";
  return (
    <div class="stack narrow">
      <Heading title="Welcome to Holdfast" />
      <p class="dim">Add a science project, and this computer starts on its first task.</p>
      <section class="panel stack">
        <h2>What this computer offers</h2>
        <ul class="list">
          {found.devices.map((device) => (
            <li key={device.id} class="stack">
              <p>
                <strong>{device.name}</strong>{" "}
                <span class="dim">
                  {device.resource} {device.number} · {bytes(device.memory_bytes)}
                </span>
              </p>
              {device.reason && !["no_projects", "starting"].includes(device.reason.code) && (
                <Why reason={device.reason} device={device} />
              )}
            </li>
          ))}
          <li>
            <strong>{client.host.cpu_model || "Processor"}</strong>{" "}
            <span class="dim">CPUs for tasks: {client.host.usable_cpus}</span>
          </li>
        </ul>
        {found.devices.length === 0 && <p class="dim">{none}</p>}
        {children}
      </section>
      <AddProject />
      <p class="dim">
        To run a computation of your own, use <code>holdfast submit</code> in a terminal.
      </p>
    </div>
  );
}
