#include "session/reports.h"

#include "session/channel.h"
#include "session/connection.h"

namespace warren::session {

bool Connection::is_among(const Selection& selection) const {
  return is_open() && selection.connection.value_or(client_.owner) == client_.owner &&
         (!selection.user || selection.user == client_.user) &&
         (!selection.vhost || selection.vhost == client_.vhost);
}

ConnectionReport Connection::report() const {
  Pace pace = publish_held_ ? Pace::flow : Pace::running;
  if (hub_.blocked_reason) pace = publish_held_ ? Pace::blocked : Pace::blocking;
  return {.id = client_.owner,
          .name = client_.name,
          .ends = client_.ends,
          .user = client_.user,
          .vhost = client_.vhost,
          .mechanism = client_.mechanism,
          .properties = client_.properties,
          .connected_at = client_.connected_at,
          .pace = pace,
          .heartbeat_seconds = client_.heartbeat_seconds,
          .channels_max = client_.channels_max,
          .frame_bytes_max = output_.frame_bytes_max(),
          .unsent_bytes = output_.unsent_bytes(),
          .channels = channels_.report()};
}

std::vector<ChannelReport> Channels::report() const {
  std::vector<ChannelReport> reports;
  for (const auto& [number, channel] : numbered_) {
    if (channel->is_open()) reports.push_back(channel->report());
  }
  return reports;
}

ChannelReport Channel::report() const {
  ChannelReport report{.number = number_,
                       .is_transactional = transaction_ != nullptr,
                       .is_confirming = publishes_ && publishes_->is_confirming()};
  for (const auto& [last_tag, held] : deliveries_.unacked().runs())
    report.unacked += held.ids.count;
  consumers_.add_to(report);
  return report;
}

void Consumers::add_to(ChannelReport& report) const {
  report.prefetch = own_prefetch_;
  report.global_prefetch = shared_prefetch_;
  for (const auto& [tag, consumer] : by_tag_) {
    const Consumer::Settings& settings = consumer->settings();
    report.consumers.push_back({settings.queue_name, settings.tag, settings.no_ack,
                                settings.prefetch, settings.arguments, consumer->is_active()});
  }
}

}  // namespace warren::session
