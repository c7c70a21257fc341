import type { Change, ModelFacts, Overview, Training } from "../src/server/review/schemas.js";
import { Dialog } from "./dialog.js";
import { counted, percent, sentence } from "./words.js";

interface Actions {
  /** Stops, discards or clears whatever is shown. */
  onStop(): void;
  onUse(hash: string): void;
}

const accuracyOf = ({ accuracy }: ModelFacts) =>
  accuracy === null ? "not measured" : percent(accuracy, 1);
const sizeOf = ({ examples }: ModelFacts) => Object.values(examples).reduce((a, b) => a + b, 0);

function Accuracy({ before, after }: Change) {
  if (after.accuracy === null && before?.accuracy == null)
    return <span>There are too few examples to measure accuracy.</span>;
  return (
    <span>
      Cross-validated accuracy: {before && `${accuracyOf(before)} → `}
      <strong>{accuracyOf(after)}</strong>.
    </span>
  );
}

function Skipped({ skipped }: Change) {
  if (skipped.length === 0) return null;
  return (
    <details>
      <summary>Some examples were left out</summary>
      <ul>
        {skipped.map((reason) => (
          <li key={reason}>{reason}</li>
        ))}
      </ul>
    </details>
  );
}

/** How a change of model is going, and the question if there is one. */
export function Progress({ training, onStop, onUse }: Actions & { training: Training }) {
  if (training.state === "idle") return null;
  if (training.state === "asking") {
    const { vanishing, shrinking, before, after } = training;
    return (
      <Dialog title="Use the new model?" onClose={onStop}>
        {vanishing.length > 0 ? (
          <p>
            It would no longer know <strong>{vanishing.join(", ")}</strong>, as the examples folder
            has no usable documents of {vanishing.length > 1 ? "these classes" : "that class"}.
          </p>
        ) : shrinking ? (
          <p>
            It has learned from {counted(sizeOf(after), "example")}, and the present one from{" "}
            {sizeOf(before!)}. Check that the examples folder holds those too.
          </p>
        ) : (
          <p>
            Its accuracy is lower. That can come from a wrong label. It can also come from right
            ones, since the pages that you confirmed are the hardest, and are now among those it is
            measured on.
          </p>
        )}
        <p>
          <Accuracy {...training} />
        </p>
        <Skipped {...training} />
        <footer>
          <button type="button" onClick={onStop}>
            Keep the present model
          </button>
          <button type="button" class="primary" onClick={() => onUse(after.hash)}>
            Use the new model
          </button>
        </footer>
      </Dialog>
    );
  }
  const working = training.state === "running" || training.state === "sorting";
  return (
    <section class={`banner ${training.state}`} aria-label="Training">
      <div role="status">
        {training.state === "running" && `Training: ${training.task}…`}
        {training.state === "failed" && sentence(training.error.message)}
        {"after" in training && (
          <>
            <strong>The model has been swapped.</strong> <Accuracy {...training} />{" "}
            {training.state === "sorting"
              ? "Sorting the doubts again…"
              : `It filed ${counted(training.filed, "document")} from review.`}
            <Skipped {...training} />
          </>
        )}
      </div>
      {working && (
        <progress
          aria-label="Progress"
          {...(training.total ? { value: training.done, max: training.total } : {})}
        />
      )}
      <button type="button" onClick={onStop}>
        {working ? "Stop" : "Close"}
      </button>
    </section>
  );
}

export function Models({ overview, onUse }: Pick<Actions, "onUse"> & { overview: Overview }) {
  const [model, ...earlier] = overview.models;
  const origin = ({ trained }: ModelFacts) =>
    trained
      ? `Trained ${new Date(trained).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`
      : "Given at the start";
  const size = (facts: ModelFacts) =>
    `${counted(Object.keys(facts.examples).length, "class", "classes")}, ${counted(sizeOf(facts), "example")}`;
  if (!model) {
    return (
      <main class="empty">
        <h2>No model yet</h2>
        <p class="quiet">Label about five documents of each kind under Review, then press Train.</p>
      </main>
    );
  }
  return (
    <main class="column">
      <section class="card">
        <h2>The model in use</h2>
        <p>
          {origin(model)}: {size(model)}. Cross-validated accuracy:{" "}
          <strong>{accuracyOf(model)}</strong>.
        </p>
        <table>
          <thead>
            <tr>
              <th>Class</th>
              <th class="number">Learned from</th>
            </tr>
          </thead>
          <tbody>
            {overview.classes.map((name) => (
              <tr key={name}>
                <td>{name}</td>
                <td class="number">
                  {Object.hasOwn(model.examples, name) ? model.examples[name] : "not yet"}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        <p class="quiet">
          Its file is <code>{model.path}</code>
        </p>
      </section>
      {earlier.length > 0 && (
        <section class="card">
          <h2>Earlier models</h2>
          <table>
            <tbody>
              {earlier.map((facts) => (
                <tr key={facts.hash}>
                  <td>
                    {origin(facts)}
                    <div class="quiet">
                      {size(facts)}; accuracy {accuracyOf(facts)}
                    </div>
                  </td>
                  <td class="number">
                    <button type="button" onClick={() => onUse(facts.hash)}>
                      Restore
                    </button>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </section>
      )}
    </main>
  );
}
