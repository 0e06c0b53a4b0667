export { TitleDeduplicator } from "./identity";
export { Job } from "./job";
export type { Options } from "./settings";
export type * from "./types";
