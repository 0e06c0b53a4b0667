#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "model/job.h"

// A job property that an upload can specify, as a command-line flag or as an HTTP field.
namespace testscope::app {

struct UploadField {
  std::string_view flag;         // For example, "--base-branch".
  std::string_view placeholder;  // The value's name in the help; empty for a Boolean flag.
  std::string_view help;
  bool repeatable = false;
};

std::span<const UploadField> GetUploadFields();

// Converts `flag` to its HTTP field name, such as "--base-branch" to "base_branch".
std::string FlagToFieldName(std::string_view flag);

// Overwrites the properties of `job` with the specified fields. `get_values` returns the values of
// a flag, and `format_name` returns its name for error messages.
Status ApplyUploadFields(
    const std::function<std::vector<std::string>(std::string_view)>& get_values,
    const std::function<std::string(std::string_view)>& format_name, Job& job);

// Parses `value` as the upload flag `flag`, for commands that do not upload.
Result<JobDetails> ParseUploadFlag(std::string_view flag, const std::string& value);

}  // namespace testscope::app
