#include "fuzz/script.h"

#include <algorithm>
#include <array>
#include <optional>

#include "fuzz/client.h"

namespace warren::fuzz {
namespace {

// A script may ask for endless work, such as a message that is delayed again and again.
constexpr int rounds_per_step_max = 16;
constexpr Duration waiting_max = 5s;

std::string content_frames(std::uint16_t channel, std::string_view bytes) {
  const std::size_t high = take_byte(bytes);
  const std::string body(high << 8 | take_byte(bytes), 'b');
  std::string frames(amqp::content_bytes(bytes, body.size(), amqp::frame_bytes_min), '\0');
  amqp::write_content(frames.data(), channel, bytes, body, amqp::frame_bytes_min);
  return frames;
}

std::string framed(amqp::FrameType type, std::uint16_t channel, std::string_view payload) {
  std::string frame(payload.size() + amqp::frame_overhead_bytes, '\0');
  amqp::write_frame(frame.data(), type, channel, payload);
  return frame;
}

class Player {
 public:
  explicit Player(Nodes& nodes) : nodes_(nodes) {}

  void take(std::string_view piece) {
    const auto kind = take_tag<Step>(piece);
    const Where where = Where::of_byte(take_byte(piece));
    if (kind == Step::wait) {
      wait(take_byte(piece) * wait_unit);
    } else if (kind == Step::dial) {
      dial(where);
    } else {
      client(where).write(bytes_for(kind, where.channel, piece));
    }
    if (!where.hurried) settle();
  }

  void settle() {
    for (int round = 0; round < rounds_per_step_max && exchange(); ++round) {
      nodes_.world().run_for(500us);
    }
  }

  bool was_refused() const { return was_refused_; }

 private:
  static std::string bytes_for(Step kind, std::uint16_t channel, std::string_view bytes) {
    if (kind == Step::method) return framed(amqp::FrameType::method, channel, bytes);
    if (kind == Step::content) return content_frames(channel, bytes);
    if (kind == Step::bytes) return std::string(bytes);
    const auto type = static_cast<amqp::FrameType>(take_byte(bytes));
    return framed(type, channel, bytes);
  }

  void wait(Duration asked) {
    const Duration duration = std::min(asked, waiting_left_);
    waiting_left_ -= duration;
    nodes_.world().run_for(duration);
  }

  Client& dial(Where where) {
    return clients_[where.second_client].emplace(nodes_,
                                                 where.second_client ? nodes_.count() - 1 : 0);
  }

  Client& client(Where where) {
    std::optional<Client>& held = clients_[where.second_client];
    if (!held || !held->is_open()) dial(where).write(login());
    return *held;
  }

  bool exchange() {
    bool worked = false;
    for (std::optional<Client>& one : clients_) {
      if (!one) continue;
      worked |= one->exchange();
      was_refused_ |= one->was_refused();
    }
    return worked;
  }

  Nodes& nodes_;
  std::array<std::optional<Client>, 2> clients_;
  Duration waiting_left_ = waiting_max;
  bool was_refused_ = false;
};

}  // namespace

bool play(Nodes& nodes, std::string_view script) {
  Player player(nodes);
  for (const Bytes& piece : pieces_of(script)) player.take(piece.view());
  player.settle();
  return !player.was_refused();
}

}  // namespace warren::fuzz
