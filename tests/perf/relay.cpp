#include "perf/relay.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <vector>

#include "amqp/method_codec.h"
#include "amqp/properties.h"

namespace warren::perf {

using amqp::append_method;

Relay::Relay(std::function<Fate(std::uint64_t)> fate_of)
    : fate_of_(std::move(fate_of)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  WARREN_CHECK(bind(listener_.get(), generic, size) == 0 && listen(listener_.get(), 16) == 0);
  WARREN_CHECK(getsockname(listener_.get(), generic, &size) == 0);
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] { serve(); });
}

Relay::~Relay() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void Relay::serve() {
  for (;;) {
    std::vector<pollfd> watched{{listener_.get(), POLLIN}};
    for (const Client& client : clients_) watched.push_back({client.socket.get(), POLLIN});
    poll(watched.data(), watched.size(), -1);
    std::size_t index = 0;
    for (Client& client : clients_) {
      if (watched[++index].revents != 0) receive(client);
    }
    for (Client& client : clients_) transmit(client);
    clients_.remove_if([](const Client& client) { return client.ended; });
    if (watched[0].revents == 0) continue;
    Descriptor accepted(accept(listener_.get(), nullptr, nullptr));
    if (!accepted) return;
    clients_.push_back({std::move(accepted)});
  }
}

void Relay::receive(Client& client) {
  char bytes[1 << 16];
  const ssize_t size = recv(client.socket.get(), bytes, sizeof bytes, 0);
  client.ended = size <= 0;
  if (client.ended) return;
  std::string_view rest = client.input.append(bytes, size);
  if (!client.greeted && rest.starts_with(amqp::protocol_header)) {
    client.greeted = true;
    rest.remove_prefix(amqp::protocol_header.size());
    append_method(client.output, 0, amqp::ConnectionStart{});
  }
  amqp::Frame frame;
  while (!client.ended &&
         read_frame(rest, amqp::frame_bytes_min, frame) == amqp::FrameStatus::complete) {
    if (frame.type == amqp::FrameType::method) {
      on_method(client, frame.payload);
    } else if (frame.channel != 0) {
      on_content(client, frame);
    }
    rest.remove_prefix(frame.wire_bytes());
  }
  client.input = std::string(rest);
}

void Relay::on_method(Client& client, std::string_view payload) {
  std::string& out = client.output;
  switch (amqp::read_method_id(payload)) {
    case amqp::ConnectionStartOk::id:
      return append_method(out, 0, amqp::ConnectionTune{.frame_max = amqp::frame_bytes_min});
    case amqp::ConnectionOpen::id:
      return append_method(out, 0, amqp::ConnectionOpenOk{});
    case amqp::ConnectionClose::id:
      return append_method(out, 0, amqp::ConnectionCloseOk{});
    case amqp::ChannelOpen::id:
      return append_method(out, 1, amqp::ChannelOpenOk{});
    case amqp::QueueDeclare::id:
      return append_method(
          out, 1, amqp::QueueDeclareOk{.message_count = static_cast<std::uint32_t>(queue_.size())});
    case amqp::QueueDelete::id:
      return append_method(out, 1, amqp::QueueDeleteOk{});
    case amqp::ConfirmSelect::id:
      client.confirms = true;
      return append_method(out, 1, amqp::ConfirmSelectOk{});
    case amqp::BasicConsume::id:
      client.consumes = true;
      return append_method(out, 1, amqp::BasicConsumeOk{"0"});
    default:
      return;
  }
}

void Relay::on_content(Client& client, const amqp::Frame& frame) {
  if (frame.type == amqp::FrameType::header) {
    client.body_bytes = amqp::read_content_header(frame.payload).value().body_bytes;
    client.body.clear();
  } else {
    client.body += frame.payload;
  }
  if (client.body.size() == client.body_bytes) on_message(client);
}

void Relay::on_message(Client& client) {
  ++client.tag;
  switch (fate_of_(published_++)) {
    case Fate::repeat:
      queue_.push_back(client.body);
      [[fallthrough]];
    case Fate::deliver:
      queue_.push_back(client.body);
      if (!held_.empty()) queue_.push_back(std::exchange(held_, {}));
      break;
    case Fate::swap_with_next:
      held_ = client.body;
      break;
    case Fate::drop:
      break;
    case Fate::nack:
      return append_method(client.output, 1, amqp::BasicNack{client.tag});
    case Fate::refuse:
      return append_method(client.output, 1,
                           amqp::ChannelClose{amqp::ReplyCode::access_refused, "not\nyou"});
    case Fate::hang_up:
      client.ended = true;
      return;
    case Fate::ignore:
      return;
  }
  if (client.confirms) append_method(client.output, 1, amqp::BasicAck{client.tag});
}

void Relay::transmit(Client& client) {
  std::string& out = client.output;
  for (; client.consumes && !client.ended && !queue_.empty(); queue_.pop_front()) {
    append_method(out, 1, amqp::BasicDeliver{"0", ++client.tag});
    const std::size_t start = out.size();
    out.resize(start +
               amqp::content_bytes(amqp::no_properties, queue_[0].size(), amqp::frame_bytes_min));
    amqp::write_content(&out[start], 1, amqp::no_properties, queue_[0], amqp::frame_bytes_min);
  }
  // Blocking is safe, because the load generator never stops reading.
  send(client.socket.get(), out.data(), out.size(), MSG_NOSIGNAL);
  out.clear();
}

}  // namespace warren::perf
