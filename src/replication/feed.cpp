#include "replication/feed.h"

#include <algorithm>

namespace warren::replication {
namespace {

// Long enough that a busy disk does not look like a dead one.
constexpr Duration silence_max = 10s;
// Commits start to wait for a backup at its Install, so it must be nearly there by then.
constexpr std::uint64_t install_lag_bytes_max = 8 << 20;

}  // namespace

Feed::Feed(Context& context, LogId id, storage::Log& log, Epoch epoch, Replica backup,
           bool waits_its_turn)
    : context_(context),
      id_(id),
      log_(log),
      backup_(backup),
      token_(Token{context.random.next()}),
      waits_its_turn_(waits_its_turn),
      owing_since_(context.clock.now()) {
  send(Open{context_.gate.horizon(), epoch, backup.incarnation}, 0);
}

Feed::~Feed() {
  repay(borrowed_bytes_);
}

bool Feed::owes_answer() const {
  return phase_ == Phase::opening || safe_.bytes < sent_.bytes || safe_.index < sent_.index;
}

Instant Feed::stalled_at() const {
  return owes_answer() ? owing_since_ + silence_max : never;
}

void Feed::send(const Message& message, std::uint64_t bytes) {
  if (!owes_answer()) owing_since_ = context_.clock.now();
  sent_.bytes += bytes;
  context_.send(backup_.node, id_, token_, message);
}

void Feed::send_record(Index index, Message message) {
  if (!waits_its_turn_) return send_released(index, message);
  unreleased_.push({index, std::move(message)});
}

void Feed::release(Index through) {
  while (!unreleased_.empty() && unreleased_.front().first <= through) {
    const auto [index, message] = unreleased_.pop();
    send_released(index, message);
  }
}

void Feed::send_released(Index index, const Message& message) {
  const Append* append = std::get_if<Append>(&message);
  send(message, append != nullptr ? bytes_of(append->change.added) : 0);
  sent_.index = index;
}

void Feed::on_have(const Have& have) {
  if (phase_ != Phase::opening) return;
  phase_ = Phase::copying;
  missing_ = log_.live();
  missing_.remove(have.ids);
}

void Feed::on_progress(Progress progress) {
  safe_ = progress;
  tail_.set(std::min(tail_.bytes(), sent_.bytes - safe_.bytes));
  owing_since_ = context_.clock.now();
  const std::uint64_t unsafe = borrowed_through_ - std::min(borrowed_through_, safe_.bytes);
  repay(borrowed_bytes_ - std::min(borrowed_bytes_, unsafe));
}

void Feed::repay(std::uint64_t bytes) {
  if (bytes == 0) return;
  borrowed_bytes_ -= bytes;
  context_.budgets[backup_.node].bytes -= bytes;
}

void Feed::on_append(Index index, const Change& change) {
  if (phase_ == Phase::following) {
    send_record(index, Append{change});
  } else if (phase_ == Phase::copying) {
    Stage stage{.removed = change.removed};
    if (tail_.share().free_bytes() > 0) {
      stage.added = change.added;
    } else {
      for (const Run& run : change.added) missing_.add(run.ids());
    }
    for (const IdRange& range : change.removed) missing_.remove(range);
    send(stage, bytes_of(stage.added));
    tail_.set(sent_.bytes - safe_.bytes);
  }
}

void Feed::catch_up(Index last, Pace pace) {
  if (phase_ != Phase::copying) return;
  if (pace != Pace::manual) copy_backlog(pace);
  if (!missing_.empty() || sent_.bytes - safe_.bytes > install_lag_bytes_max) return;
  send_record(last, Install{last, log_.live(), log_.marks()});
  phase_ = Phase::following;
}

void Feed::copy_backlog(Pace pace) {
  CopyBudget& budget = context_.budgets[backup_.node];
  while (!missing_.empty() && borrowed_bytes_ < CopyBudget::bytes_max) {
    if (pace == Pace::shared && budget.bytes >= CopyBudget::bytes_max) {
      budget.waiting.insert(id_);
      return;
    }
    const IdRange wanted = missing_.front();
    std::optional<Run> run = log_.read(wanted.first);
    if (!run) return;
    const Stage stage{{run->take_front(wanted.count)}};
    const std::uint64_t bytes = bytes_of(stage.added);
    missing_.remove(stage.added.front().ids());
    send(stage, bytes);
    borrowed_through_ = sent_.bytes;
    borrowed_bytes_ += bytes;
    budget.bytes += bytes;
  }
}

}  // namespace warren::replication
