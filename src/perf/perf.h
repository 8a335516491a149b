#pragma once

namespace warren::perf {

// `warren perf`: loads an AMQP 0-9-1 broker and checks what comes back. argv[0] is the subcommand.
// Returns the process's exit code.
int run(int argc, char** argv);

}  // namespace warren::perf
