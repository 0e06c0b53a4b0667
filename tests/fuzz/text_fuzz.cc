// Seeds: tests/fuzz/seeds/text

#include <cstdint>
#include <cstdlib>
#include <string>

#include "analysis/failures/failure_mode.h"
#include "analysis/failures/signature.h"
#include "analysis/ownership/codeowners.h"
#include "app/upload/upload_fields.h"
#include "base/compress.h"
#include "base/json.h"
#include "base/mask.h"
#include "base/surrogates.h"
#include "base/text.h"
#include "base/time.h"
#include "formats/times.h"
#include "model/test_name.h"
#include "report/messages/alert.h"

namespace testscope {
namespace {

void FuzzValueParsers(const std::string& text) {
  if (const auto instant = ParseInstant(text)) FormatInstant(*instant);
  if (const auto duration = ParseDuration(text)) FormatDuration(*duration);
  formats::ParseReportDuration(text);
  formats::ParseReportTimestamp(text);
  FromHex(text);
  FormatEnvironment(ParseEnvironment(text));
  for (const app::UploadField& field : app::GetUploadFields()) {
    Job job;
    const auto get_flag_values = [&](std::string_view flag) {
      return flag == field.flag ? std::vector{text} : std::vector<std::string>();
    };
    std::ignore = app::ApplyUploadFields(get_flag_values, app::FlagToFieldName, job);
  }
}

void FuzzTextProcessing(std::string text) {
  CleanText(text);
  std::string cleaned_again = text;
  CleanText(cleaned_again);
  if (cleaned_again != text) std::abort();
  MaskSecrets(text);
  SplitWords(text);
  analysis::IsInformativeSignature(analysis::ComputeSignature(text));
}

// Derives failure modes from uncleaned `text` and checks that matching is reflexive and symmetric.
void FuzzFailureModes(const std::string& text) {
  const std::string head = text.substr(0, text.size() / 2);
  const std::string tail = text.substr(text.size() / 2);
  const TestName test{.file_path = "cart_test.go", .title = "total"};
  const auto first = analysis::DeriveFailureMode({.message = head, .stack = text}, test);
  const auto second = analysis::DeriveFailureMode({.type = head, .message = tail}, test);
  if (IsSameFailureMode(first, first) != first.has_evidence) std::abort();
  if (IsSameFailureMode(first, second) != IsSameFailureMode(second, first)) std::abort();
}

}  // namespace
}  // namespace testscope

// Fuzzes the small parsers. The first line of the input is also the path that is looked up in the
// CODEOWNERS file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace testscope;
  std::string text(data, data + size);
  FuzzFailureModes(text);
  FuzzValueParsers(text);
  FuzzTextProcessing(text);
  analysis::Codeowners(text).GetPathOwners(GetFirstLine(text));
  std::ignore = DecompressGzip(text, 1 << 20);
  std::ignore = report::ParseAlert(text);
  ReplaceLoneSurrogates(text);
  if (const auto value = ParseJson(text)) SerializeJson(*value);
  return 0;
}
