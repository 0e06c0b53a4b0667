#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "base/error.h"
#include "export/export_context.h"

namespace testscope::site {

struct StaticSiteOptions {
  std::filesystem::path output_directory;
  std::string until;     // If not empty, the time after which runs are left out.
  size_t max_runs = 0;   // The maximum number of runs with their own page.
  size_t max_tests = 0;  // The maximum number of tests with their history.
};

// Writes the web app and its data as a static site, and returns the number of files. It replaces
// the files of an earlier export, and fails instead of overwriting any other file.
Result<size_t> WriteStaticSite(const ExportContext& context, const StaticSiteOptions& options);

}  // namespace testscope::site
