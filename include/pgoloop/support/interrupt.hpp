#pragma once

namespace pgoloop {

// From here on SIGINT, SIGTERM and SIGHUP only set a flag, so that the job can record how it ended.
void defer_interrupts();
void throw_if_interrupted();

}  // namespace pgoloop
