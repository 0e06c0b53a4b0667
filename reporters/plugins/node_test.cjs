/**
 * Is loaded through NODE_OPTIONS by every Node.js process of the command, and acts in `node --test`
 * and in its child process for each file. A reporter is no alternative: it cannot select among
 * tests with the same name, and a crash loses the events that have not reached it yet.
 */
"use strict";

const { createHook } = require("node:async_hooks");
const { createHash } = require("node:crypto");
const { existsSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const protocol = require("./protocol.cjs");

const { request, writeError, writeEvent } = protocol;

// These separate the parts of a test's name. src/runners/adapters/node_test.cc reads them too.
const SUITE_SEPARATOR = "\x1f";
const SUBTEST_SEPARATOR = "\x1e";

/**
 * @typedef {object} NodeTest Node.js's class for a file, suite, test or hook.
 * @property {string} name
 * @property {NodeTest | null} parent
 * @property {NodeTest} root
 * @property {NodeTest} [parentTest]
 * @property {"test" | "suite" | "hook"} reportedType
 * @property {string} [hookType]
 * @property {{ file: string }} [loc]
 * @property {{ randomSeed?: number }} config
 * @property {boolean} filtered
 * @property {boolean} passed
 * @property {boolean} skipped
 * @property {boolean} [isTodo]
 * @property {string | null} message
 * @property {Error & { failureType?: string, signal?: string } | null} error
 * @property {{ diagnostic: (nesting: number, location: unknown, message: unknown, ...rest: unknown[]) => void }} reporter
 * @property {() => number} duration
 * @property {() => void} applyFilters
 * @property {() => Promise<void>} run
 * @property {() => void} report
 * @property {(...parameters: unknown[]) => void} postRun
 * @property {(subtest: NodeTest) => void} addReadySubtest
 * @property {(...parameters: unknown[]) => NodeTest} createSubtest
 */

/**
 * Calls `instrument` with the prototype of Node.js's test class, which is not exported.
 * @param {(prototype: NodeTest) => void} instrument
 */
function onFirstTest(instrument) {
  const hook = createHook({
    init(_id, type, _triggerId, resource) {
      if (type !== "Test") return;
      hook.disable();
      const prototype = Object.getPrototypeOf(resource);
      if (prototype.applyFilters && prototype.addReadySubtest) instrument(prototype);
    },
  }).enable();
}

/**
 * Returns the path of the file whose existence tells the parent process that `container` has tests.
 * @param {string} container
 */
function getMarkerPath(container) {
  return join(__dirname, createHash("sha256").update(container).digest("hex"));
}

/** @param {NodeTest} test */
function getThrownValue({ error }) {
  return error?.cause instanceof Error ? error.cause : error;
}

/**
 * Makes the root test report the errors among its diagnostics, such as a missed coverage threshold
 * or an exception after the end of a test, and then call `onEnd`.
 * @param {NodeTest} prototype
 * @param {() => void} onEnd
 */
function observeRootTest(prototype, onEnd) {
  const { postRun } = prototype;
  prototype.postRun = function (...parameters) {
    if (this.parent !== null || this.hookType) return postRun.apply(this, parameters);
    const { reporter } = this;
    const { diagnostic } = reporter;
    reporter.diagnostic = (nesting, location, message, ...rest) => {
      if (typeof message === "string" && message.startsWith("Error: ")) writeError({ message });
      diagnostic.call(reporter, nesting, location, message, ...rest);
    };
    postRun.apply(this, parameters);
    reporter.diagnostic = diagnostic;
    onEnd();
  };
}

/**
 * Selects the files in the parent process, where each file is a test.
 * @param {NodeTest} prototype
 */
function instrumentParent(prototype) {
  const { addReadySubtest, applyFilters, report } = prototype;
  const describeFile = (/** @type {NodeTest} */ { loc }) => protocol.toTestFile(loc?.file ?? "");
  let hasStarted = false;
  prototype.applyFilters = function () {
    if (!hasStarted) writeEvent("start", { seed: this.config.randomSeed });
    hasStarted = true;
    applyFilters.call(this);
    this.filtered ||= protocol.getFileRank(describeFile(this)) === Infinity;
    if (!this.filtered) writeEvent("file", { file: describeFile(this) });
  };
  prototype.addReadySubtest = function (file) {
    const { error } = file;
    if (error && (error.signal || error.failureType !== "subtestsFailed")) {
      const { container } = describeFile(file);
      const status = error.signal ?? Reflect.get(error, "exitCode");
      const message = status ? `the process failed with ${status}` : error.message;
      writeError({ message }, { container, kind: "crash" });
    }
    addReadySubtest.call(this, file);
  };
  // Node.js reports a file that has no tests as one test.
  prototype.report = function () {
    const file = describeFile(this);
    const recorded = { path: this.loc?.file ?? "", suite: "", title: this.name, levels: [] };
    const declaration = { ...file, name: "", displayName: file.container, recorded };
    const test = new protocol.TestNumbering().addTest(declaration);
    const isScript = this.passed && !existsSync(getMarkerPath(file.container));
    if (isScript && request.mode === "list") {
      writeEvent("collect", { completedFile: file, tests: [] });
    } else if (isScript && protocol.isSelected(test)) {
      writeEvent("collect", { completedFile: file, tests: [test] });
      writeEvent("result", { test, attempts: [{ status: "passed", duration: this.duration() }] });
    }
    report.call(this);
  };
  observeRootTest(prototype, () => writeEvent("end"));
}

/** Identifies and selects the tests of the file that a child process runs. */
class FileTests {
  file = protocol.toTestFile(process.argv[1] ?? "");
  /** @type {Map<NodeTest, import("./protocol.cjs").Test>} */
  tests = new Map();
  #numbering = new protocol.TestNumbering();
  #selectedNames = protocol.getSelectedNames(this.file);

  /**
   * Returns the start of the names of the tests in `parent`.
   * @param {NodeTest | null} parent
   * @returns {string}
   */
  #getNamePrefix(parent) {
    if (!parent?.parent) return "";
    const test = this.tests.get(parent);
    if (test) return test.name + SUBTEST_SEPARATOR + test.occurrence + SUITE_SEPARATOR;
    return this.#getNamePrefix(parent.parent) + parent.name + SUITE_SEPARATOR;
  }

  /** @param {NodeTest} test */
  addTest(test) {
    const levels = [];
    for (let parent = test.parent; parent?.parent; parent = parent.parent)
      levels.unshift(parent.name);
    const declaration = {
      ...this.file,
      name: this.#getNamePrefix(test.parent) + test.name,
      displayName: [this.file.container, ...levels, test.name].join(" > "),
      recorded: { path: test.loc?.file ?? "", suite: "", title: test.name, levels },
    };
    this.tests.set(test, this.#numbering.addTest(declaration));
  }

  /**
   * Returns whether the suite or test `node` must run. All subtests run with their parent.
   * @param {NodeTest} node
   */
  isNeeded(node) {
    const test = this.tests.get(node);
    const prefix = this.#getNamePrefix(node);
    return (
      (test !== undefined && protocol.isSelected(test)) ||
      this.#getNamePrefix(node.parent).includes(SUBTEST_SEPARATOR) ||
      (this.#selectedNames?.some((name) => name.startsWith(prefix)) ?? true)
    );
  }
}

/** @param {NodeTest} prototype */
function instrumentChild(prototype) {
  const { addReadySubtest, applyFilters, createSubtest, run } = prototype;
  const fileTests = new FileTests();
  const { file, tests } = fileTests;
  const { container } = file;
  const worker = process.env.NODE_TEST_WORKER_ID;
  writeFileSync(getMarkerPath(container), "");
  /** @type {Set<NodeTest>} */
  const runningTests = new Set();
  /** @type {Set<NodeTest>} */
  const unfinishedTests = new Set();

  prototype.createSubtest = function (...parameters) {
    const subtest = createSubtest.apply(this, parameters);
    if (subtest.reportedType === "test") {
      fileTests.addTest(subtest);
      unfinishedTests.add(subtest);
    }
    return subtest;
  };
  prototype.applyFilters = function () {
    applyFilters.call(this);
    this.filtered ||= !this.error && (request.mode === "list" || !fileTests.isNeeded(this));
  };
  prototype.run = function () {
    if (tests.has(this)) {
      runningTests.add(this);
      writeEvent("begin", { test: tests.get(this), worker });
    }
    const promise = run.call(this);
    if (this.hookType !== "after" || this.parentTest?.parent !== null) return promise;
    return promise.then(() => {
      if (this.error) writeError(getThrownValue(this), { container });
    });
  };
  // The verdict is final here, and the next test has not started yet.
  prototype.addReadySubtest = function (node) {
    const test = tests.get(node);
    runningTests.delete(node);
    unfinishedTests.delete(node);
    if (test && !node.filtered) {
      const isSkipped = node.isTodo || (node.skipped && node.passed);
      const attempt = {
        status: isSkipped ? "skipped" : node.passed ? "passed" : "failed",
        duration: node.duration(),
        failures: node.error ? [protocol.toFailure(getThrownValue(node))] : [],
        skipReason: node.message,
      };
      writeEvent("result", { test, attempts: [attempt] });
    } else if (!test && node.error && !node.isTodo && node.error.failureType !== "subtestsFailed") {
      writeError(getThrownValue(node), { container });
    }
    addReadySubtest.call(this, node);
  };

  /** @type {(node: NodeTest) => boolean} */
  const matchesUserFilters = (node) => {
    if (node.parent === null) return true;
    node.filtered = false;
    applyFilters.call(node);
    return !node.filtered && matchesUserFilters(node.parent);
  };
  observeRootTest(prototype, () => {
    unfinishedTests.clear();
    const entries = request.mode === "list" ? [...tests] : [];
    const listedTests = entries
      .filter(([node]) => matchesUserFilters(node))
      .map(([, test]) => test);
    writeEvent("collect", { completedFile: file, tests: listedTests });
  });
  // The parent ignores the exit code of a file with a failed test. Releases that have a summary
  // event assign the code only after the root test has ended.
  const { postRun } = prototype;
  let hasEnded = false;
  prototype.postRun = function (...parameters) {
    if (this.parent === null && !this.hookType && !hasEnded) {
      hasEnded = true;
      if (Number(process.exitCode) && "summary" in this.reporter)
        writeError({ message: `process.exitCode was set to ${process.exitCode}` }, { container });
    }
    postRun.apply(this, parameters);
  };
  // Node.js accepts a file that calls process.exit(0) in a test or hook.
  process.on("exit", (code) => {
    if (runningTests.size > 0 || [...unfinishedTests].some((test) => !test.filtered))
      writeError({ message: `the process exited with code ${code}` }, { container, kind: "crash" });
  });
}

/** Reports whether a listener other than that of Node.js and of this plugin awaits the exit. */
function observeExitListeners() {
  const { container } = protocol.toTestFile(process.argv[1] ?? "");
  const listenerCounts = { exit: 0, beforeExit: 0 };
  process.on("newListener", (/** @type {string | symbol} */ name) => {
    if ((name === "exit" || name === "beforeExit") && ++listenerCounts[name] === 2)
      writeEvent("listener", { container });
  });
}

if (isMainThread && process.execArgv.includes("--test") && !process.env.TESTSCOPE_NODE_TEST_PID) {
  process.env.TESTSCOPE_NODE_TEST_PID = String(process.pid);
  onFirstTest(instrumentParent);
} else if (isMainThread && process.env.TESTSCOPE_NODE_TEST_PID === String(process.ppid)) {
  protocol.restoreNodeOptions();
  observeExitListeners();
  onFirstTest(instrumentChild);
}
