#pragma once

namespace warren::migrate {

// `warren migrate`. Returns the exit code.
int run(int argc, char** argv);

}  // namespace warren::migrate
