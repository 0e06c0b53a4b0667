#pragma once

#include <string>
#include <string_view>

#include "analysis/summary/report.h"

namespace testscope::report {

struct EmailBody {
  std::string subject;
  std::string text;
  std::string html;
};

// Renders `report` as an email. `report_url` is the address of its web version and may be empty.
EmailBody RenderEmail(const analysis::Report& report, std::string_view report_url);

}  // namespace testscope::report
