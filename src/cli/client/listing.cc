#include "cli/client/listing.h"

#include "base/format.h"
#include "cli/client/store_options.h"
#include "cli/framework/terminal.h"

namespace testscope::cli {

Options MakeListingOptions() {
  return Options{{"--json", "", "Print JSON"}} + MakeBackendOptions();
}

Result<int> PrintJsonOrLine(const Arguments& arguments, std::string_view json_text,
                            std::string_view line) {
  Print(Format("{}\n", arguments.Has("--json") ? json_text : line));
  return kExitSuccess;
}

}  // namespace testscope::cli
