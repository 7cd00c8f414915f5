import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";
import { buildDirectory } from "./stage";

// The limits only end a test that has already failed.
export default defineConfig({
  outputDir: `${buildDirectory}/tests/browser/results`,
  reporter: "list",
  workers: 1,
  timeout: 300_000,
  expect: { timeout: 60_000 },
  use: {
    locale: "en-GB",
    actionTimeout: 60_000,
    viewport: { width: 1280, height: 800 },
    launchOptions: {
      executablePath: process.env.HOLDFAST_BROWSER ?? execSync("command -v chromium").toString().trim(),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
  projects: [
    { name: "tests", testMatch: "*.test.ts" },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
});
