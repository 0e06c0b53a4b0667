import { readFile } from "node:fs/promises";
import { sendRequest } from "./api";
import type { Settings } from "./settings";
import { formatError, logWarning } from "./text";
import type { Workspace } from "./workspace";

const CODEOWNERS_PATHS = [
  ".github/CODEOWNERS",
  "CODEOWNERS",
  "docs/CODEOWNERS",
  ".gitlab/CODEOWNERS",
];

/** Uploads the CODEOWNERS file, if any. The server stores it only for the default branch. */
export async function uploadCodeowners(
  settings: Settings,
  workspace: Workspace,
  branch: string,
): Promise<void> {
  const file = workspace.findFirstFile(CODEOWNERS_PATHS);
  if (file === undefined) return;
  try {
    await sendRequest(settings, "PUT", "/v1/codeowners", { branch }, await readFile(file));
  } catch (error) {
    logWarning(`CODEOWNERS was not recorded: ${formatError(error)}`);
  }
}
