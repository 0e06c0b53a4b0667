#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace testscope::report {
struct Alert;
}

namespace testscope::app {

struct SendFailure {
  std::string message;
  bool permanent = false;             // True if a retry cannot succeed.
  std::optional<Millis> retry_after;  // The receiver's Retry-After delay.
};

// A way to send alerts, such as Slack or email. Implementations are thread-safe.
class AlertChannel {
 public:
  virtual ~AlertChannel() = default;

  virtual Status CheckAddress(const std::string& address) const = 0;
  // Returns `address` for display, without any part that is a secret.
  virtual std::string RedactAddress(const std::string& address) const = 0;
  // Returns whether each target needs a generated secret, with which Send signs its requests.
  virtual bool SignsRequests() const { return false; }
  // Returns an upper bound on the duration of one Send call.
  virtual Millis GetMaxSendDuration() const = 0;
  // Makes one attempt to send `alert`. Returns nullopt if the receiver accepted it.
  virtual std::optional<SendFailure> Send(const report::Alert& alert, const std::string& address,
                                          const std::string& secret, Instant now) const = 0;
};

// Returns the channel of a target's `kind`, which lives until the process ends.
Result<const AlertChannel*> FindAlertChannel(std::string_view kind);
std::vector<std::string_view> ListAlertChannelKinds();

// The implementations, which alert_channel.cc registers.
std::unique_ptr<AlertChannel> MakeSlackChannel();
std::unique_ptr<AlertChannel> MakeTeamsChannel();
std::unique_ptr<AlertChannel> MakeEmailChannel();
std::unique_ptr<AlertChannel> MakeWebhookChannel();

}  // namespace testscope::app
