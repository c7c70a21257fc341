import { expect, test, vi } from "vitest";
import { endProgress, showProgress } from "../../dist/cli/terminal.js";

test("of two networks that train at once, one keeps the bar until it is done", () => {
  vi.useFakeTimers();
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  for (let done = 1; done <= 60; done++) {
    if (done <= 30) showProgress({ task: "training header", done, total: 30 });
    showProgress({ task: "training footer", done, total: 60 });
    vi.advanceTimersByTime(1000);
  }
  endProgress();
  const lines = write.mock.calls.join("");
  write.mockRestore();
  vi.useRealTimers();
  expect(lines).toMatch(/header .*\ds left.*footer .*\ds left/s);
  expect(lines).not.toMatch(/footer.*header/s);
});
