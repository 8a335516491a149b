#include "migrate/lane.h"

#include <fmt/core.h>

namespace warren::migrate {
namespace {

using LinkState = client::Connection::State;

// Unlike `close`, it does not cut short a goodbye that is under way.
void hang_up(Link& link) {
  if (link.state() != LinkState::closing) link.close();
}

}  // namespace

Lane::Lane(client::Poller& poller, const Terms& terms, std::size_t index)
    : terms_(terms),
      source_uri_{terms.options.source.amqp},
      target_uri_{terms.options.target.amqp},
      source_(poller, source_uri_, Link::End::source, index),
      target_(poller, target_uri_, Link::End::target, index) {}

void Lane::begin(Jobs::value_type& job, Instant now) {
  job_ = &job;
  begun_at_ = now;
  job_moved_ = job.second.moved;
}

std::optional<Lane::Setback> Lane::advance(Instant now) {
  source_.tick(now);
  target_.tick(now);
  std::optional<Setback> setback = job_ != nullptr ? work(now) : std::nullopt;
  target_.flush();
  source_.flush();
  source_.pause_input(transfer_ && target_.is_congested());
  return setback;
}

std::optional<Lane::Setback> Lane::work(Instant now) {
  moved_ += job_->second.moved - std::exchange(job_moved_, job_->second.moved);
  for (Link* link : {&source_, &target_}) {
    if (link->state() == LinkState::failed) return on_failure(*link);
  }
  if (now - (transfer_ ? transfer_->moved_at() : begun_at_) > terms_.options.patience) {
    const std::string reason = fmt::format(
        "queue '{}' has stood still for {} s{}", job_->first.name, terms_.options.patience / 1s,
        is_blocked() ? ", because a memory or disk alarm blocks Warren" : "");
    give_up();
    return Setback{Setback::Reach::run, reason};
  }
  if (!transfer_) {
    const bool has_source = connect(source_, source_uri_[0], now);
    const bool has_target = terms_.only_counts || connect(target_, target_uri_[0], now);
    if (!has_source || !has_target) return std::nullopt;
    transfer_.emplace(job_->first.name, job_->second, terms_.transfer, source_,
                      terms_.only_counts ? nullptr : &target_, now);
  }
  transfer_->advance(now);
  if (!transfer_->is_done()) return std::nullopt;
  if (transfer_->held() > 0) source_.close();
  transfer_.reset();
  job_ = nullptr;
  return std::nullopt;
}

// True once the link is ready in the job's vhost.
bool Lane::connect(Link& link, client::Uri& uri, Instant now) {
  if (link.state() == LinkState::closed) {
    uri.vhost = job_->first.vhost;
    link.open(now);
  } else if (uri.vhost != job_->first.vhost) {
    hang_up(link);
  }
  return link.state() == LinkState::ready;
}

std::optional<Lane::Setback> Lane::on_failure(Link& link) {
  using enum amqp::ReplyCode;
  const std::optional<amqp::ReplyCode> code = link.refusal();
  const std::string reason = link.failure().message;
  const bool is_of_queue =
      link.was_ready() && (code == access_refused || code == not_found || code == resource_locked ||
                           code == precondition_failed);
  const bool is_of_vhost = !link.was_ready() && code == not_allowed;
  if (is_of_queue) {
    job_->second.obstacle = reason;
    job_->second.ready.reset();
    job_->second.has_answered = false;
  }
  give_up();
  if (is_of_queue) return std::nullopt;
  return Setback{is_of_vhost ? Setback::Reach::vhost : Setback::Reach::run, reason};
}

// The target may be in the middle of a message, where it would not understand a goodbye.
void Lane::give_up() {
  if (transfer_ && source_.state() == LinkState::ready) transfer_->abandon();
  transfer_.reset();
  job_ = nullptr;
  hang_up(source_);
  target_.drop();
}

void Lane::wind_down() {
  if (transfer_) return transfer_->wind_down();
  job_ = nullptr;
}

void Lane::close() {
  hang_up(source_);
  hang_up(target_);
}

bool Lane::is_closing() const {
  return source_.state() == LinkState::closing || target_.state() == LinkState::closing;
}

}  // namespace warren::migrate
