// Seeds: examples/collector

#include <cstdint>
#include <string_view>

#include "collector/config/config.h"
#include "collector/config/explain.h"
#include "collector/runtime/collector_build.h"
#include "collector/runtime/collector_log.h"
#include "collector/spec/pattern.h"
#include "collector/spec/suite.h"

// Parses the input as a test file, a configuration, a pattern and Collector output. Files that a
// test file references are not opened.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace testscope::collector;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::ignore = ParseBuild(text, text);
  FindPipelineFailure(text);
  FindIgnoredError(text);
  if (size <= 64) std::ignore = Pattern::Compile(std::string(text));
  ErrorList problems;
  const auto document = ParseYaml(text, "fuzz", problems);
  if (!document) return 0;
  SerializeYaml(*document);
  ReadSuite(*document, "examples/collector", problems);
  if (const auto config = ReadConfig(*document, problems)) InsertTaps(*config);
  return 0;
}
