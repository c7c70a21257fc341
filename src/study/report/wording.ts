export const percent = (share: number, digits = 1) => `${(100 * share).toFixed(digits)}%`;

/** For a share that may not exist, such as the accuracy of no accepted answers. */
export const percentOrDash = (share: number | null) => (share === null ? "–" : percent(share));

export const between = (low: number, high: number) => `${percent(low)} to ${percent(high)}`;

export const counted = (count: number, noun: string, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
