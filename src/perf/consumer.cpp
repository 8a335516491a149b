#include "perf/consumer.h"

#include "amqp/properties.h"

namespace warren::perf {

Consumer::Consumer(Poller& poller, const Options& options, const Topology& topology,
                   std::size_t index, Job job, Tally& tally)
    : Client(poller, {options.consumer_uris, index, "consumer", options.heartbeat_seconds}, options,
             tally),
      job_(job),
      is_slow_(index < options.slow_consumers && job != Job::reject),
      queues_(topology.queues_of(index)) {
  for (const std::size_t queue : queues_) {
    names_.push_back(job == Job::count ? topology.final_queue(queue) : topology.queue(queue));
  }
}

void Consumer::on_channel_open() {
  forget_readers();
  subscribed_ = unsettled_ = gets_sent_ = gets_answered_ = 0;
  const bool no_ack = options().ack_every == 0;
  const bool subscribes = options().gets_max == 0;
  if (subscribes && !no_ack) send(amqp::BasicQos{.prefetch_count = options().prefetch});
  for (std::size_t index = 0; index < queues_.size(); ++index) {
    const std::string tag = add_reader(queues_[index] % options().copies());
    if (subscribes) {
      send(amqp::BasicConsume{.queue = names_[index], .consumer_tag = tag, .no_ack = no_ack});
    }
  }
  if (subscribes) return;
  set_ready();
  while (gets_sent_ < options().gets_max) get_next();
}

bool Consumer::on_method(amqp::MethodId id, std::string_view payload) {
  switch (id) {
    case amqp::BasicDeliver::id:
      on_deliver(payload);
      return true;
    case amqp::BasicGetOk::id:
      if (const auto got = read<amqp::BasicGetOk>(payload)) {
        begin_delivery({on_get_answered(), got->delivery_tag, got->redelivered});
      }
      return true;
    case amqp::BasicGetEmpty::id:
      on_get_answered();
      return true;
    case amqp::BasicQosOk::id:
      return true;
    case amqp::BasicConsumeOk::id:
      if (++subscribed_ == names_.size()) set_ready();
      return true;
    case amqp::BasicCancel::id:
      fail("the broker cancelled the consumer: its queue was deleted or is down");
      return true;
    default:
      return false;
  }
}

void Consumer::get_next() {
  send(amqp::BasicGet{.queue = names_[gets_sent_++ % names_.size()],
                      .no_ack = options().ack_every == 0});
}

// Returns which of its queues has answered.
std::size_t Consumer::on_get_answered() {
  get_next();
  return gets_answered_++ % names_.size();
}

void Consumer::on_content(const amqp::Frame& frame) {
  if (job_ == Job::reply) echo(frame);
  if (state() != State::failed) Client::on_content(frame);
}

// A reply has its request's body and properties, but for the address.
void Consumer::echo(const amqp::Frame& frame) {
  if (frame.type != amqp::FrameType::header) {
    amqp::write_frame(socket().extend(frame.wire_bytes()), frame.type, channel, frame.payload);
    return;
  }
  auto header = amqp::read_content_header(frame.payload);
  auto properties = header ? amqp::Properties::parse(header->properties) : std::nullopt;
  if (!properties || !properties->reply_to) return fail("a request came without its reply-to");
  send(amqp::BasicPublish{.routing_key = *std::exchange(properties->reply_to, std::nullopt)});
  const std::string bytes = properties->to_bytes();
  header->properties = bytes;
  amqp::write_content_header(socket().extend(amqp::content_header_frame_bytes(bytes)), channel,
                             *header);
}

void Consumer::on_delivery(const Delivery& delivery) {
  if (job_ == Job::count && !enter(delivery)) return;
  if (options().ack_every == 0) return;
  last_tag_ = delivery.tag;
  // The run waits for each rejected message, so none may be left over.
  if ((++unsettled_ == options().ack_every && !is_slow_) || job_ == Job::reject) settle();
}

void Consumer::settle_if_slow() {
  if (is_slow_ && state() == State::ready) settle();
}

void Consumer::settle() {
  if (unsettled_ == 0) return;
  if (job_ == Job::reject) {
    send(amqp::BasicNack{.delivery_tag = last_tag_});
  } else {
    send(amqp::BasicAck{.delivery_tag = last_tag_, .multiple = unsettled_ > 1});
  }
  unsettled_ = 0;
  if (options().split_writes) flush();
}

}  // namespace warren::perf
