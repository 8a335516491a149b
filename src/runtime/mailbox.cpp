#include "runtime/mailbox.h"

#include <sys/eventfd.h>

namespace warren::runtime {

void Mailbox::put(Mail mail) {
  {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    mail_.push_back(std::move(mail));
    if (!std::exchange(asleep_, false)) return;
  }
  ::eventfd_write(bell_.get(), 1);
}

bool Mailbox::may_sleep() {
  const std::lock_guard lock(mutex_);
  asleep_ = mail_.empty();
  return asleep_;
}

void Mailbox::take(std::vector<Mail>& emptied) {
  const std::lock_guard lock(mutex_);
  asleep_ = false;
  mail_.swap(emptied);
}

void Mailbox::close() {
  std::vector<Mail> dropped;  // Destroyed outside the lock, since a function's captures may post.
  const std::lock_guard lock(mutex_);
  closed_ = true;
  mail_.swap(dropped);
}

}  // namespace warren::runtime
