/** Longer strings are truncated in the middle to limit the request size. */
const MAX_TEXT_LENGTH = 64 * 1024;

export function truncateText(text: string): string {
  const truncated =
    text.length <= MAX_TEXT_LENGTH
      ? text
      : `${text.slice(0, MAX_TEXT_LENGTH / 2)}\n[...]\n${text.slice(-MAX_TEXT_LENGTH / 2)}`;
  // Replaces lone surrogates, which are invalid in UTF-8 and would fail the whole request.
  return Buffer.from(truncated).toString();
}

export function logWarning(message: string): void {
  process.stderr.write(`testscope: ${message}\n`);
}

/** Formats `error` with its status code, cause and response body, where present. */
export function formatError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const responseBody =
    "data" in error && typeof error.data === "string" ? error.data.slice(0, 300) : "";
  const cause = error.cause === undefined ? "" : formatError(error.cause);
  const code = "code" in error ? String(error.code) : "";
  const status = /^\d+$/.test(code) ? code : "";
  return [status, error.message || code, cause, responseBody].filter(Boolean).join(": ");
}
