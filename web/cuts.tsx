import { useEffect, useRef, useState } from "preact/hooks";
import type { Batch, Document } from "../src/server/review/schemas.js";
import { call, documentPath, useLoaded } from "./api.js";
import { Dialog } from "./dialog.js";
import { Thumbnail } from "./preview.js";
import { counted, percent, sentence } from "./words.js";

interface Props {
  document: Document;
  onCut(batch: Batch, firstPages: number[]): void;
  onClose(): void;
}

/** All pages of the scan that a document came from, to choose where documents start. */
export function Cuts({ document, onCut, onClose }: Props) {
  const { value: batch, error } = useLoaded(documentPath(document.id, "batch"), (path) =>
    call<Batch>("GET", path),
  );
  return (
    <Dialog title="Where does each document start?" wide onClose={onClose}>
      {error && <p class="error">{sentence(error.message)}</p>}
      {batch && <Pages batch={batch} document={document} onCut={onCut} onClose={onClose} />}
    </Dialog>
  );
}

function Pages({ batch, document, onCut, onClose }: Props & { batch: Batch }) {
  const [firsts, setFirsts] = useState(batch.firstPages);
  const list = useRef<HTMLOListElement>(null);
  const own = document.part?.pages[0] ?? 1;
  useEffect(() => list.current!.querySelectorAll("input")[Math.max(own - 1, 1)]?.focus(), [own]);
  const toggle = (page: number) =>
    setFirsts(
      firsts.includes(page)
        ? firsts.filter((first) => first !== page)
        : [...firsts, page].sort((a, b) => a - b),
    );
  const starting = new Set(firsts);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onCut(batch, firsts);
      }}
    >
      <p class="quiet">
        Tick each first page.{batch.starts && " The figure is the chance that it is one."}
      </p>
      <ol class="tiles cuts" ref={list}>
        {Array.from({ length: batch.pageCount }, (_, i) => i + 1).map((page) => (
          <li key={page}>
            <label>
              <Thumbnail id={batch.id} page={page} />
              <input
                type="checkbox"
                aria-label={`Page ${page} starts a document`}
                checked={starting.has(page)}
                disabled={page === 1}
                onChange={() => toggle(page)}
              />
            </label>
            Page {page}{" "}
            {page > 1 && batch.starts && (
              <span class="quiet">{percent(batch.starts[page - 1]!)}</span>
            )}
          </li>
        ))}
      </ol>
      <footer>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button type="submit" class="primary">
          Save as {counted(firsts.length, "document")}
        </button>
      </footer>
    </form>
  );
}
