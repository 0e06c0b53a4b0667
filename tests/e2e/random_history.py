"""Generates small random test histories from a seeded generator."""

import dataclasses
import itertools

from metric_jobs import DAY, Attempt, Job

END_TIME = 1_700_000_000
MESSAGES = [
    "Timeout after {} ms",
    "expected {} rows",
    "Can't open 'file{}'",
    "job 3fa85f{}0 lost",
    "",
]


def make_random_message(rng):
    return rng.choice(MESSAGES).format(rng.randrange(100))


class Suite:
    """Models the tests of one cycle, with random additions, removals, regressions and flakes."""

    def __init__(self, rng, cycle, has_owner_labels):
        self.rng, self.cycle, self.has_owner_labels = rng, cycle, has_owner_labels
        self.id_counter = itertools.count()
        self.tests, self.owners, self.broken_tests = {}, {}, set()
        self.browsers = rng.choice([[""], [""], ["chrome", "firefox"]])
        self.shards = rng.choice([1, 1, 2])
        for _ in range(rng.choice([2, 4, 6, 12, 26])):
            self.add_test()

    def add_test(self):
        rng = self.rng
        name = f"{rng.choice('abc')}{self.cycle}{next(self.id_counter)}"
        self.tests[name] = {
            "ms": rng.choice([0, 15, 100, 400, 2000, 70_000]),
            "flakes": rng.choice([0, 0, 0, 0.1, 0.4]),
            "retries": rng.random() < 0.4,
            "skips": rng.choice([0] * 8 + [0.2, 1]),
        }
        if self.has_owner_labels and rng.random() < 0.3:
            self.owners[name] = rng.choice(["@a", "kim"])

    def mutate_tests(self):
        rng = self.rng
        test = rng.choice(list(self.tests))
        self.broken_tests = {key for key in sorted(self.broken_tests) if rng.random() < 0.75}
        if rng.random() < 0.25:
            self.broken_tests |= {
                (test, browser) for browser in self.browsers if rng.random() < 0.8
            }
        if rng.random() < 0.1:
            self.tests[test]["ms"] += rng.choice([19, 21, 500])
        if rng.random() < 0.08:
            self.add_test()
        if rng.random() < 0.08 and len(self.tests) > 2:
            del self.tests[test]
        if len(self.tests) > 22 and rng.random() < 0.15:
            # So many deletions make the next runs partial until the tests count as removed.
            self.tests = dict(list(self.tests.items())[:3])

    def make_attempts(self, test, browser, outage_failure_rate):
        rng, test_config = self.rng, self.tests[test]

        def make_attempt(status):
            ms = test_config["ms"] + rng.choice([0, 0, 0, 0, 1, 7, 30] * 3 + [3000])
            return Attempt(status, ms, make_random_message(rng) if status == "fail" else "")

        if rng.random() < test_config["skips"]:
            return [Attempt("skip", 0)]
        attempts = []
        for _ in range(3 if test_config["retries"] else 1):
            is_failure = (test, browser) in self.broken_tests or rng.random() < max(
                test_config["flakes"], outage_failure_rate
            )
            attempts.append(make_attempt("fail" if is_failure else "pass"))
            if not is_failure:
                break
        return attempts

    def make_jobs(self, source, browser):
        """Returns the jobs of one run, which may include a rerun of the first shard."""
        rng = self.rng
        names = list(self.tests)
        is_subset = rng.random() < 0.15
        if is_subset:
            names = rng.sample(names, rng.randint(0, min(5, len(names))))
        outage_failure_rate = 0.95 if rng.random() < 0.08 else 0

        def make_shard_job(index, start, attempt):
            return dataclasses.replace(
                source,
                start=start,
                tests={
                    n: self.make_attempts(n, browser, outage_failure_rate)
                    for n in names[index :: self.shards]
                },
                seconds=rng.choice([10, 30, 31, 60, 600]),
                cycle=self.cycle,
                browser=browser,
                attempt=attempt,
                stage=f"{self.cycle}-tests",
                shard=(index + 1, self.shards) if self.shards > 1 else None,
                crashed=rng.random() < 0.04,
                owners=self.owners,
            )

        start = source.start
        jobs = [make_shard_job(index, start + 5 * index, 1) for index in range(self.shards)]
        random_value = rng.random()
        if is_subset and random_value < 0.5:
            jobs = [dataclasses.replace(job, partial=True) for job in jobs]
        elif random_value < 0.05:
            jobs = [dataclasses.replace(job, cancelled=True, crashed=False) for job in jobs]
        elif random_value < 0.1:
            jobs = jobs[:1]
        elif random_value < 0.25 and not is_subset:
            jobs.append(make_shard_job(0, start + 1000, 2))
        elif (
            random_value > 0.8
            and self.shards == 1
            and names
            and not (source.merge_queue or self.owners)
        ):
            last_attempts = {test: attempts[-1:] for test, attempts in jobs[0].tests.items()}
            coverage = (rng.randint(0, 30), 30)
            jobs = [dataclasses.replace(jobs[0], tests=last_attempts, stage="", coverage=coverage)]
        return jobs


def make_random_source(rng, branching_model, run_number, start):
    source = Job(start, {}, f"run{run_number}")
    if branching_model != "bare" and rng.random() < 0.9:
        source.commit = f"{run_number - (rng.random() < 0.15) + 0xABC0000:x}"
    if branching_model == "bare":
        return source
    default_branch = "develop" if branching_model == "develop" else "main"
    source.branch = default_branch
    if rng.random() < 0.3:
        source.branch = rng.choice(["one", "two"])
        if branching_model == "pull requests":
            source.target = default_branch
            source.merge_queue = rng.random() < 0.25
            source.branch = rng.choice([source.branch] * 4 + [default_branch])
    return source


def make_random_jobs(rng):
    """Returns a random job history.

    Start times are distinct, because the server orders ties by arrival time.
    """
    branching_model = rng.choice(["bare", "branches", "develop", "pull requests", "pull requests"])
    has_owner_labels = rng.random() < 0.4
    suites = [
        Suite(rng, cycle, has_owner_labels) for cycle in ["api", "web"][: rng.choice([1, 1, 2])]
    ]
    days = rng.choice([2, 10, 16, 50, 130, 300])
    hours = sorted(rng.sample(range(-2, days * 24), rng.randint(1, 24)), reverse=True)
    lanes = [(suite, browser) for suite in suites for browser in suite.browsers]
    retirement_days = [rng.choice([0, 0, 0, 0.4]) * days for _ in lanes]
    jobs = []
    for run_number, hours_ago in enumerate(hours):
        source = make_random_source(rng, branching_model, run_number, END_TIME - hours_ago * 3600)
        for suite in suites:
            suite.mutate_tests()
        for index, (suite, browser) in enumerate(lanes):
            if rng.random() < 0.9 and (
                retirement_days[index] == 0 or hours_ago > retirement_days[index] * 24
            ):
                jobs += suite.make_jobs(
                    dataclasses.replace(source, start=source.start + 20 * index), browser
                )
    return jobs


def make_random_query(rng):
    days = rng.choice([1, 7, 7, 30, 90])
    until = END_TIME - rng.choice([0, 0, 3600, days * DAY // 2])
    query = {"from": until - days * DAY, "until": until}
    for name, values in [
        ("cycle", ["api"]),
        ("branch", ["main", "one"]),
        ("environment", ["browser=firefox"]),
        ("owner", ["@a", "(no owner)"]),
        ("tz", ["America/New_York", "Asia/Kolkata"]),
    ]:
        if rng.random() < 0.12:
            query[name] = rng.choice(values)
    return query
