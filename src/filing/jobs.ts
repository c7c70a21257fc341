// Work on a whole file that a worker does, since a damaged one may crash or hang its decoder.
import type { Job, JobContext } from "../model/job.js";
import { openScan, type Scan, type Source } from "../pages/scan.js";

interface Opening {
  source: Source;
  password?: string;
}

export async function withScan<Result>(
  { source, password }: Opening,
  context: JobContext,
  use: (scan: Scan) => Promise<Result>,
): Promise<Result> {
  context.startPage();
  const scan = await openScan(source, { password });
  return use(scan).finally(scan.close);
}

export const countJob: Job<Opening, Pick<Scan, "sha256" | "format" | "pageCount" | "encrypted">> = {
  name: "count",
  run: (input, context) =>
    withScan(input, context, async ({ sha256, format, pageCount, encrypted }) => ({
      sha256,
      format,
      pageCount,
      encrypted,
    })),
};

export const cutJob: Job<
  Opening & { parts: number[][]; decrypt?: boolean },
  { sha256: string; files: Uint8Array[] }
> = {
  name: "cut",
  run: (input, context) =>
    withScan(input, context, async ({ sha256, cut }) => {
      const files: Uint8Array[] = [];
      for (const pages of input.parts) {
        context.startPage();
        files.push(await cut(pages, { decrypt: input.decrypt }));
      }
      return { sha256, files };
    }),
};
