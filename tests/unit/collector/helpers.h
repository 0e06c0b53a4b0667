#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "base/format.h"
#include "collector/config/config.h"
#include "collector/spec/input_resolution.h"
#include "collector/spec/suite.h"
#include "collector/spec/yaml.h"

namespace testscope::collector {

inline YamlNode ParseTestYaml(std::string_view text) {
  ErrorList errors;
  auto document = ParseYaml(text, "file.yaml", errors);
  EXPECT_TRUE(errors.empty()) << errors.FormatErrors("problems");
  return document.value_or(YamlNode());
}

inline Config ParseTestConfig(std::string_view text) {
  ErrorList errors;
  auto config = ReadConfig(ParseTestYaml(text), errors);
  EXPECT_TRUE(errors.empty()) << errors.FormatErrors("problems");
  return config.value_or(Config());
}

// Parses, loads and resolves one test. `body` is the content of its YAML flow mapping, without the
// `name` key.
inline Test MakeResolvedTest(std::string_view body, const Config& config) {
  ErrorList errors;
  const auto text = Format("{{collector: dev, tests: [{{name: t, {}}}]}}", body);
  Test test = ReadSuite(ParseTestYaml(text), "", errors).tests.at(0);
  LoadInputs(test, errors);
  ResolveTest(test, config, errors);
  EXPECT_TRUE(errors.empty()) << errors.FormatErrors("problems");
  return test;
}

}  // namespace testscope::collector
