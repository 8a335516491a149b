#include "controller/journal_writer.h"

#include <utility>

namespace warren::controller {

JournalWriter::JournalWriter(const io::Environment& environment, raft::Journal journal,
                             raft::Node& raft, std::function<void(const Error&)> on_failed)
    : clock_(environment.clock),
      worker_(environment.log_worker),
      raft_(raft),
      on_failed_(std::move(on_failed)),
      journal_(std::move(journal)) {}

void JournalWriter::start_write(Instant now) {
  if (is_writing_ || !retry_.is_due(now)) return;
  if (!write_) write_ = raft_.take_write();
  if (!write_) return;
  is_writing_ = true;
  worker_.submit([this] { outcome_ = journal_.write(*write_); }, [this] { finish_write(); });
}

void JournalWriter::finish_write() {
  is_writing_ = false;
  if (outcome_) {
    write_.reset();
    retry_.succeed();
    raft_.on_written(clock_.now());
  } else if (io::is_shortage(outcome_.error())) {
    retry_.fail(outcome_.error(), clock_.now());
  } else {
    on_failed_(outcome_.error());
  }
}

}  // namespace warren::controller
