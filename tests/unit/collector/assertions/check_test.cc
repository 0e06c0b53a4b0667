#include "collector/assertions/check.h"

#include "base/format.h"
#include "helpers.h"

namespace testscope::collector {
namespace {

using testing::ElementsAre;

constexpr std::string_view kTwoExporters = R"(
receivers: {otlp: }
exporters: {one: , two: }
service:
  pipelines:
    traces: {receivers: [otlp], exporters: [one]}
    logs: {receivers: [otlp], exporters: [one]}
    metrics: {receivers: [otlp], exporters: [one, two]}
)";

// Checks `assertion` for a test whose input is `sent` and whose exporter "one" captured `received`.
AssertionResult RunAssertion(std::string_view assertion, std::string_view sent,
                             std::string_view received) {
  const Config config = ParseTestConfig(kTwoExporters);
  const auto make_test = [&](std::string_view input) {
    return MakeResolvedTest(Format("input: {}, expect: [{}]", input, assertion), config);
  };
  const collector::Test test = make_test(sent);
  std::vector<Item> captured =
      received.empty() ? std::vector<Item>() : make_test(received).inputs[0].items;
  for (Item& item : captured) {
    item.exporter = "one";
    item.timestamps = test.inputs[0].items[0].timestamps;
  }
  return CheckAssertion(test.assertions.at(0), captured, test, config);
}

void ExpectVerdicts(std::string_view input,
                    const std::vector<std::pair<std::string, bool>>& cases) {
  for (const auto& [assertion, passes] : cases) {
    EXPECT_EQ(RunAssertion(assertion, input, input).passed, passes) << assertion;
  }
}

TEST(Check, EvaluatesAttributeConditions) {
  ExpectVerdicts(
      "{resource: {a: outer, r: 1}, spans: [{name: x, attributes: {a: 500, e: '', only: x}}, "
      "{name: y, attributes: {a: 500, e: ''}}]}",
      {{"{attribute: a, equals: 500}", true},
       {"{attribute: a, equals: '500'}", false},
       {"{attribute: a, equals: 500.0}", false},
       {"{attribute: a, equals: outer}", false},
       {"{attribute: a, equals: outer, level: resource}", true},
       {"{attribute: a, matches: '500'}", false},
       {"{attribute: e, present: true}", true},
       {"{attribute: r, absent: true}", false},
       {"{attribute: r, absent: true, level: item}", true},
       {"{attribute: only, present: true}", false},
       {"{attribute: only, present: true, some: true}", true},
       {"{attribute: only, present: true, where: {name: x}}", true},
       {"{attribute: z, absent: true, exporter: two}", false},
       {"{count: 1, where: [{attribute: a, equals: 500}, {name: {matches: 'y|z'}}]}", true},
       {"{dropped: true, where: {name: z}}", true},
       {"{exporter: one, count: 2}", true},
       {"{exporter: two}", false}});
}

TEST(Check, EvaluatesFieldConditions) {
  ExpectVerdicts("{spans: [{name: 404, kind: server}, {name: b, status: error, parent: 404}]}",
                 {{"{some: true, name: 404, kind: Server}", true},
                  {"{some: true, name: 404, status: error}", false},
                  {"{where: {status: error}, parent_span_id: {present: true}}", true}});
  ExpectVerdicts("{logs: {body: disk full, severity: WARN}}",
                 {{"{body: disk full, severity: warn, severity_number: 13}", true},
                  {"{body: {matches: disk}}", false}});
  ExpectVerdicts("{metrics: [{name: g, value: 2.0}, {name: h, type: histogram, value: [1, 2.5]}]}",
                 {{"{where: {name: g}, type: gauge, value: 2}", true},
                  {"{where: {name: h}, samples: 2, sum: 3.5}", true},
                  {"{value: 2}", false}});
}

TEST(Check, NowhereSearchesNestedValues) {
  for (const char* input : {"{logs: {body: my 4242 pin}}", "{logs: {body: {a: [{b: 4242}]}}}",
                            "{logs: {attributes: {pin4242: x}}}", "{resource: {a: 4242}, logs: {}}",
                            "{spans: {name: a, events: {name: e, attributes: {b: '4242'}}}}",
                            "{spans: {name: a, status_message: '4242'}}"}) {
    ExpectVerdicts(input, {{"{nowhere: 4242}", false},
                           {"{nowhere: {matches: '(42){2}'}}", false},
                           {"{nowhere: attributes}", true},
                           {"{nowhere: logs}", true}});
  }
}

TEST(Check, OnlyDroppedAndZeroCountPassWithEmptyCapture) {
  const auto passes = [](const char* assertion) {
    return RunAssertion(assertion, "{logs: {}}", "").passed;
  };
  EXPECT_TRUE(passes("{dropped: true}"));
  EXPECT_TRUE(passes("{exporter: one, count: 0}"));
  EXPECT_FALSE(passes("{attribute: a, absent: true}"));
  EXPECT_FALSE(passes("{nowhere: a}"));
  EXPECT_FALSE(passes("{intact: true}"));
}

TEST(Check, IntactAllowsOnlyAdditions) {
  const char* sent = "{logs: [{body: a, attributes: {k: 1}}, {body: b}, {body: c}]}";
  EXPECT_TRUE(
      RunAssertion(
          "{intact: true}", sent,
          "{resource: {new: 1}, logs: [{body: c}, {body: b}, {body: a, attributes: {k: 1}}]}")
          .passed);
  EXPECT_THAT(
      RunAssertion("{intact: true}", sent, "{logs: [{body: c}, {body: a, attributes: {k: 1.0}}]}")
          .violations,
      ElementsAre("at one: log \"a\": attribute k changed: 1 → 1.0",
                  "at one: log \"b\" did not arrive"));
  ExpectVerdicts("{metrics: {name: m, value: 1}}",
                 {{"{intact: true}", false}, {"{intact: true, exporter: one}", true}});
}

TEST(Check, IntactDoesNotPairSelectedItemWithUnselectedInput) {
  const auto passes = [](const char* received) {
    return RunAssertion("{intact: true, where: {attribute: k, absent: true}}",
                        "{logs: [{body: a}, {body: a, attributes: {k: 1}}]}", received)
        .passed;
  };
  EXPECT_FALSE(passes("{logs: {body: a, attributes: {k: 1}}}"));
  EXPECT_TRUE(passes("{logs: {body: a}}"));
}

TEST(Check, IntactPairsManyItemsInAnyOrder) {
  std::string sent;
  std::string received;
  for (int i = 0; i < 400; ++i) {
    sent += Format("{{body: a, attributes: {{i: {}}}}}, ", i);
    received += Format("{{body: a, attributes: {{i: {}, new: 1}}}}, ", 399 - i);
  }
  EXPECT_TRUE(RunAssertion("{intact: true}", "{logs: [" + sent + "{body: z}]}",
                           "{logs: [" + received + "{body: z}]}")
                  .passed);
}

TEST(Check, IntactAllowsAdditionsToEvents) {
  const auto passes = [](const std::string& events) {
    return RunAssertion("{intact: true}",
                        "{spans: {name: a, events: {name: e, attributes: {k: 1}}}}",
                        "{spans: {name: a, events: " + events + "}}")
        .passed;
  };
  EXPECT_TRUE(passes("[{name: d}, {name: e, attributes: {k: 1, new: 1}}]"));
  EXPECT_FALSE(passes("{name: e, attributes: {k: 2}}"));
  EXPECT_FALSE(passes("{name: e}"));
}

TEST(Check, NowhereIgnoresIdsAndMeasurements) {
  for (const char* input : {"{spans: {name: a, trace: '00000000000000000000000000004242'}}",
                            "{metrics: {name: m, value: 4242}}"}) {
    ExpectVerdicts(input, {{"{nowhere: 4242}", true}});
  }
}

TEST(Check, TreatsEmptyBodyAsAbsent) {
  ExpectVerdicts("{logs: {body: ''}}",
                 {{"{body: {absent: true}}", true}, {"{body: {present: true}}", false}});
}

TEST(Check, ReportsAtMostFiveViolations) {
  const char* input = "{logs: [&l {body: b, attributes: {k: '1'}}, *l, *l, *l, *l, *l, *l]}";
  const AssertionResult result = RunAssertion("{attribute: k, equals: 1}", input, input);
  ASSERT_EQ(result.violations.size(), 6);
  EXPECT_EQ(result.violations[0],
            R"(log "b" at one: k is "1" (item attribute), of type string, not int)");
  EXPECT_EQ(result.violations[5], "and 2 more");
}

}  // namespace
}  // namespace testscope::collector
