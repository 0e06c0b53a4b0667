/** A failed API request. `status` is the HTTP status code, or 0 for a network error. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** True for transient errors: a network error, HTTP 429 or HTTP 5xx. */
  get isRetryable(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}
