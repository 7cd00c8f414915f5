// How the forms arrange the settings and what they call them. The client says which exist.
import type { Setting, Settings } from "../core/types";

export interface Group {
  title: string;
  scope: { device_id?: string; project_id?: number; app?: string };
  settings: Setting[];
}

const preferences: Record<string, Record<string, string>> = {
  "When to compute": {
    run_on_batteries: "Compute on battery",
    run_if_user_active: "Compute while the computer is in use",
    run_gpu_if_user_active: "Use the cards while the computer is in use",
    idle_time_to_run: "Minutes without input before it counts as not in use",
    suspend_if_no_recent_input: "Stop after this many minutes without input (0: never)",
    suspend_cpu_usage: "Stop while other programs use this percentage of the CPUs (0: never)",
    start_hour: "Compute from this hour",
    end_hour: "Until this hour (the same hour: always)",
  },
  "Processor and memory": {
    max_ncpus_pct: "Percentage of the CPUs to use (0: all)",
    cpu_usage_limit: "Percentage of the time to compute",
    niu_max_ncpus_pct: "Percentage of the CPUs to use while not in use",
    niu_cpu_usage_limit: "Percentage of the time to compute while not in use",
    niu_suspend_cpu_usage: "Other programs' percentage at which to stop while not in use",
    ram_max_used_busy_pct: "Percentage of memory to use while in use",
    ram_max_used_idle_pct: "Percentage of memory to use while not in use",
    vm_max_used_pct: "Percentage of swap space to use",
    leave_apps_in_memory: "Keep paused CPU tasks in memory",
  },
  "Work and disk": {
    work_buf_min_days: "Days of work to keep at least",
    work_buf_additional_days: "Further days of work to fetch",
    cpu_scheduling_period_minutes: "Minutes between switches from one project to another",
    disk_interval: "Seconds between checkpoints",
    disk_max_used_gb: "Gigabytes of disk to use at most (0: no limit)",
    disk_max_used_pct: "Percentage of the disk to use at most",
    disk_min_free_gb: "Gigabytes of disk to leave free",
  },
  Network: {
    max_bytes_sec_down: "Bytes a second to download at most (0: no limit)",
    max_bytes_sec_up: "Bytes a second to upload at most (0: no limit)",
    daily_xfer_limit_mb: "Megabytes to transfer at most (0: no limit)",
    daily_xfer_period_days: "Within this many days",
    net_start_hour: "Use the network from this hour",
    net_end_hour: "Until this hour (the same hour: always)",
  },
};

const labels: Record<string, string> = {
  ...Object.fromEntries(Object.values(preferences).flatMap((group) => Object.entries(group))),
  exclude: "Exclude this card",
  gpu_usage: "Share of a card that one task takes (0.5: two at once; 0: as the application says)",
  max_tasks: "Tasks at once at most (0: no limit)",
  temperature_limit: "Pause at this temperature in °C (0: never)",
  opencl_platform: "OpenCL platform to use (part of its name)",
  cpu_usage: "CPUs to set aside for each task on a card (0: as the application says)",
  max_concurrent: "Tasks at once at most (0: no limit)",
  project_max_concurrent: "Tasks of this project at once at most (0: no limit)",
  sandbox: "Let tasks reach only their own files and cards",
  fraction_done_exact: "Trust the progress that it reports",
  report_results_immediately: "Report each task once it is uploaded",
};

export function labelOf(setting: Setting): string {
  return labels[setting.name] ?? setting.meaning ?? setting.name;
}

const ofCards = ["use_all_gpus", "no_gpus", "no_opencl", "use_cpu_opencl", "stall_timeout"];

function pick(settings: Setting[], names: string[]): Setting[] {
  return names.flatMap((name) => settings.filter((setting) => setting.name === name));
}

export function groupsFor(tab: string, { values, devices, projects }: Settings): Group[] {
  if (tab === "cards") {
    return [
      ...devices.map(({ label, device_id, values: settings }) => ({ title: label, scope: { device_id }, settings })),
      { title: "All cards", scope: {}, settings: pick(values, ofCards) },
    ];
  }
  if (tab === "apps") {
    return projects.flatMap(({ project_id, name, values: settings, apps }) => [
      { title: name, scope: { project_id }, settings: settings.filter(({ type }) => type !== "list") },
      ...apps.map(({ app, uses_cards, values: own }) => ({
        title: `${app} at ${name}`,
        scope: { project_id, app },
        settings: own.filter((setting) => uses_cards || !setting.name.endsWith("_usage")),
      })),
    ]);
  }
  const named = Object.entries(preferences).map(([title, group]) => ({
    title,
    scope: {},
    settings: pick(values, Object.keys(group)),
  }));
  if (tab !== "client") return named;
  const shown = named.flatMap((group) => group.settings).concat(pick(values, ofCards));
  const rest = values.filter((setting) => setting.type !== "list" && !shown.includes(setting));
  return [
    { title: "Holdfast's own options", scope: {}, settings: rest.filter(({ path }) => path === "holdfast.xml") },
    { title: "BOINC's options", scope: {}, settings: rest.filter(({ path }) => path !== "holdfast.xml") },
  ];
}
