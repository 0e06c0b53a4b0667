#include "app/alerts/alert_channel.h"

#include <span>

#include "base/text.h"

namespace testscope::app {
namespace {

struct RegisteredChannel {
  std::string_view kind;  // Stored with each target.
  std::unique_ptr<AlertChannel> channel;
};

std::span<const RegisteredChannel> GetAlertChannels() {
  static const RegisteredChannel channels[] = {
      {"slack", MakeSlackChannel()},
      {"teams", MakeTeamsChannel()},
      {"email", MakeEmailChannel()},
      {"webhook", MakeWebhookChannel()},
  };
  return channels;
}

}  // namespace

Result<const AlertChannel*> FindAlertChannel(std::string_view kind) {
  for (const RegisteredChannel& entry : GetAlertChannels()) {
    if (entry.kind == kind) return entry.channel.get();
  }
  return InvalidInput("unknown alert target kind \"{}\": expected one of {}", Truncate(kind, 40),
                      JoinText(ListAlertChannelKinds(), ", "));
}

std::vector<std::string_view> ListAlertChannelKinds() {
  std::vector<std::string_view> kinds;
  for (const RegisteredChannel& entry : GetAlertChannels()) kinds.emplace_back(entry.kind);
  return kinds;
}

}  // namespace testscope::app
