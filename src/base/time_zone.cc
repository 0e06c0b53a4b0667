#include "base/time_zone.h"

#include <re2/re2.h>

#include <stdexcept>

#include "base/text.h"

// Makes libstdc++ read the system's time zone database, which receives updates, wherever the
// library was installed. Without that database it uses the copy that is compiled into it.
namespace __gnu_cxx {
const char* zoneinfo_dir_override() { return "/usr/share/zoneinfo"; }
}  // namespace __gnu_cxx

namespace testscope {

Result<TimeZone> TimeZone::Find(std::string_view name) try {
  TimeZone zone;
  if (ToLower(name) == "utc") return zone;
  zone.zone_ = std::chrono::locate_zone(name);
  zone.name_ = name;
  return zone;
} catch (const std::runtime_error&) {
  return InvalidInput("'{}' is not a known time zone; use a name such as Europe/Berlin",
                      Truncate(name, 80));
}

LocalInstant TimeZone::ToLocal(Instant at) const {
  return zone_ != nullptr ? zone_->to_local(at) : LocalInstant(at.time_since_epoch());
}

Instant TimeZone::ToInstant(LocalInstant local) const {
  return zone_ != nullptr ? zone_->to_sys(local, std::chrono::choose::earliest)
                          : Instant(local.time_since_epoch());
}

Result<Instant> TimeZone::ParseInstant(std::string_view text) const {
  static const RE2 kWithoutOffset(R"(\s*\d{4}-\d\d-\d\d([Tt ][\d:.,]+)?\s*)");
  const Instant as_utc = TRY(testscope::ParseInstant(text));
  if (!RE2::FullMatch(std::string(text), kWithoutOffset)) return as_utc;
  return ToInstant(LocalInstant(as_utc.time_since_epoch()));
}

}  // namespace testscope
