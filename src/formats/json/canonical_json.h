#pragma once

#include <simdjson.h>

#include <string>

namespace testscope::formats {

// Appends `value` to `text` in the format of JSON.stringify, with object keys sorted at every
// level.
void AppendCanonicalJson(simdjson::dom::element value, std::string& text);

}  // namespace testscope::formats
