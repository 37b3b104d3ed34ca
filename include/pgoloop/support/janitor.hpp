#pragma once

#include <sys/types.h>

#include "pgoloop/support/files.hpp"

namespace pgoloop {

// A process that removes temporary files when this object goes, or when pgoloop does, even by kill -9.
// To be made while pgoloop has only one thread.
class Janitor {
 public:
  Janitor();
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  // Waits until they are gone.
  ~Janitor();

  // An absolute path, which need not exist by then.
  void remove_later(const fs::path& path);

 private:
  Descriptor orders_;
  pid_t process_ = -1;
};

}  // namespace pgoloop
