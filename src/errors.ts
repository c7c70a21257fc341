/**
 * All that can go wrong. `remedy` ends the message unless the thrower knows a better one;
 * `retryable` says whether the same input may succeed on another try.
 */
const FILE_ERRORS = {
  NOT_FOUND: { remedy: "check the path", retryable: true },
  UNREADABLE: { remedy: "check its permissions and the disk that holds it", retryable: true },
  EMPTY: { remedy: "scan or copy it again", retryable: false },
  TRUNCATED: { remedy: "scan or copy it again", retryable: false },
  DAMAGED: { remedy: "scan or copy it again", retryable: false },
  UNSUPPORTED: { remedy: "save it as PDF, TIFF, PNG or JPEG", retryable: false },
  ENCRYPTED: { remedy: "pass --password", retryable: true },
  TOO_LARGE: { remedy: "split it, or scan it at a lower resolution", retryable: false },
  TIMEOUT: { remedy: "try again when the machine is less busy, or scan it again", retryable: true },
  CRASHED: { remedy: "check that there is free memory, or scan it again", retryable: true },
  NO_STREAM: { remedy: "train a model with a stream that reads this format", retryable: false },
  INTERNAL: { remedy: "this is a fault in pagesort, please report it", retryable: false },
} as const;

const ERRORS = {
  ...FILE_ERRORS,
  BAD_OPTION: { remedy: "see --help", retryable: false },
  BAD_DATA: { remedy: "see docs/training.md", retryable: false },
  BAD_MODEL: { remedy: "copy it again, or retrain it", retryable: false },
  DOWNLOAD_FAILED: { remedy: "check the network, or see docs/offline.md", retryable: true },
  WRITE_FAILED: { remedy: "check the folder's permissions and free space", retryable: true },
  DIVERGED: { remedy: "lower the learning rate", retryable: false },
  NO_DEVICE: { remedy: "leave out --device to use the CPU", retryable: false },
  BAD_REQUEST: { remedy: "see docs/service.md", retryable: false },
  UNAUTHORIZED: { remedy: "send the service's token", retryable: false },
  FORBIDDEN: { remedy: "see docs/service.md", retryable: false },
  CONFLICT: { remedy: "reload, and try again", retryable: true },
  BUSY: { remedy: "try again shortly", retryable: true },
  UNAVAILABLE: { remedy: "check its address, and that it is running", retryable: true },
  ABORTED: { remedy: "run it again to go on", retryable: true },
} as const;

export type ErrorCode = keyof typeof ERRORS;

/** An error as it stands in JSON output, and as it crosses between processes. */
export interface ErrorReport {
  code: ErrorCode;
  message: string;
  retryable: boolean;
}

/** Every error that pagesort throws on purpose. Its message is the problem, then the remedy. */
export class PagesortError extends Error {
  override readonly name = "PagesortError";
  readonly code: ErrorCode;
  readonly retryable: boolean;

  /** @example new PagesortError("ENCRYPTED", "c.pdf needs a password") */
  constructor(
    code: ErrorCode,
    problem: string,
    options: { remedy?: string; cause?: unknown } = {},
  ) {
    super(`${problem}; ${options.remedy ?? ERRORS[code].remedy}`, options);
    this.code = code;
    this.retryable = ERRORS[code].retryable;
  }

  toJSON(): ErrorReport {
    return { code: this.code, message: this.message, retryable: this.retryable };
  }

  static fromJSON({ code, message }: ErrorReport): PagesortError {
    return Object.assign(new PagesortError(code, ""), { message });
  }
}

/** The first line of whatever was thrown. */
export function causeOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return message.trim().split("\n")[0] ?? "";
}

/** Keeps a `PagesortError` as it is, and gives anything else this code: "`problem` (its cause)". */
export function asError(error: unknown, code: ErrorCode, problem: string): PagesortError {
  if (error instanceof PagesortError) return error;
  return new PagesortError(code, `${problem} (${causeOf(error)})`, { cause: error });
}

/** Node lists a file whose name is not UTF-8, but under a name that does not open it. */
export function notFound(path: string, options?: { remedy?: string; cause?: unknown }) {
  if (!path.includes("\ufffd"))
    return new PagesortError("NOT_FOUND", `${path} does not exist`, options);
  return new PagesortError("UNREADABLE", `the name ${path} is not UTF-8`, {
    ...options,
    remedy: "rename the file or its folder, or set the share or list that it comes from to UTF-8",
  });
}

/** The error for a path that the file system would not read. */
export function readError(error: unknown, path: string): PagesortError {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") return notFound(path, { cause: error });
  return asError(error, "UNREADABLE", `${path} cannot be read`);
}

/** Whether only one file is at fault, so that a run can go on with the others. */
export function isFileFault({ code }: { code: ErrorCode }): boolean {
  return Object.hasOwn(FILE_ERRORS, code);
}
