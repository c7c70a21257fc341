import { useEffect, useRef, useState } from "preact/hooks";
import type { ErrorReport } from "../src/errors.js";
import type { Explanation } from "../src/server/schemas.js";
import { call, type Loaded } from "./api.js";
import { marksOf, Reasons } from "./explanation.js";
import { Sheet } from "./preview.js";
import { percent, REASONS, ranked, sentence } from "./words.js";

export interface Trial extends Loaded<Explanation> {
  key: number;
  name: string;
}

/** Explains files one after another, wherever on the page they are dropped. */
export function useTrials(onDrop: () => void) {
  const [trials, setTrials] = useState<Trial[]>([]);
  const line = useRef({ last: Promise.resolve(), count: 0 }).current;
  const add = (files: FileList) => {
    const added = [...files].map((file) => {
      const trial = { key: line.count++, name: file.name };
      const form = new FormData();
      form.set("file", file);
      const settle = (loaded: Loaded<Explanation>) =>
        setTrials((all) => all.map((other) => (other === trial ? { ...trial, ...loaded } : other)));
      line.last = line.last
        .then(() => call<Explanation>("POST", "v1/explain?preview=true", form))
        .then(
          (value) => settle({ value }),
          (error: ErrorReport) => settle({ error }),
        );
      return trial;
    });
    setTrials((earlier) => [...added, ...earlier]);
  };
  useEffect(() => {
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      add(event.dataTransfer.files);
      onDrop();
    };
  });
  return { trials, add };
}

export function Try({ trials, add }: ReturnType<typeof useTrials>) {
  return (
    <main class="column">
      <label class="drop">
        <strong>Drop files here, or choose them</strong>
        <span class="quiet">You see what kind each is, and why. They are not kept.</span>
        <input
          type="file"
          multiple
          onChange={({ currentTarget: input }) => {
            add(input.files!);
            input.value = "";
          }}
        />
      </label>
      {trials.map(({ key, name, value, error }) => (
        <article key={key} class="card trial" aria-label={name} aria-busy={!value && !error}>
          {value && <Sheet picture={value.preview!.picture} name={name} marks={marksOf(value)} />}
          <div>
            <p class="quiet name">{name}</p>
            {value && <Answer explanation={value} />}
            {error && <p class="error">{sentence(error.message)}</p>}
            {!value && !error && <progress aria-label="Reading" />}
          </div>
        </article>
      ))}
    </main>
  );
}

function Answer({ explanation }: { explanation: Explanation }) {
  const { label, reason, confidence } = explanation;
  return (
    <>
      <h2>
        {label ?? REASONS[reason!]}{" "}
        {label !== null && <span class="tag good">{percent(confidence)} sure</span>}
      </h2>
      <ul class="candidates">
        {ranked(explanation)
          .slice(0, 3)
          .map(([name, score]) => (
            <li key={name} class="candidate" style={{ "--score": percent(score) }}>
              <span>{name}</span>
              <span class="number">{percent(score)}</span>
            </li>
          ))}
      </ul>
      <Reasons explanation={explanation} />
    </>
  );
}
