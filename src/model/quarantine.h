#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "model/ids.h"

namespace testscope {

// Describes an interval during which a test still runs but its failures do not fail a run.
struct Quarantine {
  int64_t id = 0;
  FingerprintId fingerprint{};  // Any fingerprint of the test; applies across moves and renames.
  Instant started_at;
  std::optional<Instant> expires_at;
  std::string reason;
  std::string owner;
  std::string added_by;
  bool automatic = false;
  std::optional<Instant> released_at;  // Set if it was released before it expired.
  std::string released_by;
  std::string release_reason;

  // Returns the release or expiry time, or nullopt if the quarantine is indefinite.
  std::optional<Instant> end() const { return released_at ? released_at : expires_at; }
  bool IsActiveAt(Instant instant) const {
    return started_at <= instant && (!end() || instant < *end());
  }
};

// Configures when tests are quarantined and released automatically.
struct QuarantinePolicy {
  bool enabled = false;
  int64_t min_rate_pct = 5;
  int64_t release_after_passes = 20;
  int64_t max_tests = 20;
};

}  // namespace testscope
