#include "replication/backup.h"

#include "replication/placement_rules.h"

namespace warren::replication {

Backup::Backup(Context& context, LogId id, storage::Log& log, NodeId primary, Epoch epoch,
               Token token)
    : context_(context), id_(id), log_(log), primary_(primary), epoch_(epoch), token_(token) {
  Have have{log_.live()};
  have.ids.add(log_.staged());
  context_.send(primary_, id_, token_, std::move(have));
}

void Backup::on_stage(const Stage& stage) {
  for (const Run& run : stage.added) {
    received_.bytes += run.batch.bytes.size();
    on_written(log_.stage(run));
  }
  for (const IdRange& range : stage.removed) log_.unstage(range);
}

bool Backup::on_install(Install install) {
  IdSet missing = install.live;
  missing.remove(log_.live());
  missing.remove(log_.staged());
  if (!missing.empty()) return false;

  received_.index = install.index;
  const bool stays_empty = install.live.empty() && install.marks.empty() && log_.live().empty() &&
                           log_.staged().empty() && log_.marks().empty() && !log_.damaged();
  // A new queue costs no write. Only an unused first epoch can be sure to have nothing unsynced.
  const bool is_new = stays_empty && is_first_epoch(epoch_) && install.index == 1;
  on_written(is_new ? storage::Ticket{} : log_.install(install.live, std::move(install.marks)));
  return true;
}

void Backup::on_append(const Append& append) {
  ++received_.index;
  received_.bytes += bytes_of(append.change.added);
  on_written(log_.apply(append.change));
}

void Backup::on_written(storage::Ticket ticket) {
  mark_.on_written(received_, ticket, id_, context_);
}

void Backup::report() {
  const Progress safe = mark_.safe(context_);
  if (safe.bytes == reported_.bytes && safe.index == reported_.index) return;
  reported_ = safe;
  context_.send(primary_, id_, token_, safe);
}

}  // namespace warren::replication
