import type { Explanation } from "../src/server/schemas.js";
import { percent, ranked } from "./words.js";

const SEES: Record<string, string> = {
  layout: "Where the words lie",
  wavelet: "Coarse shapes",
  holistic: "The whole page",
  header: "The top",
  footer: "The bottom",
  left: "The left side",
  right: "The right side",
  text: "Its wording",
  meaning: "What it says",
  keywords: "Key phrases",
};

const chainsOf = (explanation: Explanation) =>
  explanation.chains.filter(({ label }) => label === ranked(explanation)[0]?.[0]).slice(0, 4);

/** Where the words stand that counted for the best guess. */
export const marksOf = (explanation: Explanation) =>
  [...explanation.words, ...chainsOf(explanation)].flatMap(({ boxes }) => boxes);

/** What each stream said, and the words that counted. */
export function Reasons({ explanation }: { explanation: Explanation }) {
  const { opinions, words, page, pageCount } = explanation;
  const telling = new Set([
    ...chainsOf(explanation).map((chain) => chain.words.join(" ")),
    ...words.map(({ text }) => text),
  ]);
  if (opinions.length === 0) return <p class="quiet">There is nothing on the page to go by.</p>;
  return (
    <div class="reasons">
      <table>
        <thead>
          <tr>
            <th>{pageCount > 1 ? `Going by page ${page}` : "Going by"}</th>
            <th>it is</th>
            <th class="number">Score</th>
          </tr>
        </thead>
        <tbody>
          {opinions.map(({ stream, label, scores, used }) => (
            <tr key={stream} class={used ? "" : "quiet"}>
              <td title={`The stream ${stream}`}>
                {Object.hasOwn(SEES, stream) ? SEES[stream] : stream}
                {!used && "*"}
              </td>
              <td>{label}</td>
              <td class="number">{percent(scores[label]!)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {opinions.some(({ used }) => !used) && <p class="quiet">* Not needed for the answer.</p>}
      {telling.size > 0 && (
        <ul class="words" aria-label="Words that counted">
          {[...telling].map((text) => (
            <li key={text}>{text}</li>
          ))}
        </ul>
      )}
    </div>
  );
}
