#include "report/document/rounding.h"

#include <charconv>
#include <string>

#include "base/format.h"

namespace testscope::report {

double RoundToDecimals(double value, int decimals) {
  const std::string text = Format("{:.{}f}", value, decimals);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double RoundPercent(double percent, int decimals) {
  const double rounded = RoundToDecimals(percent, decimals);
  if (rounded == 0 && percent > 0) return 0.01;
  return rounded == 100 && percent < 100 ? 99.99 : rounded;
}

}  // namespace testscope::report
