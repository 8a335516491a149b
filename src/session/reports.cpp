#include "session/reports.h"

#include <algorithm>

#include "session/channel.h"
#include "session/connection.h"

namespace warren::session {

ClientCounts& ClientCounts::operator+=(const ClientCounts& other) {
  connections += other.connections;
  channels += other.channels;
  publishers += other.publishers;
  consumers += other.consumers;
  unacked += other.unacked;
  unconfirmed += other.unconfirmed;
  uncommitted += other.uncommitted;
  acks_uncommitted += other.acks_uncommitted;
  return *this;
}

bool Connection::is_among(const Selection& selection) const {
  bool consumes = !selection.consuming_from;
  if (!consumes) {
    channels_.for_each_open([&](const Channel& channel) {
      consumes = consumes || channel.consumes_from(*selection.consuming_from);
    });
  }
  return is_open() && consumes && (!selection.name || selection.name == client_.name) &&
         selection.connection.value_or(client_.owner) == client_.owner &&
         (!selection.user || selection.user == client_.user) &&
         (!selection.vhost || selection.vhost == client_.vhost);
}

ConnectionReport Connection::report(const metering::Windows& windows) const {
  std::vector<ChannelReport> channels;
  channels_.for_each_open(
      [&](const Channel& channel) { channels.push_back(channel.report(windows.traffic)); });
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
          .channels = std::move(channels),
          .octets = octets_.read(hub_.clock.wall_millis(), windows.octets),
          .reads = read_count_,
          .writes = write_count_};
}

void Channels::for_each_open(const std::function<void(const Channel&)>& visit) const {
  for (const auto& [number, channel] : numbered_) {
    if (channel->is_open()) visit(*channel);
  }
}

ClientCounts Channel::counts() const {
  ClientCounts counts{.channels = 1,
                      .publishers = traffic_.has_published() ? 1U : 0U,
                      .consumers = consumers_.count()};
  for (const auto& [last_tag, held] : deliveries_.unacked().runs())
    counts.unacked += held.ids.count;
  if (publishes_) counts.unconfirmed = publishes_->unconfirmed_count();
  if (transaction_) transaction_->add_to(counts);
  return counts;
}

void Transaction::add_to(ClientCounts& counts) const {
  for (const publishing::Shipment& shipment : shipments_) counts.uncommitted += shipment.count;
  for (const auto& [held, settlement] : settlements_) counts.acks_uncommitted += held.ids.count;
}

bool Consumers::reads(QueueId queue) const {
  return std::any_of(by_tag_.begin(), by_tag_.end(), [queue](const auto& entry) {
    return entry.second->settings().queue == queue;
  });
}

ChannelReport Channel::report(metering::Window window) const {
  ChannelReport report{.number = number_,
                       .is_transactional = transaction_ != nullptr,
                       .is_confirming = publishes_ && publishes_->is_confirming(),
                       .counts = counts(),
                       .traffic = traffic_.read(hub_.clock.wall_millis(), window)};
  consumers_.add_to(report);
  return report;
}

void Consumers::add_to(ChannelReport& report) const {
  report.prefetch = own_prefetch_;
  report.global_prefetch = shared_prefetch_;
  for (const auto& [tag, consumer] : by_tag_) {
    const Consumer::Settings& settings = consumer->settings();
    const definitions::Queue* queue = channel_.hub().catalog().queue(settings.queue);
    report.consumers.push_back({settings.queue_name, settings.tag, settings.no_ack,
                                settings.prefetch, settings.arguments, consumer->is_active(),
                                consumer->is_exclusive(),
                                queue != nullptr && queue->settings.single_active_consumer});
  }
}

}  // namespace warren::session
