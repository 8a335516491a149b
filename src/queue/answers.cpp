#include "queue/queue.h"

// How a Queue answers its gateways' questions.
namespace warren::queue {
namespace {

// A get has no credit to bound its answer. One message may overshoot this.
constexpr std::uint64_t get_bytes_max = 64 << 10;

Outcome outcome_of_removal(Question question, const Answer& counts) {
  using enum Question;
  const bool if_both = question == remove_if_unused_and_empty;
  if ((if_both || question == remove_if_empty) && counts.ready > 0) return Outcome::not_empty;
  if ((if_both || question == remove_if_unused) && counts.consumers > 0) return Outcome::in_use;
  return Outcome::ok;
}

}  // namespace

Answer Queue::counts() const {
  return {.ready = contents_.backlog().count(),
          .unacked = unacked_count(),
          .consumers = consumers_.count(),
          .uncopied = primary_.uncopied()};
}

// False if the answer has to wait.
bool Queue::answer(const Waiter& waiter, Ask ask) {
  Attachment* asker = attachment_for(waiter.address, waiter.token);
  if (asker == nullptr) return true;
  if (lifetime_.is_doomed()) {
    asker->replies.emplace_back(Answered{ask.sequence, {.outcome = Outcome::deleted}, true});
    return true;
  }
  Answered answered{ask.sequence, counts()};
  switch (ask.question) {
    case Question::count:
    case Question::sync:
      break;
    case Question::touch:
      lifetime_.on_used(context_.clock.now());
      break;
    case Question::get:
      if (!get(*asker, ask, answered.answer)) return false;
      break;
    case Question::weigh:
      answered.answer.memory_bytes = figures().memory_bytes;
      break;
    case Question::measure:
      measuring_.push_back({waiter, all_held()});
      return true;
    case Question::purge:
      purge(waiter, std::move(answered));
      return true;
    case Question::remove:
    case Question::remove_if_unused:
    case Question::remove_if_empty:
    case Question::remove_if_unused_and_empty:
      answered.answer.outcome = outcome_of_removal(ask.question, answered.answer);
      answered.is_doomed = answered.answer.outcome == Outcome::ok;
      if (answered.is_doomed) lifetime_.on_deletion_asked(context_.clock.now());
      break;
  }
  asker->replies.emplace_back(std::move(answered));
  return true;
}

// False if there is a message, but it cannot be handed out yet.
bool Queue::get(Attachment& asker, Ask ask, Answer& answer) {
  lifetime_.on_used(context_.clock.now());
  if (answer.ready == 0) {
    tally().on_get_empty();
    return true;
  }
  if (contents_.backlog().head() == nullptr || !may_hand_out()) return false;
  const Delivery& delivery =
      answer.delivery.emplace(contents_.backlog().take(ask.count_max, get_bytes_max));
  asker.held.add(delivery.run.ids());
  answer.ready -= delivery.run.batch.count;
  tally().on_handed_out(delivery, metering::way_out(/*is_get=*/true, ask.no_ack));
  return true;
}

// The answer goes out once the removal is on disk.
void Queue::purge(const Waiter& waiter, Answered answered) {
  answered.answer.ready = contents_.purge();
  draft_.needs_sync = true;
  append_at_ = Instant::min();
  waiters_.push({draft_index(), waiter.address, waiter.token, Reply{std::move(answered)}});
}

void Queue::go_on_measuring() {
  std::erase_if(measuring_, [this](Measuring& one) {
    one.held = one.held.intersection(primary_.log().live());
    if (!measure_bodies(primary_.log(), one.held, one.held_bytes) || !contents_.backlog().measure())
      return false;
    Answer answer = counts();
    answer.ready_body_bytes = contents_.backlog().body_bytes();
    answer.unacked_body_bytes = one.held_bytes;
    answer.memory_bytes = figures().memory_bytes;
    reply(one.asker, Answered{std::get<Ask>(one.asker.work).sequence, answer});
    return true;
  });
}

}  // namespace warren::queue
