import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Document, Listing, Overview } from "../src/server/review/schemas.js";
import { usePolled } from "./api.js";
import type { History } from "./history.js";
import { Inspector } from "./inspector.js";
import { useKeys } from "./keys.js";
import { loadPreview, Thumbnail } from "./preview.js";
import { counted, fileName, ranked } from "./words.js";

interface Props {
  status: "review" | "filed" | "failed";
  overview: Overview;
  history: History;
  onChange(): void;
}

const STEP = 40;
const EMPTY = {
  review: ["Nothing to review", "Documents that the model is not sure of will appear here."],
  filed: ["No documents", "Filed documents appear here, the latest first."],
  failed: ["No unreadable files", "Files that cannot be read appear here, with the reason."],
};

/** A list of documents, and the one that is open. */
export function Workbench({ status, overview, history, onChange }: Props) {
  const [open, setOpen] = useState("");
  const [filter, setFilter] = useState({ search: "", label: "" });
  const [limit, setLimit] = useState(STEP);
  const [busy, setBusy] = useState(false);
  const query = new URLSearchParams({ status, ...filter, limit: `${limit}`, keep: open });
  const { value: listing, reload } = usePolled<Listing>(`v1/review/documents?${query}`);

  // A document stays open while the list changes around it. Once it has gone, the next takes its place.
  const groups = listing?.groups ?? [];
  const place = useRef(0);
  const found = groups.findIndex((group) => group.some(({ id }) => id === open));
  const at = found >= 0 ? found : Math.min(place.current, groups.length - 1);
  const group = groups[at] ?? [];
  const current = group.find(({ id }) => id === open) ?? group[0];
  place.current = Math.max(at, 0);
  useLayoutEffect(() => {
    if (current && !busy) setOpen(current.id);
  }, [current?.id, busy]);

  const next = groups[at + 1]?.[0];
  const entry = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (next && !next.error) loadPreview(next.id, "large");
  }, [next?.id]);
  useEffect(() => {
    entry.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
    // On a narrow screen the list lies below the preview.
    scrollTo(0, 0);
  }, [current?.id]);

  const more = groups.length >= limit;
  const move = (by: number) => {
    if (more && at + by >= groups.length - 2) setLimit(limit + STEP);
    if (groups[at + by]) setOpen(groups[at + by]![0]!.id);
  };
  const change = async (work: () => Promise<unknown>) => {
    if (busy) return;
    setBusy(true);
    await work();
    onChange();
    await reload();
    setBusy(false);
  };
  const undo = () => change(async () => setOpen((await history.undo()) ?? open));
  const [down, up] = [() => move(1), () => move(-1)];
  useKeys({ arrowdown: down, j: down, arrowup: up, k: up, u: undo, "ctrl+z": undo });

  return (
    <main class="workbench" aria-busy={busy}>
      <section class="list" aria-label="Documents">
        <header>
          <input
            type="search"
            aria-label="Find by name"
            placeholder="Find by name…"
            onInput={({ currentTarget }) => setFilter({ ...filter, search: currentTarget.value })}
            onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
          />
          {status === "filed" && (
            <select
              aria-label="Class"
              onChange={({ currentTarget }) => setFilter({ ...filter, label: currentTarget.value })}
            >
              <option value="">All classes</option>
              {overview.classes.map((name) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
          )}
        </header>
        <ol>
          {groups.map((members, i) => {
            const first = i === at ? current! : members[0]!;
            return (
              <li key={members[0]!.id}>
                <button
                  type="button"
                  ref={i === at ? entry : undefined}
                  aria-current={i === at}
                  tabIndex={i === at ? 0 : -1}
                  onClick={() => setOpen(first.id)}
                >
                  {!first.error && <Thumbnail id={first.id} />}
                  <span>
                    <span class="name">{fileName(first.path)}</span>
                    <span class="quiet name">{hint(first)}</span>
                    {members.length > 1 && <span class="tag">+{members.length - 1} alike</span>}
                  </span>
                </button>
              </li>
            );
          })}
          {more && (
            <li>
              <button type="button" onClick={() => setLimit(limit + STEP)}>
                More of {counted(listing!.total, "document")}
              </button>
            </li>
          )}
        </ol>
      </section>
      {current && (
        <Inspector
          key={current.id}
          document={current}
          alike={group.filter((other) => other !== current)}
          classes={overview.classes}
          busy={busy}
          onOpen={setOpen}
          onCut={(batch, firstPages) => change(() => history.cut(batch, firstPages))}
          onLabel={(ids, label) => change(() => history.label(ids, label))}
        />
      )}
      {listing && !current && (
        <section class="empty">
          <h2>{filter.search ? "No such name" : EMPTY[status][0]}</h2>
          <p class="quiet">{EMPTY[status][1]}</p>
        </section>
      )}
      <footer>
        <span role="status" class={history.notice?.failed ? "error" : ""}>
          {history.notice?.text}
        </span>
        <button type="button" disabled={!history.canUndo} onClick={undo}>
          Undo <kbd>U</kbd>
        </button>
        <button type="button" disabled={!next} onClick={down}>
          Skip <kbd>↓</kbd>
        </button>
      </footer>
    </main>
  );
}

function hint({ label, confirmed, result, error, doubtfulCut }: Document): string {
  if (error) return error.code.toLowerCase().replace("_", " ");
  if (label !== null) return confirmed ? `${label} ✓` : label;
  if (doubtfulCut) return "doubtful cut";
  const [best] = ranked(result);
  return best && result?.reason !== "unfamiliar" ? `${best[0]}?` : (result?.reason ?? "");
}
