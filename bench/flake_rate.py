"""Benchmarks the accuracy of flaky test classification and ranking against baselines."""

import math
import random
import tempfile
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from urllib.parse import urlencode

from flake_baselines import BASELINES, TestHistory, Verdict, compute_true_fraction
from flake_simulation import (
    END_TIME,
    RERUN_COUNTS,
    RUN_COUNT,
    Flake,
    Run,
    sample_flakes,
    simulate_runs,
)
from harness import Server

# Scores maps each method to its metrics, summed over all trials.
Scores = dict[str, defaultdict[str, float]]
ORACLE = "oracle"


def upload_runs(server: Server, project: str, runs: list[Run], test_count: int) -> None:
    def make_testcase_xml(test: int, attempts: list[bool]) -> str:
        retry_element = "<rerunFailure/>" if attempts[-1] else "<flakyFailure/>"
        inner_xml = "<failure/>" * attempts[-1] + retry_element * (len(attempts) - 1)
        return f'<testcase name="{test}" time="0.1">{inner_xml}</testcase>'

    passing = [make_testcase_xml(test, [False]) for test in range(test_count)]
    for run in runs:
        cases = passing.copy()
        for test, attempts in run.attempts.items():
            cases[test] = make_testcase_xml(test, attempts)
        query = {"project": project, "at": run.at, "commit": run.commit, "branch": run.branch}
        body = f"<testsuite>{''.join(cases)}</testsuite>".encode()
        response = server.request("POST", f"/api/v1/ingest?{urlencode(query)}", body)
        assert response.status < 300, response.body


def classify_with_oracle(history: TestHistory, flake: Flake | None, test: int) -> Verdict:
    """Classifies `test` using the true failure causes, so only sampling error remains."""
    if not flake:
        return False, 0
    failure_flags = [
        failed
        for number in flake.runs
        if test not in history.runs[number].broken
        for failed in history.attempts[number]
    ]
    return any(failure_flags), compute_true_fraction(
        failure_flags
    ) if RUN_COUNT - 1 in flake.runs else 0


def compute_ndcg_error(scores: dict[int, float], rates: dict[int, float]) -> float:
    """Returns 1 - NDCG of the ranking by `scores`, with the true `rates` as the gain."""

    def compute_discounted_gain(order: list[float]) -> float:
        return sum(rate / math.log2(index + 2) for index, rate in enumerate(order))

    ranked = [rates[test] for test in sorted(sorted(scores), key=lambda test: -scores[test])]
    return 1 - compute_discounted_gain(ranked) / compute_discounted_gain(
        sorted(ranked, reverse=True)
    )


def compute_pair_error(scores: dict[int, float], rates: dict[int, float]) -> float:
    """Returns the fraction of pairs with different `rates` that `scores` inverts.

    A tie counts as 0.5.
    """
    inversion_count = pair_count = 0.0
    lower_scores: list[float] = []
    for rate in sorted(set(rates.values())):
        tied_scores = [scores[test] for test in rates if rates[test] == rate]
        pair_count += len(tied_scores) * len(lower_scores)
        inversion_count += sum(
            len(lower_scores) - (bisect_left(lower_scores, s) + bisect_right(lower_scores, s)) / 2
            for s in tied_scores
        )
        lower_scores = sorted(lower_scores + tied_scores)
    return inversion_count / pair_count


def run_trial(
    server: Server, seed: int, test_count: int, retries: int, variable_rates: bool, scores: Scores
) -> Counter[str]:
    """Runs one simulation, updates `scores` and returns the counts of failing tests by category."""
    rng, project = random.Random(seed), f"trial-{seed}-{retries}-{variable_rates:d}"
    flakes = sample_flakes(rng, test_count, variable_rates)
    runs = simulate_runs(rng, test_count, flakes, retries)
    upload_runs(server, project, runs, test_count)
    listing = server.get(
        "/api/v1/analytics/flake-rates", project=project, until=END_TIME, limit=1000
    )
    items = {int(item["name"]): item for item in listing["items"]}
    assert items.keys() == {test for run in runs for test in run.attempts}

    methods: dict[str, dict[int, Verdict]] = defaultdict(dict)
    rates = dict.fromkeys(items, 0.0)
    counts: Counter[str] = Counter()
    for index, (test, item) in enumerate(items.items()):
        history = TestHistory(runs, [run.attempts.get(test, [False]) for run in runs])
        methods["Testscope"][test] = (item["flaky"], -index)
        for name, classifier in BASELINES.items():
            methods[name][test] = classifier(history)
        methods[ORACLE][test] = classify_with_oracle(history, flakes.get(test), test)
        if test in flakes and RUN_COUNT - 1 in flakes[test].runs:
            rates[test] = flakes[test].rate
        in_interval = item["flake_rate_low_pct"] <= 100 * rates[test] <= item["flake_rate_high_pct"]
        counts.update(
            flaked=methods[ORACLE][test][0],
            regressed=test not in flakes,
            listed=1,
            held=in_interval,
            held_if_called=in_interval and item["flaky"],
        )
    for name, verdicts in methods.items():
        predicted_flaky = {test for test, (flaky, _) in verdicts.items() if flaky}
        ranks = {test: score for test, (_, score) in verdicts.items()}
        scores[name]["called"] += len(predicted_flaky)
        scores[name]["right"] += sum(methods[ORACLE][test][0] for test in predicted_flaky)
        scores[name]["regressed"] += len(predicted_flaky - flakes.keys())
        scores[name]["top"] += compute_ndcg_error(ranks, rates)
        scores[name]["pairs"] += compute_pair_error(ranks, rates)
    return counts


def print_table(title: str, scores: Scores, counts: Counter[str], trial_count: int) -> None:
    print(f"\n{title:26}precision  recall  regressions called flaky  pair error  top error")
    for name, metric_totals in scores.items():
        precision = (
            f"{metric_totals['right'] / metric_totals['called']:.1%}"
            if metric_totals["called"]
            else "-"
        )
        print(
            f"{name:26}{precision:>9}{metric_totals['right'] / counts['flaked']:8.1%}"
            f"{metric_totals['regressed'] / counts['regressed']:26.1%}"
            f"{metric_totals['pairs'] / trial_count:12.2%}"
            f"{metric_totals['top'] / trial_count:11.2%}"
        )
    predicted_flaky = scores["Testscope"]["called"]
    print(
        f"90% intervals hold for {counts['held_if_called'] / predicted_flaky:.1%} of the "
        f"{predicted_flaky:.0f} tests "
        f"called flaky, and {counts['held'] / counts['listed']:.1%} of the {counts['listed']} "
        "that failed"
    )


def run(quick: bool) -> None:
    seed_count, test_count = (1, 1000) if quick else (10, 2000)
    source = "FlakeFlagger's" if RERUN_COUNTS.exists() else "log-uniform"
    print(f"{seed_count} x {test_count} tests, {RUN_COUNT} runs each, with {source} flake rates")
    for variable_rates, retries in product((False, True), (0, 2)):
        scores: Scores = defaultdict(lambda: defaultdict(float))
        counts: Counter[str] = Counter()
        with tempfile.TemporaryDirectory() as directory, Server(Path(directory) / "data") as server:
            for seed in range(seed_count):
                counts += run_trial(server, seed, test_count, retries, variable_rates, scores)
        title = f"{'changing' if variable_rates else 'steady'} rates, {retries} retries"
        print_table(title, scores, counts, seed_count)
