#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "amqp/frame.h"
#include "base/time.h"
#include "session/reports.h"

namespace warren::session {

class Channel;
class Connection;

// A connection's channels. While one of them waits for an answer its frames are set aside, in
// order, so that the others go on. So are the publishes that an alarm stops, for the sake of acks.
class Channels {
 public:
  explicit Channels(Connection& connection);
  ~Channels();

  // Returns how many bytes of `input`, which starts with the frame, were taken: none if the input
  // must pause. It must stay where it is until `flush`.
  std::size_t on_frame(const amqp::Frame& frame, std::string_view input);
  void flush();
  bool has_frames_waiting() const { return !backlogs_.empty(); }
  // Acks have passed publishes that are still waiting.
  bool has_settled_ahead() const { return has_settled_ahead_; }
  void on_settled() { has_settled_ahead_ = has_frames_waiting(); }

  void flush_later(Channel& channel) { to_flush_.push_back(&channel); }
  void advance_later(Channel& channel);
  void wake_all();
  void advance();
  void on_alarm(Instant now);
  void recheck_access();
  void for_each_open(const std::function<void(const Channel&)>& visit) const;

  // Ends the channels that have done all that they were asked to, and says whether that was all.
  bool abandon_idle();
  void abandon_all();
  bool empty() const { return numbered_.empty() && retired_.empty(); }

 private:
  struct Backlog {
    std::string frames;
    std::size_t handled_bytes = 0;
    bool may_be_passed = false;  // It holds only publishes, which wait for an alarm to clear.
  };

  Channel* find(std::uint16_t number);
  void retire(std::uint16_t number);
  std::size_t dispatch(Channel* channel, const amqp::Frame& frame, std::string_view input);
  std::size_t hold_back(Channel* channel, const amqp::Frame& frame, std::string_view input);
  bool may_expect_acks() const;
  void open(const amqp::Frame& frame);
  void advance_woken();
  void replay(std::uint16_t number, Backlog& backlog);

  Connection& connection_;
  std::map<std::uint16_t, std::unique_ptr<Channel>> numbered_;
  Channel* recent_ = nullptr;
  // Closed, but still owed answers. Never iterated.
  std::unordered_map<const Channel*, std::unique_ptr<Channel>> retired_;
  std::map<std::uint16_t, Backlog> backlogs_;
  bool has_settled_ahead_ = false;
  bool abandoned_ = false;
  std::vector<Channel*> to_flush_;
  std::vector<Channel*> to_advance_;
};

}  // namespace warren::session
