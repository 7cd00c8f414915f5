import { expect } from "@playwright/test";
import { button, card, follow, test } from "./stage";

test("a mistake is shown while it is typed, and saving keeps the comments", async ({ page, stage }) => {
  await stage.addTasks("app", 4);
  await stage.attachAndOpen(page);
  await expect(card(page, 0).getByRole("progressbar")).toHaveCount(1);
  await follow(page, "Settings");
  await follow(page, "Files");
  await page.getByLabel("File", { exact: true }).selectOption("holdfast.xml");
  const text = page.getByLabel("Text of holdfast.xml");
  const check = page.getByRole("region", { name: "Check" });
  const file = (value: string) =>
    `<holdfast>\n  <!-- mine -->\n  <stall_timeout>${value}</stall_timeout>\n</holdfast>\n`;

  await text.fill(file("soon"));
  await expect(check).toContainText(/Line 3.*"soon" is not a number/);
  await expect(button(page, "Save")).toHaveCount(0);
  await text.fill(file("600"));
  await expect(check).toContainText("has stalled: 600");
  await button(page, "Save").click();
  await expect(check).toContainText("As saved");
  expect(stage.read("holdfast.xml")).toBe(file("600"));

  await follow(page, "Cards");
  const share = card(page, 0).getByLabel("gpu_usage");
  await share.fill("2");
  await expect(page.getByText('"2" is more than 1')).toBeVisible();
  await share.fill("0.5");
  await expect(page.getByRole("list", { name: "What saving changes" })).toContainText(/at once on NVIDIA 0.*1 → 2/);
  await button(page, "Save").click();
  await follow(page, "Overview");
  // A running task keeps its share of the card until it starts again.
  await button(card(page, 0), "Pause").click();
  await expect(card(page, 0).getByRole("progressbar")).toHaveCount(0);
  await button(card(page, 0), "Resume").click();
  await expect(card(page, 0).getByRole("progressbar")).toHaveCount(2);
  expect(stage.read("holdfast.xml")).toContain(file("600").replace("</holdfast>\n", "  <device>"));
});
