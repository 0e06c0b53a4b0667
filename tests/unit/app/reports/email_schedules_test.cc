#include "app/reports/email_schedules.h"

#include <gtest/gtest.h>

namespace testscope::app {
namespace {

std::string FormatNextDueTime(const char* period, const char* zone, const char* after) {
  return FormatInstant(*GetNextDueTime(period, std::chrono::hours(8), zone, *ParseInstant(after)));
}

TEST(GetNextDueTimeTest, UsesCalendarOfTimeZone) {
  EXPECT_EQ(FormatNextDueTime("day", "UTC", "2026-03-04T07:59:59Z"), "2026-03-04T08:00:00.000Z");
  EXPECT_EQ(FormatNextDueTime("day", "UTC", "2026-03-04T08:00:00Z"), "2026-03-05T08:00:00.000Z");
  EXPECT_EQ(FormatNextDueTime("week", "Europe/Paris", "2026-03-17"), "2026-03-23T07:00:00.000Z");
  EXPECT_EQ(FormatNextDueTime("week", "Europe/Paris", "2026-03-24"), "2026-03-30T06:00:00.000Z");
  EXPECT_EQ(FormatNextDueTime("month", "Asia/Tokyo", "2026-01-15"), "2026-01-31T23:00:00.000Z");
  EXPECT_EQ(FormatNextDueTime("quarter", "UTC", "2026-10-02"), "2027-01-01T08:00:00.000Z");
}

}  // namespace
}  // namespace testscope::app
