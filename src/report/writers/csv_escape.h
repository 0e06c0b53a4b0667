#pragma once

#include <string>

namespace testscope::report {

// Escapes `text` as one CSV field. A leading apostrophe prevents spreadsheets from evaluating it as
// a formula. Semicolons are quoted because some locales use them as the separator.
std::string EscapeCsvField(std::string text);

}  // namespace testscope::report
