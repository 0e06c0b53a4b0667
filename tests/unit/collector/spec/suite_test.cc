
#include "base/format.h"
#include "helpers.h"

namespace testscope::collector {
namespace {

using testing::HasSubstr;

std::string GetSuiteErrors(std::string_view test_body) {
  ErrorList errors;
  const auto text = Format("collector: dev\ntests:\n  - {{name: t, {}}}", test_body);
  Suite suite = ReadSuite(ParseTestYaml(text), "", errors);
  LoadInputs(suite.tests.at(0), errors);
  return errors.empty() ? "" : errors.FormatErrors("problems");
}

TEST(Suite, RejectsInvalidAssertions) {
  for (const auto& [assertion, message] : std::vector<std::pair<std::string, std::string>>{
           {"{}", "the assertion is empty"},
           {"{dropped: false}", "expect[0].dropped: `dropped: false` is not supported"},
           {"{dropped: true, exporter: e}", "`dropped` cannot be combined with `exporter`"},
           {"{dropped: true, count: 1}", "`dropped` cannot be combined with `count`"},
           {"{count: 1}", "`count` needs `exporter`"},
           {"{exporter: e, count: -1}", "count: expected a non-negative integer"},
           {"{exporter: e, count: 1, attribute: a, present: true}",
            "cannot be combined with `attribute`"},
           {"{exporter: ' '}", "exporter: must not be blank"},
           {"{attribute: a}", "(found none)"},
           {"{attribute: a, absent: true, equals: 1}", "(found absent, equals)"},
           {"{attribute: a, present: false}", "write `absent: true`"},
           {"{attribute: a, equals: [1]}", "expected a string, number or boolean"},
           {"{attribute: a, equals: null}", "expected a string, number or boolean"},
           {"{attribute: a, matches: '('}", "invalid regular expression"},
           {"{attribute: a, present: true, level: span}", "not one of any, item, scope, resource"},
           {"{exporter: e, level: item}", "`level` needs `attribute`"},
           {"{kind: servre}", "`servre` is not one of"},
           {"{some: true, exporter: e}", "`some` needs"},
           {"{dropped: true, where: {}}", "where: must not be empty"},
           {"{exportr: e}", "unknown key `exportr`"}}) {
    EXPECT_THAT(GetSuiteErrors(Format("input: {{logs: {{body: b}}}}, expect: [{}]", assertion)),
                HasSubstr(message));
  }
}

TEST(Suite, AcceptsOnlyIntegerDurationsInRange) {
  const auto errors = [](std::string_view timeout) {
    return GetSuiteErrors(
        Format("timeout: {}, input: {{logs: {{}}}}, expect: [dropped: true]", timeout));
  };
  for (const char* valid_timeout : {"100ms", "' 3s '", "10m"}) EXPECT_EQ(errors(valid_timeout), "");
  for (const char* invalid_timeout : {"3", "1.5s", "5h", "1m30s", "5 s", "-1s", "99ms", "601s"}) {
    EXPECT_THAT(errors(invalid_timeout), HasSubstr("tests[0].timeout: ")) << invalid_timeout;
  }
}

TEST(Suite, RejectsInvalidInputs) {
  for (const auto& [input, message] : std::vector<std::pair<std::string, std::string>>{
           {"input: nothing.json", "there is no file nothing.json"},
           {"input: []", "must not be empty"},
           {"input: {logs: {}, spans: {name: a}}", "exactly one of"},
           {"input: {spans: {kind: server}}", "`name` is missing"},
           {"input: {metrics: {name: m, value: many}}", "expected a number"},
           {"input: {logs: {}}, signal: traces", "the input contains logs, but `signal` is traces"},
           {"input: {logs: {}}, headers: {a: \"b\\nc: d\"}", "must be one line"},
           {"input: {logs: {}}, env: {A=B: c}", "not a valid environment variable name"}}) {
    EXPECT_THAT(GetSuiteErrors(input + ", expect: [dropped: true]"), HasSubstr(message));
  }
}

}  // namespace
}  // namespace testscope::collector
