export const percent = (share: number, digits = 1) => `${(100 * share).toFixed(digits)}%`;

/** For a share that may not exist, such as the accuracy of no accepted answers. */
export const percentOrDash = (share: number | null) => (share === null ? "–" : percent(share));

export const between = (low: number, high: number) => `${percent(low)} to ${percent(high)}`;

export const figure = (count: number) => count.toLocaleString("en");

export const counted = (count: number, noun: string, plural = `${noun}s`) =>
  `${figure(count)} ${count === 1 ? noun : plural}`;

/** A difference between shares, in points and with its sign. */
export const points = (gain: number) => `${gain < 0 ? "−" : "+"}${Math.abs(100 * gain).toFixed(1)}`;

export const pValue = (p: number) => (p < 0.001 ? "<0.001" : p.toFixed(3));
