#pragma once

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

Delivery MeasureDelivery(const Context& context);

}  // namespace testscope::analysis
