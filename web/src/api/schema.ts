// Generated from /openapi.json by `./dev generate`. Do not edit.

export interface Schemas {
  Acknowledgement?: Acknowledgement;
  AddedAlertTarget?: AddedAlertTarget;
  AddedTrustPolicy?: AddedTrustPolicy;
  AgeBucket?: AgeBucket;
  AlertTarget?: AlertTarget;
  AlertTargetChanges?: AlertTargetChanges;
  AlertTargetList?: AlertTargetList;
  ArtifactReceipt?: ArtifactReceipt;
  AttemptArtifact?: AttemptArtifact;
  AttemptStep?: AttemptStep;
  AuditEntry?: AuditEntry;
  AuditEntryList?: AuditEntryList;
  BadgePaths?: BadgePaths;
  BatchArtifact?: BatchArtifact;
  BatchError?: BatchError;
  BatchExecution?: BatchExecution;
  BatchReceipt?: BatchReceipt;
  BatchResource?: BatchResource;
  BatchRun?: BatchRun;
  BatchSpan?: BatchSpan;
  BlockedBranch?: BlockedBranch;
  BlockedBranchPage?: BlockedBranchPage;
  BrokenTest?: BrokenTest;
  BrokenTestPage?: BrokenTestPage;
  CauseCount?: CauseCount;
  ChangedResult?: ChangedResult;
  ChangedResults?: ChangedResults;
  CodeownersFile?: CodeownersFile;
  CommitMetadata?: CommitMetadata;
  ComparedProject?: ComparedProject;
  CostlyTest?: CostlyTest;
  CostlyTestPage?: CostlyTestPage;
  CycleCoverage?: CycleCoverage;
  CycleDelivery?: CycleDelivery;
  CycleKpis?: CycleKpis;
  CycleSize?: CycleSize;
  DefaultBranchChange?: DefaultBranchChange;
  DefaultBranchSetting?: DefaultBranchSetting;
  DeletedRunCount?: DeletedRunCount;
  Delivery?: Delivery;
  DemoSummary?: DemoSummary;
  DiagnosisFinding?: DiagnosisFinding;
  DiagnosisInput?: DiagnosisInput;
  EmailSchedule?: EmailSchedule;
  EmailScheduleList?: EmailScheduleList;
  ErrorResponse?: ErrorResponse;
  ExecutionBatch?: ExecutionBatch;
  Experiment?: Experiment;
  ExperimentInput?: ExperimentInput;
  FailedRun?: FailedRun;
  FailedRunPage?: FailedRunPage;
  FailedRunResult?: FailedRunResult;
  FailingInterval?: FailingInterval;
  FailingIntervalPage?: FailingIntervalPage;
  FailureFactor?: FailureFactor;
  FailureMark?: FailureMark;
  FailureModeExample?: FailureModeExample;
  FailureText?: FailureText;
  FileSignature?: FileSignature;
  FileSignatureInput?: FileSignatureInput;
  FirstAdmin?: FirstAdmin;
  FirstTryFailure?: FirstTryFailure;
  FirstTryFailurePage?: FirstTryFailurePage;
  FixVerificationInput?: FixVerificationInput;
  FixedFailure?: FixedFailure;
  FixedFailurePage?: FixedFailurePage;
  FlakyList?: FlakyList;
  FlakyTest?: FlakyTest;
  FlakyTestPage?: FlakyTestPage;
  GateFailure?: GateFailure;
  GateProblem?: GateProblem;
  GateRelatedRun?: GateRelatedRun;
  GateResult?: GateResult;
  GateWarning?: GateWarning;
  HealthComponent?: HealthComponent;
  Hygiene?: Hygiene;
  InheritedFailure?: InheritedFailure;
  InheritedFailures?: InheritedFailures;
  IssuedToken?: IssuedToken;
  JobToken?: JobToken;
  JunitBatch?: JunitBatch;
  LinkToRemove?: LinkToRemove;
  LinkedFingerprint?: LinkedFingerprint;
  ListedTest?: ListedTest;
  ListedTestPage?: ListedTestPage;
  LoginCredentials?: LoginCredentials;
  MaskingOptions?: MaskingOptions;
  MaskingSummary?: MaskingSummary;
  MergeSource?: MergeSource;
  MergedFixes?: MergedFixes;
  NamedTest?: NamedTest;
  NamedValue?: NamedValue;
  NewAlertTarget?: NewAlertTarget;
  NewProject?: NewProject;
  NewToken?: NewToken;
  NewTracker?: NewTracker;
  NewTriageMark?: NewTriageMark;
  NewTrustPolicy?: NewTrustPolicy;
  NewUser?: NewUser;
  NewVerification?: NewVerification;
  OpaqueObject?: OpaqueObject;
  OpenFailure?: OpenFailure;
  OpenFailurePage?: OpenFailurePage;
  OtlpExportResponse?: OtlpExportResponse;
  OtlpLogs?: OtlpLogs;
  OtlpMetrics?: OtlpMetrics;
  OtlpPartialSuccess?: OtlpPartialSuccess;
  OtlpStatus?: OtlpStatus;
  OtlpTraces?: OtlpTraces;
  OverviewCycle?: OverviewCycle;
  OverviewLane?: OverviewLane;
  PasswordChange?: PasswordChange;
  PatternDay?: PatternDay;
  Patterns?: Patterns;
  PendingFix?: PendingFix;
  PendingFixes?: PendingFixes;
  PlannedArtifact?: PlannedArtifact;
  PlannedArtifacts?: PlannedArtifacts;
  PresignedArtifact?: PresignedArtifact;
  PresignedArtifacts?: PresignedArtifacts;
  ProjectComparison?: ProjectComparison;
  ProjectFigures?: ProjectFigures;
  ProjectKpis?: ProjectKpis;
  ProjectOverview?: ProjectOverview;
  ProjectRole?: ProjectRole;
  ProjectSummary?: ProjectSummary;
  ProjectSummaryList?: ProjectSummaryList;
  ProjectUser?: ProjectUser;
  ProjectUserList?: ProjectUserList;
  QuarantineEntry?: QuarantineEntry;
  QuarantineEntryPage?: QuarantineEntryPage;
  QuarantineLogEntry?: QuarantineLogEntry;
  QuarantineLogEntryPage?: QuarantineLogEntryPage;
  QuarantinePolicyChanges?: QuarantinePolicyChanges;
  QuarantinePolicyOutcome?: QuarantinePolicyOutcome;
  QuarantinePolicySettings?: QuarantinePolicySettings;
  QuarantineTerms?: QuarantineTerms;
  RatedTest?: RatedTest;
  RatedTestPage?: RatedTestPage;
  RecentRun?: RecentRun;
  RelinkedTest?: RelinkedTest;
  RenamedTest?: RenamedTest;
  RenamedTests?: RenamedTests;
  RepeatedError?: RepeatedError;
  RepeatedErrorPage?: RepeatedErrorPage;
  Report?: Report;
  ReportFinding?: ReportFinding;
  RetryEvidence?: RetryEvidence;
  RoleAssignment?: RoleAssignment;
  RunComparison?: RunComparison;
  RunDetail?: RunDetail;
  RunFailureGroup?: RunFailureGroup;
  RunFailureGroupPage?: RunFailureGroupPage;
  RunFixes?: RunFixes;
  RunGroup?: RunGroup;
  RunJob?: RunJob;
  RunResultDetail?: RunResultDetail;
  RunResultItem?: RunResultItem;
  RunResultItemPage?: RunResultItemPage;
  RunStage?: RunStage;
  RunSummary?: RunSummary;
  RunSummaryPage?: RunSummaryPage;
  SentEmail?: SentEmail;
  ServerHealth?: ServerHealth;
  Session?: Session;
  SessionUser?: SessionUser;
  ShardFiles?: ShardFiles;
  Signal?: Signal;
  SplitPlan?: SplitPlan;
  StoredDiagnosis?: StoredDiagnosis;
  StoredVerification?: StoredVerification;
  Team?: Team;
  TeamDetail?: TeamDetail;
  TeamFlakyTest?: TeamFlakyTest;
  TeamList?: TeamList;
  TeamOpenFailure?: TeamOpenFailure;
  TeamProject?: TeamProject;
  TeamTotals?: TeamTotals;
  Teams?: Teams;
  TestAnalysis?: TestAnalysis;
  TestAttempt?: TestAttempt;
  TestBreakage?: TestBreakage;
  TestCondition?: TestCondition;
  TestConditionInput?: TestConditionInput;
  TestCounts?: TestCounts;
  TestDetail?: TestDetail;
  TestDiagnosis?: TestDiagnosis;
  TestFailingRange?: TestFailingRange;
  TestFlakeRate?: TestFlakeRate;
  TestLink?: TestLink;
  TestQuarantine?: TestQuarantine;
  TestRetryEvidence?: TestRetryEvidence;
  TestSeries?: TestSeries;
  TestSeriesPoint?: TestSeriesPoint;
  TestSummary?: TestSummary;
  TestSummaryPage?: TestSummaryPage;
  TestedCommit?: TestedCommit;
  Token?: Token;
  TokenList?: TokenList;
  TrackedIssue?: TrackedIssue;
  TrackedIssuePage?: TrackedIssuePage;
  TrackerSettings?: TrackerSettings;
  TrackerStatus?: TrackerStatus;
  TrendDay?: TrendDay;
  TriageMark?: TriageMark;
  TriageMarkList?: TriageMarkList;
  TrustPolicy?: TrustPolicy;
  TrustPolicyList?: TrustPolicyList;
  UploadReceipt?: UploadReceipt;
  UploadedCommit?: UploadedCommit;
  UploadedCommits?: UploadedCommits;
  User?: User;
  UserChanges?: UserChanges;
  UserList?: UserList;
  VerificationBaseline?: VerificationBaseline;
  VerificationFinding?: VerificationFinding;
}
export interface Acknowledgement {
  ok: boolean;
}
export interface AddedAlertTarget {
  id: number;
  kind: string;
  address: string;
  events: ("red" | "green" | "slower" | "flaky")[];
  cycle: string | null;
  waiting: number;
  last_error: string | null;
  name: string | null;
  owner: string | null;
  secret: string | null;
}
export interface AddedTrustPolicy {
  id: number;
  name: string;
  project: string;
  provider: "github" | "gitlab";
  issuer: string;
  repository_id: string;
  audience: string;
  created_at: string;
  default_branch: string;
}
export interface AgeBucket {
  label: string;
  count: number;
}
export interface AlertTarget {
  id: number;
  kind: string;
  address: string;
  events: ("red" | "green" | "slower" | "flaky")[];
  cycle: string | null;
  waiting: number;
  last_error: string | null;
  name: string | null;
  owner: string | null;
}
export interface AlertTargetChanges {
  address?: string | null;
  events?: ("red" | "green" | "slower" | "flaky")[] | null;
  cycle?: string | null;
  name?: string | null;
  owner?: string | null;
}
export interface AlertTargetList {
  items: AlertTarget[];
  next: string | null;
}
export interface ArtifactReceipt {
  key: string;
}
export interface AttemptArtifact {
  name: string;
  content_type: string;
  path: string;
  key: string | null;
  size_bytes: number;
}
export interface AttemptStep {
  id: string | null;
  parent: string | null;
  name: string;
  kind: "other" | "step" | "http" | "browser";
  status: "unset" | "ok" | "error";
  offset_ms: number | null;
  duration_ms: number;
  attributes: NamedValue[];
  failure: FailureText | null;
}
export interface NamedValue {
  name: string;
  value: string;
}
export interface FailureText {
  type: string;
  message: string;
  stack: string;
}
export interface AuditEntry {
  id: number;
  at: string;
  actor: string;
  action: string;
  project: string | null;
}
export interface AuditEntryList {
  items: AuditEntry[];
  next: string | null;
}
export interface BadgePaths {
  status?: string;
  tests?: string;
  flaky?: string;
  coverage?: string;
}
export interface BatchArtifact {
  name: string;
  contentType?: string | null;
  path?: string | null;
  key?: string | null;
  sizeBytes?: number | null;
}
export interface BatchError {
  type?: string | null;
  message?: string | null;
  stack?: string | null;
}
export interface BatchExecution {
  filePath?: string | null;
  suite?: string | null;
  title: string;
  params?: OpaqueObject | null;
  status: "skip" | "pass" | "flaky" | "fail";
  attempt?: number | null;
  startedAt?: string | number | null;
  durationMs?: number | null;
  error?: BatchError | null;
  spans?: BatchSpan[] | null;
  artifacts?: BatchArtifact[] | null;
}
export interface OpaqueObject {
  [k: string]: never;
}
export interface BatchSpan {
  spanId: string;
  parentSpanId?: string | null;
  name: string;
  kind?: "other" | "step" | "http" | "browser" | null;
  status?: "unset" | "ok" | "error" | null;
  startedAt?: string | number | null;
  durationMs?: number | null;
  attributes?: OpaqueObject | null;
  error?: BatchError | null;
}
export interface BatchReceipt {
  receiptId: string;
  acceptedExecutions: number;
  deduplicated: boolean;
}
export interface BatchResource {
  ciProvider?: string | null;
  ciRunId?: string | null;
  commitSha?: string | null;
  branch?: string | null;
  trigger?: string | null;
  prNumber?: number | null;
  shardIndex?: number | null;
  shardTotal?: number | null;
}
export interface BatchRun {
  status: "running" | "passed" | "failed" | "canceled";
  startedAt?: string | number | null;
  finishedAt?: string | number | null;
}
export interface BlockedBranch {
  cycle: string;
  branch: string;
  red_runs: number;
  run_id: number;
}
export interface BlockedBranchPage {
  total: number;
  items: BlockedBranch[];
  next: string | null;
}
export interface BrokenTest {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  environment: string | null;
  failing_runs: number;
  /**
   * Epoch seconds
   */
  since: number;
  message: string;
  owners: string[];
  run_id: number | null;
}
export interface BrokenTestPage {
  total: number;
  items: BrokenTest[];
  next: string | null;
}
export interface CauseCount {
  cause: "product_bug" | "test_bug" | "environment" | "other" | "unmarked" | "flaky" | "no_tests";
  label: string;
  runs: number;
}
export interface ChangedResult {
  test_id: number;
  name: string;
  file_path: string;
  before: "skipped" | "passed" | "flaky" | "failed" | null;
  before_ms: number | null;
  after: "skipped" | "passed" | "flaky" | "failed" | null;
  after_ms: number | null;
}
export interface ChangedResults {
  total: number;
  items: ChangedResult[];
}
export interface CodeownersFile {
  content: string;
}
export interface CommitMetadata {
  sha: string;
  parents: string[];
  author: string;
  subject: string;
  /**
   * Epoch seconds
   */
  committed_at: number;
}
export interface ComparedProject {
  name: string;
  status: "failed" | "unreadable" | "unfinished" | "skipped" | "passed" | "no_results" | "pending";
  error: string | null;
  figures: ProjectFigures | null;
}
export interface ProjectFigures {
  /**
   * Epoch seconds
   */
  start: number;
  /**
   * Epoch seconds
   */
  end: number;
  default_branch: string | null;
  last_run_at: number | null;
  tests: number;
  open_failures: number;
  fixes: number;
  median_fix_s: number | null;
  red_pct: number | null;
  flaky: number;
  flaky_minutes: number;
}
export interface CostlyTest {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  cost_minutes: number;
  cost_ms: number;
  retries: number;
  red_runs: number;
  branches: string[];
}
export interface CostlyTestPage {
  total: number;
  items: CostlyTest[];
  next: string | null;
}
export interface CycleCoverage {
  cycle: string;
  days: (number | null)[];
}
export interface CycleDelivery {
  fixes: number;
  median_fix_s: number | null;
  prev_median_fix_s: number | null;
  open_failures: number;
  ci_minutes: number;
  prev_ci_minutes: number;
  red_pct: number | null;
  prev_red_pct: number | null;
  longest_red_s: number | null;
  first_try_green_pct: number | null;
  prev_first_try_green_pct: number | null;
  first_try_commits: number;
  runs: number;
  cycle: string;
  suite_median_ms: number | null;
  suite_p90_ms: number | null;
  prev_suite_median_ms: number | null;
  grown_stage: string | null;
  grown_stage_before_ms: number | null;
  grown_stage_after_ms: number | null;
  red_spells_count: number;
}
export interface CycleKpis {
  health_score: number | null;
  health_grade: string | null;
  pass_rate: number | null;
  prev_pass_rate: number | null;
  runs: number;
  prev_runs: number;
  green: number;
  prev_green: number;
  red: number;
  prev_red: number;
  coverage_pct: number | null;
  prev_coverage_pct: number | null;
  failing_tests: number;
  newly_flaky: number;
  fixed: number;
  slower: number;
  cycle: string;
  failing: number;
}
export interface CycleSize {
  tests: number;
  prev_tests: number | null;
  added: number;
  removed: number;
  cycle: string;
}
export interface DefaultBranchChange {
  name?: string | null;
}
export interface DefaultBranchSetting {
  name: string | null;
}
export interface DeletedRunCount {
  deleted_runs: number;
}
export interface Delivery {
  fixes: number;
  median_fix_s: number | null;
  prev_median_fix_s: number | null;
  open_failures: number;
  ci_minutes: number;
  prev_ci_minutes: number;
  red_pct: number | null;
  prev_red_pct: number | null;
  longest_red_s: number | null;
  first_try_green_pct: number | null;
  prev_first_try_green_pct: number | null;
  first_try_commits: number;
  runs: number;
  default_branch: string | null;
  open_by_age: AgeBucket[];
  oldest_open: OpenFailure[];
  oldest_open_count: number;
  fixed_tests: FixedFailure[];
  fixed_tests_count: number;
  red_spells: FailingInterval[];
  red_spells_count: number;
  first_try_misses: FirstTryFailure[];
  first_try_misses_count: number;
  cycles: CycleDelivery[];
}
export interface OpenFailure {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  environment: string | null;
  /**
   * Epoch seconds
   */
  since: number;
  age_s: number;
  bucket: number;
  runs: number;
  message: string;
  first_run_id: number | null;
  run_id: number | null;
}
export interface FixedFailure {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  environment: string | null;
  /**
   * Epoch seconds
   */
  since: number;
  /**
   * Epoch seconds
   */
  fixed_at: number;
  fix_s: number;
  first_run_id: number | null;
  run_id: number | null;
}
export interface FailingInterval {
  cycle: string;
  environment: string | null;
  /**
   * Epoch seconds
   */
  start: number;
  /**
   * Epoch seconds
   */
  end: number;
  length_s: number;
  run_id: number;
  green_run_id: number | null;
}
export interface FirstTryFailure {
  branch: string;
  commit: string;
  run_id: number;
}
export interface DemoSummary {
  project: string;
  runs: number;
  results: number;
}
export interface DiagnosisFinding {
  cause:
    | "deterministic"
    | "order_dependent"
    | "missing_setup"
    | "timing"
    | "parallelism"
    | "hash_order"
    | "time_zone"
    | "locale"
    | "nondeterministic"
    | "not_reproduced"
    | "inconclusive";
  related_test: string | null;
  summary: string;
  command: string | null;
  /**
   * Epoch seconds
   */
  created_at: number;
  created_by: string;
}
export interface DiagnosisInput {
  test: string;
  cause:
    | "deterministic"
    | "order_dependent"
    | "missing_setup"
    | "timing"
    | "parallelism"
    | "hash_order"
    | "time_zone"
    | "locale"
    | "nondeterministic"
    | "not_reproduced"
    | "inconclusive";
  related_test?: string | null;
  summary?: string | null;
  command?: string | null;
  message?: string | null;
  experiments?: ExperimentInput[] | null;
  invocations?: number | null;
  p_value?: number | null;
  ruled_out_rate?: number | null;
  condition?: TestConditionInput | null;
  repeat_count?: number | null;
  min_failure_rate?: number | null;
}
export interface ExperimentInput {
  condition?: string | null;
  attempts?: number | null;
  failures?: number | null;
}
export interface TestConditionInput {
  whole_suite?: boolean | null;
  other_tests?: string[] | null;
  shuffle_seed?: number | null;
  parallel?: boolean | null;
  busy_threads?: number | null;
  hash_seed?: number | null;
  time_zone?: string | null;
  locale?: string | null;
}
export interface EmailSchedule {
  id: number;
  to: string[];
  period: "day" | "week" | "month" | "quarter";
  time: string;
  tz: string;
  cycles: string[];
  branch: string;
  environment: string;
  owner: string;
  local: boolean;
  title: string;
  attach: string;
  link: string;
  /**
   * Epoch seconds
   */
  due_at: number;
  last_sent_at: number | null;
  last_error: string | null;
}
export interface EmailScheduleList {
  items: EmailSchedule[];
}
export interface ErrorResponse {
  error: string;
}
export interface ExecutionBatch {
  idempotencyKey?: string | null;
  resource?: BatchResource | null;
  run?: BatchRun | null;
  executions: BatchExecution[];
}
export interface Experiment {
  condition: string;
  attempts: number;
  failures: number;
}
export interface FailedRun {
  run_id: number;
  cycle: string;
  environment: string | null;
  branch: string | null;
  /**
   * Epoch seconds
   */
  start: number;
  cause: "product_bug" | "test_bug" | "environment" | "other" | "unmarked" | "flaky" | "no_tests";
  failed_tests: number;
  noise: boolean;
  flaky_cost: boolean;
}
export interface FailedRunPage {
  total: number;
  items: FailedRun[];
  next: string | null;
}
export interface FailedRunResult {
  test_id: number;
  name: string;
  file_path: string;
  verdict: "skipped" | "passed" | "flaky" | "failed";
  duration_ms: number;
  message: string | null;
  novelty: "new" | "known" | "flaky";
  mark: FailureMark | null;
}
export interface FailureMark {
  cause: "product_bug" | "test_bug" | "environment" | "other" | "unmarked" | "flaky" | "no_tests";
  note: string;
  scope: "failure_mode" | "signature" | "known_locations";
  signature: string;
  failure_mode: string | null;
  test_id: number | null;
  spans_tests: boolean;
}
export interface FailingIntervalPage {
  total: number;
  items: FailingInterval[];
  next: string | null;
}
export interface FailureFactor {
  kind: "environment" | "shard" | "hour" | "other_test" | "duration";
  value: string;
  test_id: number | null;
  failing_runs: number;
  failing_runs_with_value: number;
  passing_runs: number;
  passing_runs_with_value: number;
  failing_median_ms: number | null;
  passing_median_ms: number | null;
  p_value: number;
  description: string;
}
export interface FailureModeExample {
  id: string;
  runs: number;
  /**
   * Epoch seconds
   */
  first_seen_at: number;
  /**
   * Epoch seconds
   */
  last_seen_at: number;
  run_id: number;
  location: string | null;
  type: string;
  message: string;
  stack: string;
  output: string;
}
export interface FileSignature {
  path: string;
  added: string[];
  removed: string[];
}
export interface FileSignatureInput {
  path?: string | null;
  added?: string[] | null;
  removed?: string[] | null;
}
export interface FirstAdmin {
  name: string;
  password: string;
  code: string;
}
export interface FirstTryFailurePage {
  total: number;
  items: FirstTryFailure[];
  next: string | null;
}
export interface FixVerificationInput {
  test: string;
  status: "verified" | "failed" | "inconclusive";
  summary?: string | null;
  condition?: string | null;
  attempts?: number | null;
  failures?: number | null;
  earlier_rate?: number | null;
  required_attempts?: number | null;
  ruled_out_rate?: number | null;
  message?: string | null;
  commit?: string | null;
}
export interface FixedFailurePage {
  total: number;
  items: FixedFailure[];
  next: string | null;
}
export interface FlakyList {
  cycle: string | null;
  /**
   * Epoch seconds
   */
  start: number;
  /**
   * Epoch seconds
   */
  end: number;
  runs_analyzed: number;
  tests_analyzed: number;
  items: FlakyTest[];
  total: number;
  broken: BrokenTest[];
  broken_count: number;
  next: string | null;
}
export interface FlakyTest {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  flake_rate_pct: number;
  flake_rate_low_pct: number;
  flake_rate_high_pct: number;
  runs: number;
  passed: number;
  failed: number;
  flips: number;
  flip_rate: number;
  last_status: "skipped" | "passed" | "flaky" | "failed";
  history: ("skipped" | "passed" | "flaky" | "failed")[];
  history_run_ids: number[];
  owners: string[];
  reasons: string[];
  retried: number;
  mixed_commits: number;
  short_spells: number;
  red_runs: number;
  branches: string[];
  cost_minutes: number;
  cost_ms: number;
  message: string;
  run_id: number | null;
  resolved: boolean;
}
export interface FlakyTestPage {
  total: number;
  items: FlakyTest[];
  next: string | null;
}
export interface GateFailure {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  environment: string | null;
  run_id: number;
  url: string | null;
  message: string;
  evidence: string;
  related_runs: GateRelatedRun[];
  action: string;
  kind:
    | "new"
    | "new_flaky"
    | "suspected_flake"
    | "incident"
    | "broken_on_base"
    | "known_flake"
    | "quarantined"
    | "passed_on_rerun";
  reason:
    | "passes_on_base"
    | "not_on_base"
    | "still_failing"
    | "local_run"
    | "no_error_details"
    | "differs_from_base"
    | "differs_from_flake"
    | "flaked_in_one_change"
    | "flake_resolved"
    | "too_many_failures"
    | "too_many_flakes"
    | "renamed"
    | "indistinguishable_jobs"
    | "fixed_on_base"
    | "new_failure_mode"
    | null;
  blocks: boolean;
  failure_mode: string;
  file: string | null;
  line: number | null;
}
export interface GateRelatedRun {
  run_id: number;
  /**
   * Epoch seconds
   */
  at: number;
  branch: string | null;
  commit: string | null;
  pull_request: number | null;
  environment: string | null;
  message: string | null;
  url: string | null;
}
export interface GateProblem {
  kind:
    "no_results" | "crash" | "missing_shard" | "unfinished" | "cut_short" | "missing_environment";
  lane: string | null;
  detail: string;
  run_id: number | null;
  url: string | null;
  missing_tests: NamedTest[];
  related_runs: GateRelatedRun[];
  action: string;
}
export interface NamedTest {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
}
export interface GateResult {
  status: "pass" | "block";
  project: string;
  commit: string;
  base_branch: string | null;
  pull_request: number | null;
  run_ids: number[];
  tests: number;
  counts: {
    [k: string]: number;
  };
  failures: GateFailure[];
  problems: GateProblem[];
  warnings: GateWarning[];
  absent_cycles: string[];
  markdown: string;
}
export interface GateWarning {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  environment: string | null;
  run_id: number;
  url: string | null;
  message: string;
  evidence: string;
  related_runs: GateRelatedRun[];
  action: string;
  kind: "passed_on_retry" | "deleted" | "skipped";
}
export interface HealthComponent {
  label: string;
  weight: number;
  points_per_percent: number;
  affected: number;
  total: number;
  score: number;
}
export interface Hygiene {
  tests: number;
  prev_tests: number | null;
  added: number;
  removed: number;
  cycles: CycleSize[];
  added_tests: ListedTest[];
  added_tests_count: number;
  removed_tests: ListedTest[];
  removed_tests_count: number;
  renamed: ListedTest[];
  renamed_count: number;
  always_skipped: ListedTest[];
  always_skipped_count: number;
  slow_never_failed: ListedTest[];
  slow_never_failed_count: number;
  slow_never_failed_ms: number;
}
export interface ListedTest {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  detail: string;
  count: number;
  run_id: number | null;
}
export interface InheritedFailure {
  test_id: number;
  name: string;
  file_path: string;
  verdict: "skipped" | "passed" | "flaky" | "failed";
  duration_ms: number;
  message: string | null;
  run_id: number;
}
export interface InheritedFailures {
  total: number;
  items: InheritedFailure[];
}
export interface IssuedToken {
  id: number;
  name: string;
  scope: "ingest" | "read" | "triage" | "admin";
  project: string;
  created_at: string;
  token: string;
}
export interface JobToken {
  token: string;
  project: string;
  expires_at: string;
}
export interface JunitBatch {
  idempotencyKey?: string | null;
  resource?: BatchResource | null;
  run?: BatchRun | null;
  xml: string;
}
export interface LinkToRemove {
  fingerprint_id: number;
}
export interface LinkedFingerprint {
  fingerprint_id: number;
  fingerprint: string;
  name: string;
  file_path: string;
}
export interface ListedTestPage {
  total: number;
  items: ListedTest[];
  next: string | null;
}
export interface LoginCredentials {
  name: string;
  password: string;
}
export interface MaskingOptions {
  dry_run?: boolean | null;
  values?: string[] | null;
}
export interface MaskingSummary {
  dry_run: boolean;
  failures: number;
  runs: number;
  tests: number;
  artifacts: number;
  other: number;
}
export interface MergeSource {
  previous_id: number;
}
export interface MergedFixes {
  merged: number;
}
export interface NewAlertTarget {
  kind: string;
  address: string;
  events?: ("red" | "green" | "slower" | "flaky")[] | null;
  cycle?: string | null;
  name?: string | null;
  owner?: string | null;
}
export interface NewProject {
  name: string;
}
export interface NewToken {
  name?: string | null;
  scope: "ingest" | "read" | "triage" | "admin";
}
export interface NewTracker {
  kind: "github" | "gitlab" | "jira";
  repository: string;
  url?: string | null;
  account?: string | null;
  token?: string | null;
  label?: string | null;
  issue_type?: string | null;
  max_per_day?: number | null;
}
export interface NewTriageMark {
  cause: "product_bug" | "test_bug" | "environment" | "other" | "flaky";
  cycle?: string | null;
  message?: string | null;
  signature?: string | null;
  test_id?: string | number | null;
  run_id?: string | number | null;
  only_this_test?: boolean | null;
  note?: string | null;
  marked_by?: string | null;
}
export interface NewTrustPolicy {
  provider: "github" | "gitlab";
  repository_id: string;
  name?: string | null;
  issuer?: string | null;
  audience?: string | null;
  default_branch?: string | null;
}
export interface NewUser {
  name: string;
  password: string;
  role?: "none" | "viewer" | "member" | "admin" | null;
}
export interface NewVerification {
  result: FixVerificationInput;
  files?: FileSignatureInput[] | null;
}
export interface OpenFailurePage {
  total: number;
  items: OpenFailure[];
  next: string | null;
}
export interface OtlpExportResponse {
  partialSuccess?: OtlpPartialSuccess;
}
export interface OtlpPartialSuccess {
  rejectedSpans?: string;
  rejectedLogRecords?: string;
  rejectedDataPoints?: string;
  errorMessage: string;
}
export interface OtlpLogs {
  resourceLogs?: OpaqueObject[] | null;
}
export interface OtlpMetrics {
  resourceMetrics?: OpaqueObject[] | null;
}
export interface OtlpStatus {
  message: string;
  details?: OpaqueObject[];
}
export interface OtlpTraces {
  resourceSpans?: OpaqueObject[] | null;
}
export interface OverviewCycle {
  name: string;
  runs: number;
  /**
   * Epoch seconds
   */
  last_run_at: number;
}
export interface OverviewLane {
  cycle: string;
  environment: string | null;
  run: RunSummary;
  red_since: number | null;
  recent: RecentRun[];
  absent_tests: number;
  first_red_run_id: number | null;
  skipped?: boolean;
}
export interface RunSummary {
  id: number;
  status: "running" | "interrupted" | "passed" | "failed" | "cancelled";
  cycle: string;
  environment: string | null;
  commit: string | null;
  head_commit: string | null;
  branch: string | null;
  base_branch: string | null;
  pull_request: number | null;
  provider: string | null;
  ci_run_id: string | null;
  attempt: number;
  url: string | null;
  trigger: string | null;
  local: boolean;
  /**
   * Epoch seconds
   */
  started_at: number;
  duration_ms: number;
  ci_time_ms: number;
  counts: TestCounts;
  complete: boolean;
  crashed: boolean;
  partial: boolean;
  coverage_pct: number | null;
}
export interface TestCounts {
  tests: number;
  passed: number;
  failed: number;
  skipped: number;
  flaky: number;
}
export interface RecentRun {
  id: number;
  status: "running" | "interrupted" | "passed" | "failed" | "cancelled";
  /**
   * Epoch seconds
   */
  started_at: number;
  failed: number;
  skipped?: boolean;
}
export interface PasswordChange {
  old_password: string;
  password: string;
}
export interface PatternDay {
  day: string;
  retried: number;
  executed: number;
  retry_pct: number | null;
  coverage_pct: number | null;
}
export interface Patterns {
  failures: number;
  top_share_pct: number | null;
  retried: number;
  executed: number;
  retry_pct: number | null;
  prev_retry_pct: number | null;
  by_hour: RunGroup[];
  by_weekday: RunGroup[];
  by_environment: RunGroup[];
  when_findings: string[];
  top_tests: ListedTest[];
  top_tests_count: number;
  repeated_errors: RepeatedError[];
  repeated_errors_count: number;
  unstable_timing: ListedTest[];
  unstable_timing_count: number;
  caught_bugs: ListedTest[];
  caught_bugs_count: number;
  only_noise: ListedTest[];
  only_noise_count: number;
  days: PatternDay[];
  coverage: CycleCoverage[];
}
export interface RunGroup {
  label: string;
  runs: number;
  red: number;
}
export interface RepeatedError {
  message: string;
  signature: string;
  count: number;
  tests: number;
  cause:
    "product_bug" | "test_bug" | "environment" | "other" | "unmarked" | "flaky" | "no_tests" | null;
  cycle: string;
  test_id: number;
  run_id: number;
}
export interface PendingFix {
  id: number;
  files: FileSignature[];
}
export interface PendingFixes {
  items: PendingFix[];
}
export interface PlannedArtifact {
  executionIndex?: number | null;
  name?: string | null;
  contentType?: string | null;
  sizeBytes: number;
}
export interface PlannedArtifacts {
  artifacts: PlannedArtifact[];
}
export interface PresignedArtifact {
  key: string;
  uploadUrl: string;
  executionIndex: number | null;
  name: string | null;
}
export interface PresignedArtifacts {
  items: PresignedArtifact[];
}
export interface ProjectComparison {
  items: ComparedProject[];
}
export interface ProjectKpis {
  health_score: number | null;
  health_grade: string | null;
  pass_rate: number | null;
  prev_pass_rate: number | null;
  runs: number;
  prev_runs: number;
  green: number;
  prev_green: number;
  red: number;
  prev_red: number;
  coverage_pct: number | null;
  prev_coverage_pct: number | null;
  failing_tests: number;
  newly_flaky: number;
  fixed: number;
  slower: number;
  cycles: number;
  health_components: HealthComponent[];
}
export interface ProjectOverview {
  runs: number;
  last_run_at: number | null;
  default_branch: string | null;
  lanes: OverviewLane[];
  cycles: OverviewCycle[];
  environments: string[];
  branches: string[];
  project: string;
}
export interface ProjectRole {
  project: string;
  role: "none" | "viewer" | "member" | "admin";
}
export interface ProjectSummary {
  name: string;
  id: number;
  revision: number;
}
export interface ProjectSummaryList {
  items: ProjectSummary[];
  next: string | null;
}
export interface ProjectUser {
  name: string;
  role: "none" | "viewer" | "member" | "admin";
  inherited_role: "none" | "viewer" | "member" | "admin";
}
export interface ProjectUserList {
  items: ProjectUser[];
  next: string | null;
}
export interface QuarantineEntry {
  test_id: number;
  cycle: string;
  name: string;
  file_path: string;
  id: number;
  reason: string;
  owner: string | null;
  automatic: boolean;
  added_by: string;
  /**
   * Epoch seconds
   */
  since: number;
  expires_at: number | null;
}
export interface QuarantineEntryPage {
  total: number;
  items: QuarantineEntry[];
  next: string | null;
}
export interface QuarantineLogEntry {
  test_id: number;
  cycle: string;
  name: string;
  file_path: string;
  /**
   * Epoch seconds
   */
  at: number;
  action: "added" | "released" | "expired";
  by: string | null;
  reason: string;
}
export interface QuarantineLogEntryPage {
  total: number;
  items: QuarantineLogEntry[];
  next: string | null;
}
export interface QuarantinePolicyChanges {
  enabled?: boolean | null;
  min_rate_pct?: number | null;
  release_after_passes?: number | null;
  max_tests?: number | null;
}
export interface QuarantinePolicyOutcome {
  added: number;
  released: number;
}
export interface QuarantinePolicySettings {
  enabled: boolean;
  min_rate_pct: number;
  release_after_passes: number;
  max_tests: number;
}
export interface QuarantineTerms {
  reason: string;
  owner?: string | null;
  expires?: string | null;
}
export interface RatedTest {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  flake_rate_pct: number;
  flake_rate_low_pct: number;
  flake_rate_high_pct: number;
  flaky: boolean;
  broken: boolean;
}
export interface RatedTestPage {
  total: number;
  items: RatedTest[];
  next: string | null;
}
export interface RelinkedTest {
  id: number;
}
export interface RenamedTest {
  test_id: number;
  name: string;
  file_path: string;
  previous_name: string;
  previous_file_path: string;
}
export interface RenamedTests {
  total: number;
  items: RenamedTest[];
}
export interface RepeatedErrorPage {
  total: number;
  items: RepeatedError[];
  next: string | null;
}
export interface Report {
  title: string;
  project: string;
  period: "day" | "week" | "month" | "quarter" | "custom";
  days: number;
  /**
   * Epoch seconds
   */
  start: number;
  /**
   * Epoch seconds
   */
  end: number;
  /**
   * Epoch seconds
   */
  generated_at: number;
  scope: string[];
  branch: string | null;
  environment: string | null;
  owner: string | null;
  tz: string;
  local: boolean;
  summary: string[];
  kpis: ProjectKpis;
  trend: TrendDay[];
  cycles: CycleKpis[];
  still_failing: ListedTest[];
  still_failing_count: number;
  newly_flaky: ListedTest[];
  newly_flaky_count: number;
  fixed: ListedTest[];
  fixed_count: number;
  slower: ListedTest[];
  slower_count: number;
  flaky: FlakyTest[];
  flaky_count: number;
  broken: BrokenTest[];
  broken_count: number;
  findings: ReportFinding[];
  delivery: Delivery;
  signal: Signal;
  teams: Teams;
  hygiene: Hygiene;
  patterns: Patterns;
}
export interface TrendDay {
  day: string;
  /**
   * Epoch seconds
   */
  start: number;
  /**
   * Epoch seconds
   */
  end: number;
  runs: number;
  green: number;
  red: number;
  pass_rate: number | null;
  median_duration_ms: number | null;
  ci_minutes: number;
}
export interface ReportFinding {
  cycle: string;
  title: string;
  detail: string;
  run_id: number | null;
}
export interface Signal {
  marks_known: boolean;
  red_runs: number;
  prev_red_runs: number;
  real_pct: number | null;
  noise_pct: number | null;
  unmarked_pct: number | null;
  prev_real_pct: number | null;
  prev_noise_pct: number | null;
  flaky_minutes: number;
  prev_flaky_minutes: number;
  flaky_red_runs: number;
  flaky_branches: number;
  by_cause: CauseCount[];
  costly: CostlyTest[];
  costly_count: number;
  runs: FailedRun[];
  runs_count: number;
  noise_runs: number;
  branches: BlockedBranch[];
  branches_count: number;
}
export interface Teams {
  owners_known: boolean;
  rows: Team[];
}
export interface Team {
  owner: string;
  tests: number;
  failing: number;
  flaky: number;
  flaky_minutes: number;
  fixes: number;
  median_fix_s: number | null;
  open_failures: number;
  oldest_open_s: number | null;
}
export interface RetryEvidence {
  has_base_run: boolean;
  tests: TestRetryEvidence[];
}
export interface TestRetryEvidence {
  execution_index: number;
  is_known_flake: boolean;
  flake_rate: number | null;
  is_expected_to_fail: boolean;
  is_added: boolean;
}
export interface RoleAssignment {
  role: "none" | "viewer" | "member" | "admin";
}
export interface RunComparison {
  newly_failing: ChangedResults;
  still_failing: ChangedResults;
  fixed: ChangedResults;
  newly_flaky: ChangedResults;
  newly_skipped: ChangedResults;
  newly_passing: ChangedResults;
  absent: ChangedResults;
  added: ChangedResults;
  removed: ChangedResults;
  slower: ChangedResults;
  faster: ChangedResults;
  renamed: RenamedTests;
  base: RunSummary;
  run: RunSummary;
}
export interface RunDetail {
  id: number;
  status: "running" | "interrupted" | "passed" | "failed" | "cancelled";
  cycle: string;
  environment: string | null;
  commit: string | null;
  head_commit: string | null;
  branch: string | null;
  base_branch: string | null;
  pull_request: number | null;
  provider: string | null;
  ci_run_id: string | null;
  attempt: number;
  url: string | null;
  trigger: string | null;
  local: boolean;
  /**
   * Epoch seconds
   */
  started_at: number;
  duration_ms: number;
  ci_time_ms: number;
  counts: TestCounts;
  complete: boolean;
  crashed: boolean;
  partial: boolean;
  coverage_pct: number | null;
  stages: RunStage[];
  jobs: RunJob[];
  baseline_run_id: number | null;
  quarantined_test_ids: number[];
  running: boolean;
  inherited_failures: InheritedFailures;
  other_attempts: RunSummary[];
}
export interface RunStage {
  name: string;
  duration_ms: number;
  shard_total: number;
  missing_shards: number[];
}
export interface RunJob {
  id: number;
  stage: string;
  shard_index: number;
  shard_total: number;
  status: "running" | "interrupted" | "passed" | "failed" | "cancelled";
  crashed: boolean;
  /**
   * Epoch seconds
   */
  started_at: number;
  duration_ms: number;
  exit_code: number | null;
  command: string;
  counts: TestCounts;
  errors: FailureText[];
}
export interface RunFailureGroup {
  failure_mode: string;
  spans_tests: boolean;
  signature: string;
  message: string;
  novelty: "new" | "known" | "flaky";
  mark: FailureMark | null;
  count: number;
  tests: FailedRunResult[];
}
export interface RunFailureGroupPage {
  total: number;
  items: RunFailureGroup[];
  next: string | null;
}
export interface RunFixes {
  run_id: number;
  ids?: number[] | null;
}
export interface RunResultDetail {
  test_id: number;
  name: string;
  file_path: string;
  verdict: "skipped" | "passed" | "flaky" | "failed";
  duration_ms: number;
  message: string | null;
  failure_mode: string | null;
  spans_tests: boolean;
  mark: FailureMark | null;
  signature: string;
  attempts: TestAttempt[];
}
export interface TestAttempt {
  attempt: number;
  job_id: number;
  verdict: "skipped" | "passed" | "flaky" | "failed";
  duration_ms: number;
  failure: FailureText | null;
  output: string;
  artifacts: AttemptArtifact[];
  steps: AttemptStep[];
}
export interface RunResultItem {
  test_id: number;
  name: string;
  file_path: string;
  verdict: "skipped" | "passed" | "flaky" | "failed";
  duration_ms: number;
  message: string | null;
  failure_mode?: string;
  signature?: string;
  attempts?: TestAttempt[];
}
export interface RunResultItemPage {
  total: number;
  items: RunResultItem[];
  next: string | null;
}
export interface RunSummaryPage {
  total: number;
  items: RunSummary[];
  next: string | null;
}
export interface SentEmail {
  to: string[];
}
export interface ServerHealth {
  status: "ok";
}
export interface Session {
  mode: "open" | "setup" | "login";
  user: SessionUser | null;
  oidc?: boolean;
}
export interface SessionUser {
  name: string;
  role: "none" | "viewer" | "member" | "admin";
  project_roles: ProjectRole[];
  has_password: boolean;
}
export interface ShardFiles {
  files: string[];
  expected_ms: number;
}
export interface SplitPlan {
  shards: ShardFiles[];
  new_files: number;
}
export interface StoredDiagnosis {
  test: string;
  cause:
    | "deterministic"
    | "order_dependent"
    | "missing_setup"
    | "timing"
    | "parallelism"
    | "hash_order"
    | "time_zone"
    | "locale"
    | "nondeterministic"
    | "not_reproduced"
    | "inconclusive";
  related_test: string | null;
  summary: string;
  command: string | null;
  message: string | null;
  experiments: Experiment[];
  invocations: number;
  p_value: number | null;
  ruled_out_rate: number | null;
  condition: TestCondition;
  repeat_count: number;
  min_failure_rate: number;
  /**
   * Epoch seconds
   */
  created_at: number;
  created_by: string;
}
export interface TestCondition {
  whole_suite: boolean;
  other_tests: string[];
  shuffle_seed: number | null;
  parallel: boolean;
  busy_threads: number;
  hash_seed: number | null;
  time_zone: string;
  locale: string;
}
export interface StoredVerification {
  test: string;
  status: "verified" | "failed" | "inconclusive";
  summary: string;
  condition: string;
  attempts: number;
  failures: number;
  earlier_rate: number | null;
  required_attempts: number | null;
  ruled_out_rate: number | null;
  message: string | null;
  commit: string | null;
  /**
   * Epoch seconds
   */
  created_at: number;
  created_by: string;
  pending: boolean;
  merged_at: number | null;
}
export interface TeamDetail {
  pending_projects: string[];
  unreadable_projects: string[];
  totals: TeamTotals;
  projects: TeamProject[];
  open_failures: TeamOpenFailure[];
  flaky: TeamFlakyTest[];
}
export interface TeamTotals {
  owner: string;
  projects: number;
  tests: number;
  open_failures: number;
  flaky: number;
  flaky_minutes: number;
}
export interface TeamProject {
  owner: string;
  tests: number;
  failing: number;
  flaky: number;
  flaky_minutes: number;
  fixes: number;
  median_fix_s: number | null;
  open_failures: number;
  oldest_open_s: number | null;
  project: string;
  /**
   * Epoch seconds
   */
  start: number;
  /**
   * Epoch seconds
   */
  end: number;
}
export interface TeamOpenFailure {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  environment: string | null;
  /**
   * Epoch seconds
   */
  since: number;
  age_s: number;
  bucket: number;
  runs: number;
  message: string;
  first_run_id: number | null;
  run_id: number | null;
  project: string;
}
export interface TeamFlakyTest {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  flake_rate_pct: number;
  flake_rate_low_pct: number;
  flake_rate_high_pct: number;
  runs: number;
  passed: number;
  failed: number;
  flips: number;
  flip_rate: number;
  last_status: "skipped" | "passed" | "flaky" | "failed";
  history: ("skipped" | "passed" | "flaky" | "failed")[];
  history_run_ids: number[];
  owners: string[];
  reasons: string[];
  retried: number;
  mixed_commits: number;
  short_spells: number;
  red_runs: number;
  branches: string[];
  cost_minutes: number;
  cost_ms: number;
  message: string;
  run_id: number | null;
  resolved: boolean;
  project: string;
}
export interface TeamList {
  pending_projects: string[];
  unreadable_projects: string[];
  items: TeamTotals[];
}
export interface TestAnalysis {
  test_id: number;
  project: string;
  cycle: string;
  full_name: string;
  file_path: string;
  url: string | null;
  status:
    | "removed"
    | "broken"
    | "skipped"
    | "flaky"
    | "failing"
    | "resolved"
    | "passing"
    | "not_on_default_branch";
  owners: string[];
  quarantine: TestQuarantine | null;
  issue_url: string | null;
  /**
   * Epoch seconds
   */
  from: number;
  runs: number;
  runs_with_failure: number;
  flaky_reasons: string[];
  flake_rate: TestFlakeRate | null;
  breakages: TestBreakage[];
  failure_mode_count: number;
  failure_modes: FailureModeExample[];
  factors: FailureFactor[];
  diagnose_command: string | null;
  diagnosis: DiagnosisFinding | null;
  verification: VerificationFinding | null;
}
export interface TestQuarantine {
  reason: string;
  expires_at: number | null;
}
export interface TestFlakeRate {
  pct: number;
  low_pct: number;
  high_pct: number;
}
export interface TestBreakage {
  environments: string[];
  failed_runs: number;
  last_pass: TestedCommit | null;
  first_failure: TestedCommit;
  range_status:
    "complete" | "incomplete" | "unrelated" | "same_commit" | "unknown_commit" | "never_passed";
  description: string;
  commit_count: number;
  commits: CommitMetadata[];
  authors: string[];
  compare_url: string | null;
}
export interface TestedCommit {
  run_id: number;
  /**
   * Epoch seconds
   */
  started_at: number;
  commit: string | null;
}
export interface VerificationFinding {
  status: "verified" | "failed" | "inconclusive";
  summary: string;
  merged_at: number | null;
  /**
   * Epoch seconds
   */
  created_at: number;
  created_by: string;
}
export interface TestDetail {
  id: number;
  test_id: number;
  fingerprint: string;
  cycle: string;
  name: string;
  title: string;
  suite: string;
  file_path: string;
  params_hash: string | null;
  runs: number;
  failed: number;
  last_verdict: "skipped" | "passed" | "flaky" | "failed" | null;
  removed: boolean;
  flaky: boolean;
  median_duration_ms: number | null;
  p95_duration_ms: number | null;
  unstable_timing: boolean;
  broken: boolean;
  reasons: string[];
  owners: string[];
  labels: NamedValue[];
  strips: TestSeries[];
  links: TestLink[];
}
export interface TestSeries {
  branch: string | null;
  environment: string | null;
  default_branch: boolean;
  points: TestSeriesPoint[];
  failing: TestFailingRange | null;
}
export interface TestSeriesPoint {
  run_id: number;
  /**
   * Epoch seconds
   */
  started_at: number;
  commit: string | null;
  verdict: "skipped" | "passed" | "flaky" | "failed";
  duration_ms: number;
  message: string | null;
}
export interface TestFailingRange {
  last_good: TestSeriesPoint | null;
  first_bad: TestSeriesPoint;
  failed_runs: number;
}
export interface TestLink {
  kind: "moved" | "renamed" | "merged";
  previous: LinkedFingerprint;
  next: LinkedFingerprint;
  run_id: number | null;
  /**
   * Epoch seconds
   */
  at: number;
}
export interface TestDiagnosis {
  diagnosis: StoredDiagnosis | null;
  verification: StoredVerification | null;
}
export interface TestSummary {
  id: number;
  test_id: number;
  fingerprint: string;
  cycle: string;
  name: string;
  title: string;
  suite: string;
  file_path: string;
  params_hash: string | null;
  runs: number;
  failed: number;
  last_verdict: "skipped" | "passed" | "flaky" | "failed" | null;
  removed: boolean;
  flaky: boolean;
  median_duration_ms: number | null;
  p95_duration_ms: number | null;
}
export interface TestSummaryPage {
  total: number;
  items: TestSummary[];
  next: string | null;
}
export interface Token {
  id: number;
  name: string;
  scope: "ingest" | "read" | "triage" | "admin";
  project: string;
  created_at: string;
}
export interface TokenList {
  items: Token[];
  next: string | null;
}
export interface TrackedIssue {
  test_id: number;
  cycle: string;
  name: string;
  group: string;
  full_name: string;
  file_path: string;
  key: string;
  state: "creating" | "not_created" | "open" | "closed";
  number: string | null;
  url: string | null;
  /**
   * Epoch seconds
   */
  opened_at: number;
}
export interface TrackedIssuePage {
  total: number;
  items: TrackedIssue[];
  next: string | null;
}
export interface TrackerSettings {
  kind: "github" | "gitlab" | "jira";
  url: string;
  repository: string;
  account: string | null;
  label: string | null;
  issue_type: string | null;
  max_per_day: number;
  last_error: string | null;
  retry_at: number | null;
}
export interface TrackerStatus {
  tracker: TrackerSettings | null;
  issues: TrackedIssuePage;
}
export interface TriageMark {
  cause: "product_bug" | "test_bug" | "environment" | "other" | "unmarked" | "flaky" | "no_tests";
  note: string;
  scope: "failure_mode" | "signature" | "known_locations";
  signature: string;
  failure_mode: string | null;
  test_id: number | null;
  spans_tests: boolean;
  cycle: string;
  label: string;
  example_message: string;
  run_id: number | null;
  marked_by: string | null;
  /**
   * Epoch seconds
   */
  marked_at: number;
}
export interface TriageMarkList {
  causes: TriageMark[];
}
export interface TrustPolicy {
  id: number;
  name: string;
  project: string;
  provider: "github" | "gitlab";
  issuer: string;
  repository_id: string;
  audience: string;
  created_at: string;
}
export interface TrustPolicyList {
  items: TrustPolicy[];
  next: string | null;
}
export interface UploadReceipt {
  run_id: number;
  status: "passed" | "failed";
  deduplicated: boolean;
  counts: TestCounts;
  quarantined: number;
  excused: boolean;
  project: string;
  on_default_branch: boolean;
  warnings?: string[];
}
export interface UploadedCommit {
  sha: string;
  parents?: string[] | null;
  author?: string | null;
  subject?: string | null;
  committed_at?: number | null;
}
export interface UploadedCommits {
  commits: UploadedCommit[];
  repository_url?: string | null;
}
export interface User {
  name: string;
  role: "none" | "viewer" | "member" | "admin";
  created_at: string;
  project_roles: ProjectRole[];
  issuer: string | null;
  group_role: "none" | "viewer" | "member" | "admin";
  group_project_roles: ProjectRole[];
}
export interface UserChanges {
  password?: string | null;
  role?: "none" | "viewer" | "member" | "admin" | null;
}
export interface UserList {
  items: User[];
  next: string | null;
}
export interface VerificationBaseline {
  diagnosis: StoredDiagnosis | null;
  min_flake_rate: number | null;
  default_branch: string;
}
