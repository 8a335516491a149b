#include "management/handlers.h"

namespace warren::management {

void get_whoami(const CallPointer& call) {
  call->answer_json({{"name", call->user.name}, {"tags", admin::json_strings(call->user.tags)}});
}

}  // namespace warren::management
