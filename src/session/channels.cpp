#include "session/channels.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "session/channel.h"
#include "session/connection.h"

namespace warren::session {

Channels::Channels(Connection& connection) : connection_(connection) {}

Channels::~Channels() = default;

Channel* Channels::find(std::uint16_t number) {
  if (recent_ == nullptr || recent_->number() != number) {
    const auto found = numbered_.find(number);
    recent_ = found == numbered_.end() ? nullptr : found->second.get();
  }
  return recent_;
}

void Channels::retire(std::uint16_t number) {
  auto node = numbered_.extract(number);
  const Channel* const channel = node.mapped().get();
  retired_.emplace(channel, std::move(node.mapped()));
  recent_ = nullptr;
}

std::size_t Channels::on_frame(const amqp::Frame& frame, std::string_view input) {
  Channel* const channel = find(frame.channel);
  const bool waits = (channel != nullptr && channel->is_busy()) ||
                     (!backlogs_.empty() && backlogs_.contains(frame.channel));
  if (waits) return hold_back(channel, frame, input);
  const std::size_t taken_bytes = dispatch(channel, frame, input);
  if (taken_bytes != 0 || !connection_.is_blocked() || !may_expect_acks()) return taken_bytes;
  backlogs_[frame.channel].may_be_passed = channel->transaction() == nullptr;
  return hold_back(channel, frame, input);
}

std::size_t Channels::hold_back(Channel* channel, const amqp::Frame& frame,
                                std::string_view input) {
  Backlog& backlog = backlogs_[frame.channel];
  if (backlog.may_be_passed && frame.type == amqp::FrameType::method) {
    const amqp::MethodId id = amqp::read_method_id(frame.payload);
    if (is_settlement(id) && channel != nullptr && channel->accepts_methods()) {
      return dispatch(channel, frame, input);
    }
    backlog.may_be_passed = id == amqp::BasicPublish::id;
  }
  if (!connection_.inflow().may_set_aside()) return 0;
  backlog.frames.append(input.substr(0, frame.wire_bytes()));
  connection_.inflow().on_set_aside(frame.wire_bytes());
  return frame.wire_bytes();
}

bool Channels::may_expect_acks() const {
  return connection_.has_consumers() ||
         std::any_of(numbered_.begin(), numbered_.end(), [](const auto& entry) {
           return !entry.second->deliveries().unacked().runs().empty();
         });
}

std::size_t Channels::dispatch(Channel* channel, const amqp::Frame& frame, std::string_view input) {
  if (channel == nullptr) {
    open(frame);
    return frame.wire_bytes();
  }
  const std::size_t taken_bytes = channel->on_frame(frame, input);
  if (channel->is_closed()) retire(frame.channel);
  return taken_bytes;
}

void Channels::open(const amqp::Frame& frame) {
  const std::uint16_t channels_max = connection_.client().channels_max;
  if (numbered_.size() >= channels_max) {
    return connection_.fail(
        connection_error(
            amqp::ReplyCode::not_allowed,
            fmt::format(
                "number of channels opened ({}) has reached the negotiated channel_max ({})",
                numbered_.size(), channels_max)),
        amqp::no_method);
  }
  if (frame.type != amqp::FrameType::method) {
    return connection_.fail(expected_method_frame(), amqp::no_method);
  }
  const amqp::MethodId id = amqp::read_method_id(frame.payload);
  if (id != amqp::ChannelOpen::id) {
    return connection_.fail(
        connection_error(amqp::ReplyCode::channel_error, "expected 'channel.open'"), id);
  }
  if (!amqp::read_method<amqp::ChannelOpen>(frame.payload)) {
    return connection_.fail(undecodable_method(frame.payload), id);
  }
  const Hub& hub = connection_.hub();
  const std::string& user = connection_.client().user;
  if (const auto most =
          hub.headcount.reached_limit(hub.catalog(), {definitions::Limit::user_channels, user})) {
    return connection_.fail(
        connection_error(amqp::ReplyCode::not_allowed,
                         fmt::format("number of channels opened for user '{}' has reached the "
                                     "maximum allowed user limit of ({})",
                                     user, *most)),
        amqp::no_method);
  }
  numbered_.emplace(frame.channel, std::make_unique<Channel>(connection_, frame.channel));
  connection_.output().send(frame.channel, amqp::ChannelOpenOk{});
}

void Channels::flush() {
  for (Channel* channel : to_flush_) channel->flush();
  to_flush_.clear();
}

void Channels::advance_later(Channel& channel) {
  to_advance_.push_back(&channel);
  connection_.wake();
}

void Channels::wake_all() {
  for (const auto& [number, channel] : numbered_) channel->wake();
}

void Channels::advance() {
  advance_woken();
  for (auto entry = backlogs_.begin(); entry != backlogs_.end();) {
    replay(entry->first, entry->second);
    entry = entry->second.frames.empty() ? backlogs_.erase(entry) : std::next(entry);
  }
  if (backlogs_.empty()) has_settled_ahead_ = false;
}

void Channels::advance_woken() {
  // By index, because a channel may wake itself again.
  for (std::size_t next = 0; next < to_advance_.size(); ++next) {
    Channel& channel = *to_advance_[next];
    channel.advance();
    if (channel.is_closed() && find(channel.number()) == &channel) retire(channel.number());
    if (channel.is_finished()) retired_.erase(&channel);
  }
  to_advance_.clear();
}

void Channels::replay(std::uint16_t number, Backlog& backlog) {
  std::string_view rest = std::string_view(backlog.frames).substr(backlog.handled_bytes);
  const std::size_t waiting_bytes = rest.size();
  while (!rest.empty() && !abandoned_ && connection_.may_handle_input()) {
    Channel* const channel = find(number);
    if (channel != nullptr && channel->is_busy()) break;
    amqp::Frame frame;
    amqp::read_frame(rest, rest.size(), frame);
    const std::size_t taken_bytes = dispatch(channel, frame, rest);
    if (taken_bytes == 0) break;
    rest.remove_prefix(taken_bytes);
  }
  flush();
  if (abandoned_) rest = {};
  connection_.inflow().on_replayed(waiting_bytes - rest.size());
  backlog.handled_bytes = backlog.frames.size() - rest.size();
  if (backlog.handled_bytes >= rest.size()) {
    backlog.frames.erase(0, std::exchange(backlog.handled_bytes, 0));
  }
}

void Channels::on_alarm(Instant now) {
  for (const auto& [number, channel] : numbered_) channel->on_alarm(now);
}

void Channels::recheck_access() {
  for (const auto& [number, channel] : numbered_) channel->recheck_access();
}

bool Channels::abandon_idle() {
  bool all = backlogs_.empty();
  for (const auto& [number, channel] : numbered_) {
    if (channel->is_busy() || backlogs_.contains(number)) {
      all = false;
    } else if (!channel->is_closed()) {
      channel->abandon();
    }
  }
  return all;
}

void Channels::abandon_all() {
  abandoned_ = true;
  for (const auto& [number, channel] : numbered_) channel->abandon();
}

}  // namespace warren::session
