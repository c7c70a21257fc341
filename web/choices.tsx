import { useRef } from "preact/hooks";
import type { Document } from "../src/server/review/schemas.js";
import { useKeys } from "./keys.js";
import { percent, ranked } from "./words.js";

interface Props {
  document: Document;
  classes: string[];
  disabled: boolean;
  onChoose(label: string): void;
}

const KEYS = 9;
const MAX_RANKED = 5;

/** The best classes, then those that the model has yet to learn, each on a key; and a field for any. */
export function Choices({ document, classes, disabled, onChoose }: Props) {
  const field = useRef<HTMLInputElement>(null);
  const scored = ranked(document.result);
  const unlearned = classes.filter((name) => !scored.some(([known]) => known === name));
  const choices = [
    ...scored.slice(0, MAX_RANKED),
    ...unlearned.map((name) => [name] as const),
  ].slice(0, KEYS);
  const usual = document.label ?? scored[0]?.[0];
  const choose = (label?: string) => !disabled && label && onChoose(label);
  useKeys({
    ...Object.fromEntries(choices.map(([name], i) => [i + 1, () => choose(name)])),
    enter: () => choose(usual),
    n: () => field.current!.focus(),
  });

  return (
    <>
      <ol class="candidates" aria-label="Classes">
        {choices.map(([name, score], i) => (
          <li key={name}>
            <button
              type="button"
              class={name === usual ? "candidate usual" : "candidate"}
              style={{ "--score": percent(score ?? 0) }}
              aria-disabled={disabled}
              onClick={() => choose(name)}
            >
              <kbd>{i + 1}</kbd>
              <span>{name}</span>
              {name === usual && <kbd>Enter</kbd>}
              {score !== undefined && <span class="number">{percent(score)}</span>}
            </button>
          </li>
        ))}
      </ol>
      <form
        class="other"
        onSubmit={(event) => {
          event.preventDefault();
          const input = field.current!;
          if (!input.value.trim() || disabled) return;
          onChoose(input.value.trim());
          input.value = "";
          input.blur();
        }}
      >
        <kbd>N</kbd>
        <input
          ref={field}
          list="classes"
          aria-label="Another or a new class"
          placeholder="Another or a new class…"
          autocomplete="off"
          maxLength={80}
          onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.blur()}
        />
        <button type="submit">File</button>
        <datalist id="classes">
          {classes.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </form>
    </>
  );
}
