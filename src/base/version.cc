#include "base/version.h"

namespace testscope {

std::string_view GetVersion() { return TESTSCOPE_VERSION; }

}  // namespace testscope
