#pragma once

namespace testscope::report {

// Rounds `value` to `decimals` decimal places, exactly as the format "{:.1f}" does for one place.
double RoundToDecimals(double value, int decimals = 1);

// Rounds `percent`, which is from 0 to 100. A value that would round to 0 or 100 without being
// equal to it becomes 0.01 or 99.99.
double RoundPercent(double percent, int decimals = 1);

}  // namespace testscope::report
