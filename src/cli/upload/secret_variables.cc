#include "cli/upload/secret_variables.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "app/upload/span_files.h"
#include "base/mask_rules.h"
#include "base/mask_values.h"
#include "ingest/jobs/value_masking.h"
#include "runners/arguments.h"

namespace testscope::cli {

Result<SecretValues> LoadSecretValues(std::span<const std::string> command) {
  static const RE2 kAssignment(R"((?s)([A-Za-z_]\w*)=(.*))");
  static const Result<SecretValues> kValues = SecretValues::Create(ReadSecretVariables());
  std::vector<std::string> values;
  std::vector<std::string> words(command.begin(), command.end());
  // An argument can be a script, whose syntax may go beyond words.
  for (const std::string& argument : command) {
    if (!argument.contains('=') || !argument.contains(' ')) continue;
    words.append_range(runners::SplitShellWords(argument).value_or(std::vector<std::string>()));
    for (const auto part : absl::StrSplit(argument, ' ')) words.emplace_back(part);
  }
  for (const std::string& word : words) {
    if (std::string name, value; RE2::FullMatch(word, kAssignment, &name, &value))
      values.append_range(ListSecretsOfVariable(name, value));
  }
  if (values.empty()) return AddErrorContext("the environment", Result<SecretValues>(kValues));
  values.append_range(ReadSecretVariables());
  return AddErrorContext("the environment", SecretValues::Create(values));
}

Status MaskSecretVariables(app::PreparedUpload& upload, std::span<const std::string> command,
                           std::span<net::Field> span_fields) {
  if (command.empty()) command = std::span(&upload.job.command, 1);
  const SecretValues values = TRY(LoadSecretValues(command));
  ingest::MaskSecretValues(values, upload.job);
  upload.attachments.secret_values = values;
  for (app::SpanFile& file : upload.span_files) {
    if (values.MayOccurInJson(file.text)) file = TRY(app::MaskSpanFile(file, values));
  }
  for (net::Field& field : span_fields) {
    if (field.name == "command") {
      values.MaskText(field.value);
    } else {
      values.MaskName(field.value);
    }
  }
  return {};
}

}  // namespace testscope::cli
