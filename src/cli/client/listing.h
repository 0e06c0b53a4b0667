#pragma once

#include <string_view>

#include "api/core/codec.h"
#include "base/error.h"
#include "cli/framework/command.h"
#include "cli/framework/terminal.h"

namespace testscope::cli {

// Returns --json and the backend options.
Options MakeListingOptions();

// Prints `json_text` with --json, and otherwise `line`.
Result<int> PrintJsonOrLine(const Arguments& arguments, std::string_view json_text,
                            std::string_view line);

// Prints `response` with --json, and otherwise `line`.
template <api::DescribedStruct Response>
Result<int> PrintResponse(const Arguments& arguments, const Response& response,
                          std::string_view line) {
  return PrintJsonOrLine(arguments, api::ToJson(response), line);
}

// Prints `response` with --json. Otherwise prints a table with the `headings` and a row of
// `make_row(item)` for each of `response.items`.
template <api::DescribedStruct Response, class MakeRow>
Result<int> PrintItems(const Arguments& arguments, const Response& response,
                       std::vector<std::string> headings, MakeRow make_row) {
  if (arguments.Has("--json")) return PrintResponse(arguments, response, "");
  std::vector<std::vector<std::string>> rows{std::move(headings)};
  for (const auto& item : response.items) rows.push_back(make_row(item));
  PrintTable(rows);
  return kExitSuccess;
}

}  // namespace testscope::cli
