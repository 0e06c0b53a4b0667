#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace testscope {

using LocalInstant = std::chrono::local_time<Millis>;

// Converts between instants and the local time of one IANA time zone. The default is UTC.
class TimeZone {
 public:
  // Returns the zone called `name`, such as "Europe/Berlin", or an error if there is none.
  static Result<TimeZone> Find(std::string_view name);

  LocalInstant ToLocal(Instant at) const;
  std::chrono::local_days ToLocalDay(Instant at) const {
    return std::chrono::floor<std::chrono::days>(ToLocal(at));
  }
  // A local time that occurs twice gives the earlier instant. One that a transition skips gives
  // the instant of that transition.
  Instant ToInstant(LocalInstant local) const;
  // Like ParseInstant, but a date and time without an offset is a local time of this zone.
  Result<Instant> ParseInstant(std::string_view text) const;

  const std::string& name() const { return name_; }

 private:
  std::string name_ = "UTC";
  // Null for UTC, which avoids loading the time zone database.
  const std::chrono::time_zone* zone_ = nullptr;
};

}  // namespace testscope
