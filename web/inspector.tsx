import { useState } from "preact/hooks";
import type { Batch, Document } from "../src/server/review/schemas.js";
import type { Explanation } from "../src/server/schemas.js";
import { call, documentPath, useLoaded } from "./api.js";
import { Choices } from "./choices.js";
import { Cuts } from "./cuts.js";
import { marksOf, Reasons } from "./explanation.js";
import { useKeys } from "./keys.js";
import { loadPreview, Sheet, Thumbnail } from "./preview.js";
import { counted, fileName, percent, REASONS, sentence } from "./words.js";

interface Props {
  document: Document;
  alike: Document[];
  classes: string[];
  busy: boolean;
  onLabel(ids: string[], label: string): void;
  onCut(batch: Batch, firstPages: number[]): void;
  onOpen(id: string): void;
}

/** One document, large, with all that can be done to it. It is made afresh for each. */
export function Inspector({ document, alike, classes, busy, onLabel, onCut, onOpen }: Props) {
  const { id, path, result, part } = document;
  const [page, setPage] = useState<number>();
  const [ticked, setTicked] = useState<string[]>([]);
  const [zoomed, setZoomed] = useState(false);
  const [cutting, setCutting] = useState(false);
  const [explaining, setExplaining] = useState(false);
  const preview = useLoaded(document.error ? null : `${page}`, () =>
    loadPreview(id, "large", page),
  );
  const why = useLoaded(explaining ? `${result?.model}` : null, () =>
    call<Explanation>("GET", documentPath(id, "explanation")),
  );

  const shown = preview.value;
  const error = document.error ?? preview.error;
  const together = alike.map((other) => other.id).filter((other) => ticked.includes(other));
  const turn = (by: number) =>
    shown && setPage(Math.min(Math.max(shown.page + by, 1), shown.pageCount));
  const all = together.length === alike.length;
  const tickAll = () => setTicked(all ? [] : alike.map((other) => other.id));
  const canCut = part !== undefined || (document.pageCount ?? 1) > 1;
  useKeys({
    arrowleft: () => turn(-1),
    arrowright: () => turn(1),
    a: tickAll,
    z: () => setZoomed(!zoomed),
    c: () => setCutting(canCut),
    e: () => setExplaining(!explaining && result !== undefined),
  });

  return (
    <>
      <section class="stage" aria-label="Preview">
        <header>
          <h2 class="name">{fileName(path)}</h2>
          {shown && shown.pageCount > 1 && (
            <span class="pager">
              <button type="button" aria-label="Previous page" onClick={() => turn(-1)}>
                ←
              </button>
              Page {shown.page} of {shown.pageCount}
              <button type="button" aria-label="Next page" onClick={() => turn(1)}>
                →
              </button>
            </span>
          )}
          <button type="button" aria-pressed={zoomed} onClick={() => setZoomed(!zoomed)}>
            Zoom <kbd>Z</kbd>
          </button>
        </header>
        <div class={zoomed ? "view zoomed" : "view"}>
          {error && <p class="error">{sentence(error.message)}</p>}
          {shown?.text && <pre>{shown.text}</pre>}
          {shown && (
            <Sheet
              picture={shown.picture}
              name={fileName(path)}
              marks={why.value?.page === shown.page ? marksOf(why.value) : []}
            />
          )}
        </div>
      </section>

      <section class="panel" aria-label="Decision">
        <Standing document={document} />
        {!document.error && (
          <>
            <h3>
              {together.length > 0 ? `What are these ${together.length + 1}?` : "What is it?"}
            </h3>
            <Choices
              document={document}
              classes={classes}
              disabled={busy || !shown}
              onChoose={(label) => onLabel([id, ...together], label)}
            />
          </>
        )}
        <div class="row">
          {result && (
            <button
              type="button"
              aria-expanded={explaining}
              onClick={() => setExplaining(!explaining)}
            >
              Explain <kbd>E</kbd>
            </button>
          )}
          {canCut && (
            <button
              type="button"
              class={document.doubtfulCut ? "primary" : ""}
              onClick={() => setCutting(true)}
            >
              Check the cuts <kbd>C</kbd>
            </button>
          )}
        </div>
        {explaining && !why.value && !why.error && <progress aria-label="Explaining" />}
        {why.error && <p class="error">{sentence(why.error.message)}</p>}
        {why.value && <Reasons explanation={why.value} />}
        {alike.length > 0 && (
          <>
            <header>
              <h3>{counted(alike.length, "alike document")}</h3>
              <button type="button" onClick={tickAll}>
                {all ? "Tick none" : "Tick all"} <kbd>A</kbd>
              </button>
            </header>
            <ul class="tiles">
              {alike.map((other) => (
                <li key={other.id}>
                  <label>
                    <Thumbnail id={other.id} />
                    <input
                      type="checkbox"
                      aria-label={`Also ${fileName(other.path)}`}
                      checked={together.includes(other.id)}
                      onChange={({ currentTarget: { checked } }) =>
                        setTicked(
                          checked
                            ? [...together, other.id]
                            : together.filter((one) => one !== other.id),
                        )
                      }
                    />
                  </label>
                  <button type="button" class="link name" onClick={() => onOpen(other.id)}>
                    {fileName(other.path)}
                  </button>
                </li>
              ))}
            </ul>
          </>
        )}
      </section>
      {cutting && (
        <Cuts
          document={document}
          onClose={() => setCutting(false)}
          onCut={(batch, firstPages) => {
            setCutting(false);
            onCut(batch, firstPages);
          }}
        />
      )}
    </>
  );
}

/** Why the document is where it is. */
function Standing({
  document: { label, confirmed, result, error, doubtfulCut, part },
}: Pick<Props, "document">) {
  const [tone, tag] = error
    ? ["bad", "Unreadable"]
    : label !== null
      ? ["good", `${confirmed ? "Confirmed" : "Filed"} as ${label}`]
      : [
          "doubt",
          doubtfulCut
            ? "The cut is in doubt"
            : result
              ? REASONS[result.reason ?? "low-confidence"]
              : "No model yet",
        ];
  const [first, last] = [part?.pages[0], part?.pages.at(-1)];
  return (
    <p class="standing">
      <span class={`tag ${tone}`}>{tag}</span>
      {result && !confirmed && result.reason !== "blank" && (
        <span class="quiet">confidence {percent(result.confidence)}</span>
      )}
      {part && (
        <span class="quiet">
          {first === last ? `page ${first}` : `pages ${first} to ${last}`} of a batch
        </span>
      )}
    </p>
  );
}
