#include "collector/config/config.h"

#include "helpers.h"

namespace testscope::collector {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Config, ExcludesProfilesAndDependentPipelines) {
  const Config config = ParseTestConfig(R"(
{receivers: {otlp: }, exporters: {debug: }, connectors: {count: },
 service: {pipelines: {
   profiles: {receivers: [otlp], exporters: [count]},
   metrics/counts: {receivers: [count], exporters: [debug]},
   metrics: {receivers: [otlp, count], exporters: [debug]}}}})");
  EXPECT_THAT(config.excluded_pipelines, ElementsAre("profiles", "metrics/counts"));
  EXPECT_THAT(config.pipelines.at(0).receivers, ElementsAre("otlp"));
}

TEST(Config, MergesMapsAndReplacesOtherValues) {
  YamlNode base = ParseTestYaml("{a: {x: 1, list: [1]}, b: {x: 1}, c: {x: 1}}");
  MergeLayer(base, ParseTestYaml("{a: {z: 2, list: [2]}, b: , c: {}}"));
  EXPECT_EQ(SerializeYaml(base), "a:\n  x: 1\n  list:\n    - 2\n  z: 2\nb:\nc:\n  x: 1\n");
}

TEST(Config, ReportsAllPipelineGraphErrors) {
  ErrorList errors;
  EXPECT_FALSE(ReadConfig(ParseTestYaml(R"(receivers: {otlp: , 9x: , both: }
connectors: {both: }
service:
  extensions: [gone]
  pipelines:
    traces: {receivers: [otlp, otlp], processors: "${env:LIST}", exporters: []}
    spans: {receivers: [otlp], exporters: [both]})"),
                          errors));
  for (const char* message : {"receivers.9x: `9x` is not an ID", "a connector has the same ID",
                              "`gone` is not defined under `extensions` (file.yaml:4)",
                              "receivers[1]: `otlp` is listed twice", "processors: `${...}`",
                              "has no exporters", "`spans` is not traces"}) {
    EXPECT_THAT(errors.FormatErrors(""), HasSubstr(message));
  }
}

}  // namespace
}  // namespace testscope::collector
