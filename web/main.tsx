import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ErrorReport } from "../src/errors.js";
import type { Overview } from "../src/server/review/schemas.js";
import { call, usePolled } from "./api.js";
import { Dialog } from "./dialog.js";
import { useHistory } from "./history.js";
import { useKeys } from "./keys.js";
import { Models, Progress } from "./training.js";
import { Try, useTrials } from "./try.js";
import { counted, sentence } from "./words.js";
import { Workbench } from "./workbench.js";

const TABS = {
  review: "Review",
  filed: "Filed",
  failed: "Unreadable",
  try: "Try a file",
  model: "Model",
};
type Tab = keyof typeof TABS;

const KEYS = {
  Enter: "confirm the best guess",
  "1–9": "choose a class",
  N: "type another or a new class",
  A: "tick all alike documents, to label them together",
  U: "undo",
  "↓ ↑": "next and previous document",
  "→ ←": "next and previous page",
  Z: "zoom",
  E: "explain",
  C: "check the cuts",
  R: "retrain",
};

function App() {
  const { value: overview, error, reload } = usePolled<Overview>("v1/review");
  const [hash, setHash] = useState(location.hash);
  const [helping, setHelping] = useState(false);
  const [refusal, setRefusal] = useState<ErrorReport>();
  const history = useHistory();
  const trials = useTrials(() => location.assign("#try"));
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);

  const train = (method: string, path = "training", body?: unknown) =>
    call(method, `v1/review/${path}`, body)
      .then(() => setRefusal(undefined), setRefusal)
      .then(reload);
  const onUse = (model: string) => train("PUT", "model", { hash: model });
  const canTrain = overview && ["idle", "done", "failed"].includes(overview.training.state);
  useKeys({ "?": () => setHelping(true), r: () => canTrain && train("POST") });

  if (error?.code === "UNAUTHORIZED") return <SignIn onToken={reload} />;
  // A service without folders to review has only the first route, so the page has only one tab.
  const bare = error?.code === "NOT_FOUND";
  const counts: Partial<Record<Tab, number>> = overview?.counts ?? {};
  const tabs = (Object.keys(TABS) as Tab[]).filter((name) =>
    overview ? name !== "failed" || counts.failed : bare && name === "try",
  );
  const tab = tabs.find((name) => `#${name}` === hash) ?? tabs[0];
  const trouble = (!bare && error) || overview?.trouble || refusal;

  return (
    <>
      <header class="top">
        <h1>
          <img src="icon.svg" alt="" /> pagesort
        </h1>
        <nav>
          {tabs.map((name) => (
            <a key={name} href={`#${name}`} aria-current={name === tab && "page"}>
              {TABS[name]}{" "}
              {counts[name] ? <span class="tag">{counts[name].toLocaleString("en")}</span> : null}
            </a>
          ))}
        </nav>
        {overview && (
          <div class="row">
            {overview.counts.untaught > 0 && (
              <span class="quiet">{counted(overview.counts.untaught, "new label")}</span>
            )}
            <button
              type="button"
              class={overview.counts.untaught > 0 ? "primary" : ""}
              disabled={!canTrain}
              onClick={() => train("POST")}
            >
              {overview.models.length > 0 ? "Retrain" : "Train"} <kbd>R</kbd>
            </button>
            <button type="button" class="keys" onClick={() => setHelping(true)}>
              Keys <kbd>?</kbd>
            </button>
          </div>
        )}
      </header>
      {trouble && (
        <p class="banner failed" role="alert">
          {sentence(trouble.message)}
        </p>
      )}
      {overview && (
        <Progress training={overview.training} onStop={() => train("DELETE")} onUse={onUse} />
      )}
      {tab === "try" && <Try {...trials} />}
      {overview && tab === "model" && <Models overview={overview} onUse={onUse} />}
      {overview && tab && tab !== "try" && tab !== "model" && (
        <Workbench key={tab} status={tab} overview={overview} history={history} onChange={reload} />
      )}
      {helping && (
        <Dialog title="Keys" onClose={() => setHelping(false)}>
          <dl>
            {Object.entries(KEYS).map(([key, action]) => (
              <div key={key}>
                <dt>
                  <kbd>{key}</kbd>
                </dt>
                <dd>{action}</dd>
              </div>
            ))}
          </dl>
          <footer>
            <button type="button" onClick={() => setHelping(false)}>
              Close
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}

function SignIn({ onToken }: { onToken(): void }) {
  return (
    <main class="empty">
      <h2>This service needs its token</h2>
      <form
        class="row"
        onSubmit={(event) => {
          event.preventDefault();
          sessionStorage.setItem(
            "token",
            String(new FormData(event.currentTarget).get("token")).trim(),
          );
          onToken();
        }}
      >
        <input name="token" type="password" aria-label="Token" pattern="\s*[!-~]+\s*" required />
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
      {sessionStorage.getItem("token") && (
        <p class="error" role="alert">
          That token is wrong.
        </p>
      )}
    </main>
  );
}

// What was clicked with a mouse gives up the focus, so that Enter goes on confirming.
addEventListener("click", ({ detail, target }) => {
  if (detail > 0)
    (target as Element)
      .closest<HTMLElement>("main button, main [type=checkbox], .top a, .top button")
      ?.blur();
});
render(<App />, document.body);
