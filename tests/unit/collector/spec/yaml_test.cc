
#include "base/format.h"
#include "helpers.h"

namespace testscope::collector {
namespace {

using testing::HasSubstr;

std::string GetYamlErrors(std::string_view text) {
  ErrorList errors;
  ParseYaml(text, "file.yaml", errors);
  return errors.FormatErrors("problems");
}

TEST(Yaml, PreservesScalarTextAndQuoting) {
  EXPECT_EQ(SerializeYaml(ParseTestYaml(
                "a: '5'\nb: 50_000\nc: [\"$$1.0\", 007]\nd: ${env:X}\ne:\nf: |\n  x\n")),
            "a: \"5\"\nb: 50_000\nc:\n  - \"$$1.0\"\n  - 007\nd: ${env:X}\ne:\nf: \"x\\n\"\n");
}

TEST(Yaml, AppliesAliasesAndMergeKeys) {
  EXPECT_EQ(SerializeYaml(ParseTestYaml(
                "a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {<<: [*a, *b], y: 3}")["c"]),
            "y: 3\nx: 1\nz: 2\n");
}

TEST(Yaml, AcceptsByteOrderMarkAndCrlf) {
  EXPECT_EQ(SerializeYaml(ParseTestYaml("\ufeffa: b\r\nc: |\r\n  d\r\n  e\r\n")),
            "a: b\nc: \"d\\ne\\n\"\n");
}

TEST(Yaml, ReportsErrorLineNumber) {
  EXPECT_THAT(GetYamlErrors("a: 1\nb: 2\na: 3"), HasSubstr("duplicate key `a` (file.yaml:3)"));
  EXPECT_THAT(GetYamlErrors("a: 1\nb: c: d\n"), HasSubstr("(file.yaml:2)"));
  EXPECT_THAT(GetYamlErrors("a: 1\nb: caf\xe9\n"),
              HasSubstr("UTF-8; save the file in that encoding (file.yaml:2)"));
  EXPECT_THAT(GetYamlErrors("a: 1\n---\nb: 2\n"), HasSubstr("more than one YAML document"));
}

TEST(Yaml, RejectsExcessiveNestingAndAliasExpansion) {
  EXPECT_THAT(GetYamlErrors(std::string(200, '[') + std::string(200, ']')), HasSubstr("nested"));
  std::string text = "a0: &a0 " + std::string(1 << 20, 'x') + "\n";
  for (int i = 1; i < 12; ++i) text += Format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(GetYamlErrors(text), HasSubstr("too large"));
}

}  // namespace
}  // namespace testscope::collector
