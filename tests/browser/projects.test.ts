import { expect } from "@playwright/test";
import { button, follow, test } from "./stage";

test("the first run leads from the list of projects to a first task", async ({ page, stage }) => {
  const { project } = stage.facts;
  await stage.addTasks("app", 1);
  await stage.serve("/list", `<projects><project><name>Test</name><url>${project}</url></project></projects>`);
  await stage.serve("/get_project_config.php", "<project_config><name>Test</name></project_config>");
  await stage.serve(
    "/lookup_account.php",
    "<error><error_num>-206</error_num><error_msg>Invalid password</error_msg></error>",
  );
  stage.write("holdfast.xml", `<holdfast><project_list_url>${project}list</project_list_url></holdfast>`);
  stage.write(
    "cc_config.xml",
    stage.read("cc_config.xml").replace("<options>", "<options><no_info_fetch>0</no_info_fetch>"),
  );
  await stage.start();
  await stage.open(page);
  await expect(page.getByRole("heading", { name: "Welcome to Holdfast" })).toBeVisible();
  await expect(page.getByText("NVIDIA RTX A5000", { exact: true })).toHaveCount(2);

  await button(page, "Choose from the list").click();
  await button(page, "Choose Test").click();
  await page.getByLabel("Email address").fill("me@example.org");
  await page.getByLabel("Password").fill("secret");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText(/password/i);
  await stage.serve("/lookup_account.php", "<account_out><authenticator>key</authenticator></account_out>");
  await page.keyboard.press("Enter");

  await expect(page.getByRole("progressbar", { name: "Progress of app_0" })).toBeVisible();
  stage.finishTasks();
  await follow(page, "History");
  await expect(page.getByRole("row", { name: /app_0/ })).toContainText("Succeeded");

  await follow(page, "Projects");
  await button(page, "Remove").click();
  await button(page.getByRole("dialog"), "Remove").click();
  await expect(page.getByText("No project has been added yet")).toBeVisible();
});

test("a wrong key is refused in the form, and the right one replaces it", async ({ page, stage }) => {
  await stage.addTasks("app", 1);
  await stage.serve("/get_project_config.php", "<project_config><name>Test</name></project_config>");
  const refusal = '<message priority="notice">Invalid or missing account key.</message>';
  await stage.serve("/cgi", `<scheduler_reply>\n${refusal}\n</scheduler_reply>\n`);
  await stage.start();
  await stage.open(page);
  await page.getByLabel("Address of a project").fill(stage.facts.project);
  await page.keyboard.press("Enter");
  await page.getByLabel("Use an account key").check();
  await page.getByLabel("Account key", { exact: true }).fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("refuses the account key");

  await stage.order("unedit");
  await page.getByLabel("Account key", { exact: true }).fill("right");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("progressbar", { name: "Progress of app_0" })).toBeVisible();
});

test("an account manager is joined and left", async ({ page, stage }) => {
  const key = `1024\n${"c5".repeat(128)}\n${"010001".padStart(256, "0")}\n.`;
  await stage.serve("/get_project_config.php", "<project_config><name>Boss</name><account_manager/></project_config>");
  await stage.serve("/rpc.php", `<acct_mgr_reply><name>Boss</name><signing_key>${key}</signing_key></acct_mgr_reply>`);
  await stage.start();
  await stage.open(page);
  await page.getByLabel("Address of a project").fill(stage.facts.project);
  await page.keyboard.press("Enter");
  await page.getByLabel("Email address").fill("me@example.org");
  await page.getByLabel("Password").fill("secret");
  await button(page, "Join").click();

  const manager = page.getByRole("region", { name: "Account manager" });
  await expect(manager).toContainText("Boss");
  await button(manager, "Leave").click();
  await button(page.getByRole("dialog"), "Leave").click();
  await expect(manager).toHaveCount(0);
});
