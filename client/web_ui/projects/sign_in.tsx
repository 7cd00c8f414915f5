// Signing in to a project or an account manager, or making an account.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { post, request } from "../core/api";
import { Cell } from "../core/cell";
import { go } from "../core/route";
import type { ProjectConfig } from "../core/types";
import { Form, tell } from "../widgets/actions";

export interface Site {
  url: string;
  config: ProjectConfig | null; // null if the site would not describe itself
}

// A project is attached before it has answered, and the form must stay to show what it says.
export const signingIn = new Cell(false);

const ways = { existing: "I have an account", create: "Make an account", key: "Use an account key" };
type Way = keyof typeof ways;

// Tags are dropped as text: the markup is never parsed into a document.
function termsOf(config: ProjectConfig): string {
  const terms = config.terms_of_use ?? "";
  if (!config.terms_are_html) return terms;
  const entities: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: " " };
  return terms
    .replace(/<(br|\/p|\/li|\/h\d)[^<>]*>/gi, "\n")
    .replace(/<[^<>]*>/g, "")
    .replace(/&(\w+);/g, (all, name: string) => entities[name] ?? all);
}

async function finish({ url: typed, config }: Site, way: Way, field: (name: string) => string): Promise<void> {
  const url = config?.url ?? typed;
  const who = { login: field("login"), password: field("password") };
  if (config?.is_account_manager) {
    const { messages } = await request<{ messages: string[] }>("PUT", "account_manager", { url, ...who });
    tell(messages.join(" ") || `Joined ${config.name ?? url}`);
    return go("projects");
  }
  const fresh = way === "create" && {
    create: true,
    user_name: field("user_name"),
    accepts_terms: field("terms") !== "",
  };
  const { account_key } =
    way === "key"
      ? { account_key: field("key") }
      : await post<{ account_key: string }>("accounts", { url: config?.accounts_url ?? url, ...who, ...fresh });
  signingIn.set(true);
  await post("projects", { url, account_key, name: config?.name, wait: true });
  signingIn.set(false);
  tell(`Added ${config?.name ?? url}`);
  go("");
}

function Credentials({ config, fresh }: { config: ProjectConfig; fresh: boolean }): JSX.Element {
  return (
    <>
      <label>
        {config.uses_user_name ? "User name" : "Email address"}
        <input name="login" required autocomplete="off" autocapitalize="off" />
      </label>
      <label>
        Password
        <input
          name="password"
          type="password"
          required
          autocomplete="off"
          minLength={fresh ? config.min_password_length : 0}
        />
      </label>
      {fresh && (
        <label>
          Name to show in the project's statistics
          <input name="user_name" required />
        </label>
      )}
      {fresh && config.terms_of_use && (
        <>
          <pre class="prose" tabIndex={0}>
            {termsOf(config)}
          </pre>
          <label class="row">
            <input type="checkbox" name="terms" required /> I accept these terms of use
          </label>
        </>
      )}
    </>
  );
}

export function SignIn({ site, back }: { site: Site; back: () => void }): JSX.Element {
  const { config } = site;
  const offered: Way[] = !config
    ? ["key"]
    : config.is_account_manager
      ? ["existing"]
      : config.creates_accounts
        ? ["existing", "create", "key"]
        : ["existing", "key"];
  const [way, setWay] = useState(offered[0] ?? "key");
  useEffect(() => () => signingIn.set(false), []);
  return (
    <section class="panel stack">
      <div class="row spread top">
        <div class="grow">
          <h2>Sign in to {config?.name ?? site.url}</h2>
          <p class="dim small">{config?.url ?? site.url}</p>
        </div>
        <button onClick={back}>Back</button>
      </div>
      {offered.length > 1 && (
        <div class="row" role="radiogroup" aria-label="How to sign in">
          {offered.map((each) => (
            <label key={each} class="row">
              <input type="radio" name="way" checked={each === way} onChange={() => setWay(each)} /> {ways[each]}
            </label>
          ))}
        </div>
      )}
      <Form
        key={way}
        verb={config?.is_account_manager ? "Join" : "Add the project"}
        submit={(field) => finish(site, way, field)}
      >
        {way === "key" || !config ? (
          <label>
            Account key
            <input name="key" required autocomplete="off" />
          </label>
        ) : (
          <Credentials config={config} fresh={way === "create"} />
        )}
      </Form>
    </section>
  );
}
